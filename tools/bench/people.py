"""Finding people in photos, holding a half-covered face, and indexing a turned back."""

import csv
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from PIL import Image as Pillow

from camop.core.geometry import Box, Image
from camop.media.scaling import resized
from camop.media.stills import read_image
from camop.vision.engine import FaceEngine
from camop.vision.face import main_face
from tools.bench.footage_variants import plain
from tools.bench.shell import camop, heading, row
from tools.bench.videos import to_and_fro, write_uncompressed
from tools.dataset import dataset

TALL = 0.2  # of the picture's height, for a person to count
# Each is a part of the face's box, as x, y, w and h in its own widths and heights.
COVERS = {
    "a book, below the eyes": (-0.3, 0.5, 1.6, 1.2),
    "a book, over one side": (0.5, -0.2, 1.2, 1.6),
    "a hat, over the eyes": (-0.3, -0.45, 1.6, 0.95),
}


def people(_: Path) -> None:
    """`camop detect --people` on COCO pictures that were not trained on, at IoU 0.5."""
    truth: dict[str, list[Box]] = defaultdict(list)
    for label in csv.DictReader(dataset("people/boxes.csv").open()):
        truth[label["file"]] += [Box(*(float(label[key]) for key in "xywh"))] if label["x"] else []
    done = camop("detect", dataset("people/images"), "--people", "--min-score", 0.05)
    found, count = [], 0
    for line in done.lines:
        left, least = truth[Path(line["file"]).name], TALL * Pillow.open(line["file"]).height
        count += sum(box.h >= least for box in left)
        for person in line["people"]:
            box = Box(*person["body"])
            if (match := max(left, key=box.iou, default=None)) and match.iou(box) >= 0.5:
                left.remove(match)
                found += [(person["score"], 1)] * (match.h >= least)
            elif box.h >= least:
                found.append((person["score"], 0))
    scores, right = np.array(sorted(found, key=lambda it: -it[0])).T
    precision, sure = right.cumsum() / np.arange(1, len(right) + 1), scores >= 0.5
    average = (np.maximum.accumulate(precision[::-1])[::-1] * right).sum() / count
    heading("Pictures", "AP", "Found at 0.5", "Right at 0.5")
    row(len(done.lines), [average, right[sure].sum() / count, right[sure].mean()], 3)


def _covered(image: Image, face: Box, part: tuple[float, ...], cover: Image, share: float) -> Image:
    """It slides into place from below, or for a hat from above."""
    x, y, w, h = face.x + part[0] * face.w, face.y + part[1] * face.h, part[2] * face.w, part[3] * face.h
    y += (1 - share) * 2 * face.h * (-1 if part[1] + part[3] < 1 else 1)
    shift = np.array([[1, 0, x], [0, 1, y]], np.float32)
    laid = resized(cover, round(w), round(h))
    return cv2.warpAffine(laid, shift, image.shape[1::-1], image.copy(), borderMode=cv2.BORDER_TRANSPARENT)


def covered(scratch: Path) -> None:
    """Two seated GRID speakers, enrolled from another clip, with half the face covered for 10 s."""
    heading("Cover", "Frames held while covered, each speaker")
    scenes, engine = sorted(dataset("backgrounds/scenes").glob("*.jpg")), FaceEngine()
    for number, (name, part) in enumerate(COVERS.items()):
        held = []
        for speaker in sorted(dataset("grid").iterdir()):
            enrolled, shown = sorted(speaker.glob("*.mpg"))[:2]
            camop("enroll", speaker.name, enrolled)
            images, cover = to_and_fro(shown, 300), read_image(scenes[number])
            face = main_face(engine.faces_in(images[0]), Box.of(images[0]))
            assert face
            frames = (
                _covered(it, face.box, part, cover, np.clip(i / 25 - 1, 0, 1)) if i > 25 else it
                for i, it in enumerate(images)
            )
            lines = camop(
                "track", write_uncompressed(scratch / "covered.y4m", frames, 25), "--follow", speaker.name
            ).lines[50:]
            targets = (
                Box(*it["box"]) for line in lines for it in line["faces"] if it["track"] == line["target"]
            )
            held.append(sum(box.iou(face.box) > 0.3 for box in targets) / len(lines))
        print(f"| {name} |", ", ".join(f"{share:.1%}" for share in held), "|")


def turned(_: Path) -> None:
    """`camop find` for the man of `one-man`, against the labelled frames."""
    camop("enroll", "Man", plain("one-man").video)
    heading("Clip", "His clear frames that are found", "Labelled frames wrongly found")
    for clip in map(plain, ("one-man", "three-men")):
        camop("index", clip.video)
        spans = [line for line in camop("find", "Man").lines if line["file"] == str(clip.video)]
        found = {
            f for f in clip.labels.frames if any(it["start"] <= f / clip.rate <= it["end"] for it in spans)
        }
        clear = {label.frame for label in clip.labels.clear_of(1)}
        wrong = found - {label.frame for label in clip.labels.all if label.person < 2}
        print(f"| `{clip.name}` | {len(found & clear)} of {len(clear)} | {len(wrong)} |")


BENCHMARKS = (people, covered, turned)
