"""All seven detectors, and OpenCV's cascades beside them."""

import csv
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from camop.core.geometry import Box, Image
from camop.media.stills import read_image
from camop.vision.cascade.detector import Cascade
from camop.vision.classic.mlp import Mlp, sigmoid
from camop.vision.detector import Detector
from camop.vision.face import main_face
from camop.vision.npz_models import learnt
from camop.vision.registry import CLASSIC, NAMES, detector_called
from tools.bench import plots
from tools.bench.curves import SAME_FACE, Curve
from tools.bench.shell import heading, row
from tools.dataset import dataset
from tools.train import classic
from tools.train.corpus import split_of

Find = Callable[[Image], list[tuple[float, Box]]]
Truth = dict[str, list[tuple[Box, bool]]]
OPENCV = "opencv-python-headless==4.11.0.86"
THEIRS = [("default", 1.1), ("alt", 1.1), ("alt2", 1.1), ("alt_tree", 1.1), ("alt", 1.2), ("alt2", 1.2)]
ALARMS = (0.1, 0.25, 0.5, 1, 2)


def detectors(scratch: Path) -> None:
    """Curves, AP and time on one thread, under OpenCV 4.11. It redraws the plots in docs/pictures."""
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", scratch, OPENCV], check=True
    )
    subprocess.run(
        [sys.executable, "-m", __name__], env=os.environ | {"PYTHONPATH": f"{scratch}:."}, check=True
    )


def _ours(detector: Detector, image: Image) -> list[tuple[float, Box]]:
    return [(face.score, face.box) for face in detector.detect(image, 0)]


def _theirs(cascade: cv2.CascadeClassifier, shrink: float, image: Image) -> list[tuple[float, Box]]:
    """The score is the number of neighbours, which is what its users set."""
    boxes, neighbours = cascade.detectMultiScale2(
        cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), shrink, 1, minSize=(24, 24)
    )
    return [(float(count), Box(*map(float, box))) for box, count in zip(boxes, neighbours, strict=True)]


def _cmu() -> tuple[dict[str, Image], Truth]:
    images = {path.name: read_image(path) for path in sorted(dataset("cmu_mit/images").iterdir())}
    truth: Truth = {name: [] for name in images}
    for line in csv.DictReader(dataset("cmu_mit/boxes.csv").read_text().splitlines()):
        truth[line["file"]].append((Box(*(float(line[key]) for key in "xywh")), True))
    return images, truth


def _portraits() -> tuple[dict[str, Image], Truth]:
    """Unseen LFW people. The network's box of the main face is the label; other faces do not count."""
    paths = [path for path in sorted(dataset("lfw").glob("*/*.jpg")) if split_of(path.parent.name) == "test"]
    images, network, truth = {path.name: read_image(path) for path in paths}, detector_called("neural"), {}
    for name, image in images.items():
        main = main_face(faces := network.detect(image), Box.of(image))
        truth[name] = [(face.box, face is main) for face in faces]
    return images, truth


def _rules_by_look(images: dict[str, Image], truth: Truth, find: Find) -> None:
    """Skin and hair are told by their grey levels, in the face's middle and just above its box."""
    measured = []
    for name, image in images.items():
        for x, y, w, h in (box for box, counts in truth[name] if counts):
            grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
            skin, hair = (
                cv2.getRectSubPix(grey, (int(w / 2), int(h / 6)), (x + w / 2, y + at * h)).mean()
                for at in (0.58, -0.05)
            )
            measured.append(
                (skin, abs(skin - hair), any(box.iou(Box(x, y, w, h)) >= SAME_FACE for _, box in find(image)))
            )
    skin, contrast, found = np.array(measured).T
    for label, values in (
        ("skin, darkest first", skin),
        ("hair's contrast with the skin, least first", contrast),
    ):
        print(
            f"`rules` finds, by thirds of {label}:",
            *(f"{third.mean():.0%}" for third in np.array_split(found[values.argsort()], 3)),
        )


def _mlp_error() -> None:
    model, chance = learnt("classic"), np.random.default_rng(1)
    faces, others = (
        classic.face_windows("test", 1000, chance),
        classic.other_windows("test", 286, 14, chance)[:4000],
    )
    outputs = (sigmoid(Mlp(*(model[key] for key in Mlp._fields)).logits(rows)) for rows in (faces, others))
    missed, alarms = (
        int(((it >= model["threshold"]) != face).sum())
        for it, face in zip(outputs, (True, False), strict=True)
    )
    wrong = f"{missed} of 1,000 faces and {alarms} of 4,000 others"
    print(f"`mlp` at {model['threshold']:.2f} gets {wrong} wrong: {(missed + alarms) / 5000:.2%}")


def _compare() -> None:
    cv2.setNumThreads(1)
    finders: dict[str, Find] = {name: partial(_ours, detector_called(name)) for name in NAMES}
    for name, shrink in THEIRS:
        cascade = cv2.CascadeClassifier(f"{cv2.data.haarcascades}haarcascade_frontalface_{name}.xml")  # type: ignore[attr-defined]
        finders[f"OpenCV {name}, {shrink}"] = partial(_theirs, cascade, shrink)
    (images, truth), (portraits, labels), curves, of_portraits = _cmu(), _portraits(), {}, {}
    timed = [cv2.resize(image, (640, 480), interpolation=cv2.INTER_AREA) for image in images.values()]
    print(f"OpenCV {cv2.__version__}; {len(portraits)} portraits")
    heading("Detector", *(f"Found at {alarms}" for alarms in ALARMS), "AP", "AP, portraits", "ms")
    for name, find in finders.items():
        curves[name] = curve = Curve.of({file: find(image) for file, image in images.items()}, truth)
        on_portraits = np.nan
        if name in ("cascade", *CLASSIC):
            of_portraits[name] = Curve.of({file: find(image) for file, image in portraits.items()}, labels)
            on_portraits = of_portraits[name].average_precision
        start = time.process_time()
        for image in timed:
            find(image)
        each = 1000 * (time.process_time() - start) / len(timed)
        row(name, (*map(curve.recall_at, ALARMS), curve.average_precision, on_portraits, each), 3)
    ours = Cascade()
    for image in images.values():
        ours.detect(image)
    print(f"The cascade evaluates {ours.votes / ours.windows:.2f} weak classifiers a window.")
    _mlp_error()
    _rules_by_look(portraits, labels, finders["rules"])
    plots.curves({"CMU and MIT": curves, "Portraits": of_portraits})
    plots.cascade(learnt("cascade"))


if __name__ == "__main__":
    _compare()
