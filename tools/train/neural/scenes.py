"""Pictures with their faces or bodies marked, kept small and ready in a folder."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image as Pillow

from camop.core.csv_input import read_table
from camop.core.geometry import Array, Box, Image
from camop.core.storage import replacing
from camop.errors import CamopError
from camop.media.inputs import files_of
from camop.media.stills import read_image
from camop.vision.detector import Detector
from camop.vision.face import Face
from tools.train.neural.sources import pictures

# A mark is a row: centre x and y, width, height, kind, then five landmarks as x and y, or NaN.
# A body has its head's box in place of the landmarks.
BOX, KIND, LANDMARKS, COLUMNS = slice(0, 4), 4, slice(5, 15), 15
TARGET, IGNORED, LURE = 1, 2, 3  # a lure is no face, but was taken for one; kind 0 pads a batch
LANDMARK_COLUMNS = [f"{axis}{number}" for number in range(1, 6) for axis in "xy"]
HINT = 0.15  # the least score that is marked
LONGEST_SIDE = 1024

Marked = tuple[Image, Array]


class Scene(NamedTuple):
    file: Path
    marks: Array

    @property
    def image(self) -> Image:
        return read_image(self.file)


def mark(box: Box, kind: int, landmarks: Iterable[float] = (np.nan,) * 10) -> list[float]:
    return [*box.centre, box.w, box.h, kind, *landmarks]


def table(marks: list[list[float]], columns: int = COLUMNS) -> Array:
    return np.array(marks, np.float32).reshape(-1, columns)


def boxes(marks: Array) -> list[Box]:
    return [Box.around((x, y), w, h) for x, y, w, h in marks[:, BOX].tolist()]


def scaled(image: Image, marks: Array, scale: float) -> Marked:
    size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
    factors = np.where(np.arange(marks.shape[1]) == KIND, 1, scale).astype(np.float32)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA), marks * factors


def guessed(source: Path, detector: Detector, kind: Callable[[Image, Face], int]) -> Iterator[Marked]:
    """Model-labelled pictures."""
    for _, picture in pictures(files_of(source), source.name):
        image, _ = _fitted(picture, table([]))
        faces = detector.detect(image, HINT)
        yield image, table([mark(face.box, kind(image, face), np.ravel(face.landmarks)) for face in faces])


def faceless(source: Path, detector: Detector) -> Iterator[Marked]:
    return guessed(source, detector, lambda *_: LURE)


def tabled(folder: Path, optional: Sequence[str]) -> Iterator[Marked]:
    """The pictures that a folder's boxes.csv names. Their marks end in the `optional` columns, or NaN."""
    marks_of = _read_boxes(folder / "boxes.csv", optional)
    for file, picture in pictures(list(marks_of), folder.name):
        yield _fitted(picture, table(marks_of[file], KIND + 1 + len(optional)))


def listed(folder: Path, detector: Detector) -> Iterator[Marked]:
    """A folder's faces. Landmarks that its boxes.csv lacks are model-labelled."""
    for image, marks in tabled(folder, LANDMARK_COLUMNS):
        if np.isnan(marks).any():
            faces = detector.detect(image)
            for row, box in zip(marks, boxes(marks), strict=True):
                match = next((face for face in faces if face.box.iou(box) > 0.5), None)
                if match and np.isnan(row).any():
                    row[LANDMARKS] = np.ravel(match.landmarks)
        yield image, marks


def kept(marked: Iterable[Marked], folder: Path) -> list[Scene]:
    """`marked` is read only if the folder does not hold it yet."""
    index = folder / "marks.npz"
    if not index.exists():
        folder.mkdir(exist_ok=True)
        tables = []
        for number, (image, marks) in enumerate(marked):
            Pillow.fromarray(image).save(folder / f"{number}.jpg", quality=95)
            tables.append(marks)
        with replacing(index) as draft, draft.open("wb") as file:
            np.savez(file, *tables)
    with np.load(index) as stored:
        return [Scene(folder / f"{number}.jpg", marks) for number, marks in enumerate(stored.values())]


def each_kept(sources: Iterable[Iterable[Marked]], folder: Path) -> list[list[Scene]]:
    return [kept(marked, folder / f"scenes-{number}") for number, marked in enumerate(sources)]


def _fitted(image: Image, marks: Array) -> Marked:
    return scaled(image, marks, min(1, LONGEST_SIDE / max(image.shape[:2])))


def _read_boxes(path: Path, optional: Sequence[str]) -> dict[Path, list[list[float]]]:
    marks_of: dict[Path, list[list[float]]] = defaultdict(list)
    for line, row, delimiter in read_table(path, ("file", *"xywh"), {}):
        try:
            if name := row["file"]:
                marks_of[path.parent / "images" / name] += _marks_in(
                    row, optional, "," if delimiter == ";" else "."
                )
        except ValueError as error:
            raise CamopError(f"{path}, line {line}: not a box. Give x, y, w and h, in pixels.") from error
    if missing := next((file for file in marks_of if not file.is_file()), None):
        raise CamopError(f"{path} names {missing}, which is not there. Mend its file column.")
    return marks_of


def _marks_in(row: dict[str, str], optional: Sequence[str], decimal_point: str) -> list[list[float]]:
    """None in a row that only names a picture."""

    def number(column: str, otherwise: str = "nan") -> float:
        return float(row.get(column, "").replace(decimal_point, ".") or otherwise)

    if not any(row[column] for column in "xywh"):
        return []
    box = Box(*map(number, "xywh"))
    if not np.isfinite(box).all() or min(box.w, box.h) < 0:
        raise ValueError
    return [mark(box, IGNORED if number("ignore", "0") else TARGET, map(number, optional))]
