"""Eigenfaces with an SVM, against the number of features, beside the neural recognizer."""

import os
from collections import defaultdict
from collections.abc import Iterable
from itertools import product
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from camop.core.geometry import Image
from camop.media.stills import read_image
from camop.vision.classic.eigensvm import FEATURES, EigenSvm, compensated, inner
from camop.vision.engine import FaceEngine
from tools.bench.casts import celebrities
from tools.bench.shell import PICTURES, camop, heading, row
from tools.dataset import dataset

COUNTS = (*range(1, 21), 30, 40, 60, FEATURES, 120, 180)
FRONTAL = 25  # degrees between the light and the camera: the usual subsets 1 and 2
DEVELOPED_ON = "yaleB05"  # and those before
Split = tuple[list[Path], list[Path]]  # photos to train on, and to test


def yale() -> Split:
    def frontal(file: Path) -> bool:
        azimuth, elevation = np.radians([int(file.stem[12:16]), int(file.stem[17:20])])
        return bool(np.degrees(np.arccos(np.cos(azimuth) * np.cos(elevation))) <= FRONTAL + 0.5)

    files = sorted(dataset("yaleb").glob("*/*.png"))
    return list(filter(frontal, files)), [file for file in files if not frontal(file)]


def lfw() -> Split:
    people = [photos for photos in celebrities() if len(photos) >= 20][:20]
    return [p for photos in people for p in photos[:10]], [p for photos in people for p in photos[10:20]]


def eigenfaces(scratch: Path) -> None:
    """Extended Yale B, trained on frontal light and tested on the rest; and 20 people of LFW, for colour."""
    figure = Figure((10, 3.8), layout="constrained")
    for axes, (title, split) in zip(
        figure.subplots(1, 2), {"Yale B": yale(), "LFW": lfw()}.items(), strict=True
    ):
        print(f"\n{title}: {len(split[0])} photos to train on, {len(split[1])} to test\n")
        _curves(axes, split, cropped=title == "Yale B")
        axes.set(title=title, xscale="log", xlabel="features", ylabel="named rightly, %", ylim=(0, 101))
        os.environ["CAMOP_HOME"] = str(scratch / title)
        _through_commands(split, cropped=title == "Yale B")
    figure.legend(*figure.axes[1].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(PICTURES / "eigenfaces.png", dpi=90)


def _curves(axes: Axes, split: Split, cropped: bool) -> None:
    photos = FaceEngine(cropped=cropped)
    crops = {file: photos.subject(str(file)).crop for files in split for file in files}
    faces = {file: read_image(file) if cropped else inner(crop) for file, crop in crops.items()}
    taught = [(file.parent.name, faces[file]) for file in split[0]]

    def right(names: Iterable[str]) -> float:
        return 100 * float(
            np.mean([name == file.parent.name for name, file in zip(names, split[1], strict=True)])
        )

    heading("Features", *map(str, shown := (1, 5, 10, 20, FEATURES)))
    for colour, compensate in product((False,) if cropped else (False, True), (False, True)):
        models = (EigenSvm(taught, count, colour, compensate) for count in COUNTS)
        curve = [right(model.identify(faces[file])[0] for file in split[1]) for model in models]
        label = f"{'RGB' if colour else 'grey'}{', compensated' * compensate}"
        row(label, np.interp(shown, COUNTS, curve), 1)
        axes.plot(COUNTS, curve, "-" if compensate else ":", color=f"C{int(colour)}", label=label)

    def evened(crop: Image) -> Image:
        return np.dstack([compensated(crop[..., channel], 8) for channel in range(3)]).astype(np.uint8)

    for label, prepare, line in (("neural", np.asarray, ":"), ("neural, compensated", evened, "-")):
        known, asked = (
            np.array([photos.recognizer.embed(prepare(crops[f])).embedding for f in fs]) for fs in split
        )
        print(f"{label}: {(score := right(taught[i][0] for i in (asked @ known.T).argmax(1))):.1f}")
        axes.axhline(score, linestyle=line, color="C2", label=label)


def _through_commands(split: Split, cropped: bool) -> None:
    people, options = defaultdict(list), ["--cropped"] * cropped
    for file in split[0]:
        people[file.parent.name].append(file)
    for name, files in people.items():
        camop("enroll", name, *files, *options, tolerant=True)  # two of Yale's files are garbled
    for strict in ((), ("--strict",)):
        lines = camop("identify", "--method", "eigenfaces", *split[1], *options, *strict).lines
        names = [max(line["faces"], key=lambda face: face["box"][2])["name"] for line in lines]
        right = np.mean([name == file.parent.name for name, file in zip(names, split[1], strict=True)])
        if cropped:
            later = [
                name == file.parent.name
                for name, file in zip(names, split[1], strict=True)
                if file.parent.name > DEVELOPED_ON
            ]
            print(f"the five people who had no part in development: {np.mean(later):.1%}")
        print(f"`identify --method eigenfaces` {' '.join(strict)}: {right:.1%} named rightly")
    for name in list(people)[1::2]:
        camop("forget", name)
    lines = camop("identify", "--method", "eigenfaces", "--strict", *split[1], *options).lines
    strangers = [line for line in lines if Path(line["file"]).parent.name in list(people)[1::2]]
    named = sum(any(face["name"] for face in line["faces"]) for line in strangers)
    print(f"with every other person forgotten, --strict names {named} of their {len(strangers)} photos")
