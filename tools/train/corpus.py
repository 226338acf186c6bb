"""The faces and backgrounds that the fallback and classic models learn from, split by person.

Landmarks and boxes are model-labelled, by camop's own network.
"""

import zlib
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

import cv2
import numpy as np

from camop.core.geometry import Array, Box
from camop.media.stills import read_image
from camop.vision.align import TEMPLATE, similarity
from camop.vision.cascade.landmarks import moved
from camop.vision.face import Face, main_face
from camop.vision.neural_detector import NeuralDetector
from tools.dataset import dataset

Split = Literal["train", "validation", "test"]
CANVAS = 112
ON_CANVAS = (np.array(TEMPLATE) - (56, 66)) * 0.8 + CANVAS / 2


class Sample(NamedTuple):
    source: str
    person: str  # or the file, where people have no names
    canvas: Array  # grey, upright, with room around the face
    marks: Array
    box: Array  # centre and size


class Backdrop(NamedTuple):
    name: str
    grey: Array
    faces: list[Box]  # to be kept clear of


def split_of(name: str) -> Split:
    share = zlib.crc32(name.encode()) % 100
    return "test" if share < 10 else "validation" if share < 25 else "train"


def samples(split: Split, *sources: str) -> list[Sample]:
    return [
        it for it in _corpus()[0] if split_of(it.person) == split and (it.source in sources or not sources)
    ]


def backdrops(split: Split) -> list[Backdrop]:
    """Face-free pictures, and portraits: all in them but the faces, so parts of faces too."""
    return [it for it in _corpus()[1] if split_of(it.name) == split]


def patch(
    sample: Sample, wanted: Array, size: tuple[int, int], loose: float, chance: np.random.Generator
) -> Array:
    """The face with its landmarks near `wanted`, jittered in shift, scale, rotation, focus and light."""
    canvas, marks = sample.canvas, sample.marks
    if chance.random() < 0.5:
        canvas, marks = canvas[:, ::-1], marks[[1, 0, 2, 4, 3]] * (-1, 1) + (CANVAS - 1, 0)
    turn = cv2.getRotationMatrix2D(
        np.divide(size, 2).tolist(), chance.normal(0, 6 * loose), 1.11 ** (loose * chance.uniform(-1, 1))
    )
    goal = moved(wanted, turn) + chance.uniform(-loose, loose, 2)
    matrix = similarity(marks.tolist(), (goal * 2 - 0.5).tolist())
    large = cv2.warpAffine(canvas, matrix, (2 * size[0], 2 * size[1]), borderMode=cv2.BORDER_REPLICATE)
    sharpness = chance.uniform(0.3, 1) if chance.random() < 0.4 else chance.uniform(1, 2)
    large = cv2.addWeighted(large, sharpness, cv2.GaussianBlur(large, (0, 0), 1.8), 1 - sharpness, 0)
    return relit(cv2.resize(large, size, interpolation=cv2.INTER_AREA), chance)


def relit(grey: Array, chance: np.random.Generator) -> Array:
    across, down = (np.linspace(-1, 1, side, dtype=np.float32) for side in grey.shape[::-1])
    lamp = np.exp(chance.normal(0, 0.22) * across + chance.normal(0, 0.12) * down[:, None])
    shade = (grey / np.float32(255)) ** np.exp(chance.normal(0, 0.3)) * lamp * chance.uniform(110, 300)
    return np.asarray(
        np.clip(shade + chance.normal(0, chance.uniform(0, 4), grey.shape), 0, 255).astype(np.uint8)
    )


@cache
def _corpus() -> tuple[list[Sample], list[Backdrop]]:
    detector, faces, scenes = NeuralDetector(), [], []
    for source, name, image in _pictures():
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        if source in ("caltech", "utkface"):
            face: Face | None = detector.detect_cropped(image)
        else:
            found = detector.detect(image, 0.5 if source == "backgrounds" else 0.15)
            scenes.append(Backdrop(name, grey, [face.box for face in found]))
            face = main_face(found, Box.of(image)) if source != "backgrounds" else None
        if face and face.score > 0.5:
            matrix = similarity(face.landmarks, ON_CANVAS.tolist())
            canvas = cv2.warpAffine(grey, matrix, (CANVAS, CANVAS), borderMode=cv2.BORDER_REPLICATE)
            box = np.append(
                moved(np.array(face.box.centre), matrix), face.box.size * np.hypot(*matrix[0, :2])
            )
            faces.append(Sample(source, name, canvas, moved(np.array(face.landmarks), matrix), box))
    return faces, scenes


def _pictures() -> Iterator[tuple[str, str, Array]]:
    for path in sorted(dataset("lfw").glob("*/*.jpg")):
        yield "lfw", path.parent.name, read_image(path)
    for source, pattern in (("genki", "images/*"), ("utkface", "*.jpg"), ("backgrounds", "*/*")):
        for path in sorted(dataset(source).glob(pattern)):
            yield source, path.name, read_image(path)
    for number, grey in enumerate(np.load(dataset("crops/caltech_36x36.npz"))["faces"]):
        yield "caltech", f"caltech {number}", cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
