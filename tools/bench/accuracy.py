"""Detection and recognition, scored through the command line."""

import csv
from collections import defaultdict
from pathlib import Path

import cv2
from PIL import Image

from camop.core.geometry import Array, Box
from camop.media.stills import read_image
from camop.vision.face import Face, main_face
from tools.bench.casts import ENROLLED, celebrities
from tools.bench.curves import Curve
from tools.bench.shell import camop
from tools.dataset import dataset

LEVELS = ("easy", "medium", "hard")


def faces_of(line: dict[str, list[dict[str, Array]]]) -> list[Face]:
    return [Face(Box(*face["box"]), float(face["score"]), ()) for face in line["faces"]]


def wider(scratch: Path) -> None:
    """WIDER FACE, each picture fitted into 640x480."""
    scales = {}
    for path in sorted(dataset("wider/images").iterdir()):
        image = read_image(path)
        scale = scales[path.name] = min(640 / image.shape[1], 480 / image.shape[0])
        fitted = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        Image.fromarray(fitted).save(scratch / path.name, quality=95)
    files = [scratch / name for name in scales]
    found = {
        Path(line["file"]).name: faces_of(line) for line in camop("detect", "--min-score", 0, *files).lines
    }
    scored = {name: [(face.score, face.box) for face in faces] for name, faces in found.items()}
    labels = list(csv.DictReader(dataset("wider/boxes.csv").read_text().splitlines()))
    for level in LEVELS:
        truth = defaultdict(list)
        for row in labels:
            box = Box(*(float(row[key]) * scales[row["file"]] for key in "xywh"))
            truth[row["file"]].append((box, row[level] == "1"))
        print(f"AP {level}: {Curve.of(scored, truth, 0.5).average_precision:.3f}")
    for options in ((), ("--min-score", 0), ("--threads", 1)):
        one, every = (
            min(camop("detect", *options, *some).wall for _ in range(3)) for some in (files[:1], files)
        )
        each, whole = 1000 * (every - one) / (len(files) - 1), 1000 * every / len(files)
        print(f"detect {' '.join(map(str, options))}: {each:.1f} ms a picture, {whole:.1f} with start-up")


def sizes(scratch: Path) -> None:
    """Identification against face width: 25 LFW people enrolled from five photos, and 200 strangers."""
    people = celebrities()[:25]
    for photos in people:
        camop("enroll", photos[0].parent.name, *photos[:ENROLLED])
    names = {photos[0].parent.name for photos in people}
    known = [photo for photos in people for photo in photos[ENROLLED:]]
    strangers = [
        photo for photo in sorted(dataset("lfw").glob("*/*_0001.jpg")) if photo.parent.name not in names
    ][:200]
    files = known + strangers
    faces = [main_face(faces_of(line), Box(0, 0, 250, 250)) for line in camop("detect", *files).lines]
    print(f"{len(known)} photos\n| face width, px | named rightly | named wrongly | strangers named |")
    for width in (12, 16, 20, 24, 32, 48, 64):
        shrunk = [scratch / f"{width}-{i}.png" for i in range(len(files))]
        for file, face, path in zip(files, faces, shrunk, strict=True):
            side = round(250 * width / (face.box.w if face else 100))
            Image.fromarray(cv2.resize(read_image(file), (side, side), interpolation=cv2.INTER_AREA)).save(
                path
            )
        given = []
        for line, path in zip(camop("identify", *shrunk).lines, shrunk, strict=True):
            found = faces_of(line)
            face = main_face(found, Box.of(read_image(path)))
            given.append(line["faces"][found.index(face)]["name"] if face else None)
        right = sum(name == file.parent.name for name, file in zip(given, known, strict=False))
        wrong, intruders = sum(map(bool, given[: len(known)])) - right, sum(map(bool, given[len(known) :]))
        print(f"| {width} | {right / len(known):.1%} | {wrong} | {intruders} |")
