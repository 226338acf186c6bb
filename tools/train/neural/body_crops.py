"""The person detector's samples: parts of scenes, mostly round someone, at any size."""

from collections.abc import Sequence

import numpy as np

from camop.core.geometry import Array, Image
from camop.errors import CamopError
from tools.train.neural.bodies import HEAD
from tools.train.neural.crops import padded, warped
from tools.train.neural.scenes import BOX, IGNORED, KIND, TARGET, Scene, scaled

SHAPES = (288, 160), (192, 192), (128, 128)  # width and height: near what it will be shown
MOST_MARKS = 24
SMALLEST_AIM, SMALLEST_SHOWN, MOST_ENLARGED = (
    16,
    24,
    2.0,
)  # a body's size in its scene and in its crop; a scale
LEAST_SHARE, LEAST_SIDES = 0.2, (4, 18)  # a body is ignored if less of it is in the crop, or fewer pixels


class BodyCrops:
    """Each is a picture and its marks, padded to one length. The shapes take turns, a `batch` at a time."""

    def __init__(self, scenes: Sequence[Scene], batch: int) -> None:
        self._scenes, self._batch = scenes, batch
        if not any((scene.marks[:, KIND] == TARGET).any() for scene in scenes):
            raise CamopError(
                "There is no body to train on. Box some in boxes.csv, in pictures that can be read."
            )

    def __getitem__(self, number: int) -> tuple[Image, Array]:
        rng, shape = np.random.default_rng(number), SHAPES[number // self._batch % len(SHAPES)]
        scene = self._scenes[int(rng.integers(len(self._scenes)))]
        image, sides = scene.image, np.array(shape)
        extent = np.array(image.shape[1::-1])
        anchor, spot, scale = _aim(scene.marks, extent, sides, rng)
        stretch = scale * np.exp(rng.uniform(-0.1, 0.1, 2)) * (rng.choice([-1, 1]), 1)
        shift = spot - anchor * stretch
        if rng.random() < 0.8:  # slide the scene until it fills as much of the crop as it can
            corner, spare = shift + np.minimum(extent * stretch, 0), sides - np.abs(extent * stretch)
            shift += np.clip(corner, np.minimum(spare, 0), np.maximum(spare, 0)) - corner
        shrunk, _ = scaled(image, scene.marks, min(1, 1.5 * scale))  # beforehand, as a warp does not average
        matrix = np.column_stack([np.diag(stretch * extent / shrunk.shape[1::-1]), shift])
        crop = warped(shrunk, matrix, shape, float(rng.choice([0, 0, 114])))
        return crop, _moved(scene.marks, stretch, shift, sides)


def _aim(marks: Array, extent: Array, sides: Array, rng: np.random.Generator) -> tuple[Array, Array, float]:
    """A point of the scene, where it will be in the crop, and the scale."""
    sizes, least = np.sqrt(marks[:, 2] * marks[:, 3]), 0.75 * min(sides / extent)
    (targets,) = np.nonzero((marks[:, KIND] == TARGET) & (sizes > SMALLEST_AIM))
    if not len(targets) or rng.random() < 0.15:
        return rng.uniform(0.3, 0.7, 2) * extent, sides / 2, least * rng.uniform(1.5, 4)
    odds = np.sqrt(sizes[targets], dtype=float)
    target = rng.choice(targets, p=odds / odds.sum())
    size = np.exp(rng.uniform(np.log(SMALLEST_SHOWN), np.log(1.05 * sides[1])))
    scale, height = np.clip(size / sizes[target], least, MOST_ENLARGED), marks[target, 3]
    # Of someone who does not fit, a camera shows the upper part.
    lift = rng.uniform(0, 0.45) * height * min(1, (height * scale / sides[1]) ** 2)
    return marks[target, :2] - (0, lift), rng.uniform(0.15, 0.85, 2) * sides, scale


def _moved(marks: Array, stretch: Array, shift: Array, sides: Array) -> Array:
    """A body is cut to the crop. A head is not: beyond the edge, it is taught as out of view."""
    marks = marks.copy()
    for box in (marks[:, BOX], marks[:, HEAD]):
        box[:, :2], box[:, 2:] = box[:, :2] * stretch + shift, box[:, 2:] * np.abs(stretch)
    low, high = (np.clip(marks[:, :2] + sign * marks[:, 2:4] / 2, 0, sides) for sign in (-1, 1))
    shown = high - low
    slight = (shown.prod(1) < LEAST_SHARE * marks[:, 2:4].prod(1)) | (np.sort(shown) < LEAST_SIDES).any(1)
    marks[:, BOX], marks[slight, KIND] = np.hstack([(low + high) / 2, shown]), IGNORED
    return padded(marks[shown.all(1)], MOST_MARKS)
