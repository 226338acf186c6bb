"""What the detector is taught: its losses."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from camop.vision.cells import STRIDES
from tools.train.networks import Detector
from tools.train.neural import augment
from tools.train.neural.loop import Losses, half_precision
from tools.train.neural.scenes import BOX, FACE, IGNORED, KIND, LANDMARKS

SIZES = {8: (0, 52), 16: (32, 120), 32: (76, 1e4)}  # of the faces that each stride answers for
BOX_WEIGHT, LANDMARK_WEIGHT = 2.5, 5.0
LEAST_MARKED = 14  # pixels; the landmarks of a smaller face are guesswork


class Cells(NamedTuple):
    centres: Tensor  # (cells, 2), in pixels
    strides: Tensor  # (cells, 1)
    sizes: Tensor  # (cells, 2): the smallest and the largest face

    @classmethod
    def of(cls, pictures: Tensor) -> "Cells":
        levels = []
        for stride in STRIDES:
            along = torch.arange(stride / 2, pictures.shape[-1], stride)
            centres = torch.cartesian_prod(along, along).flip(1)
            levels.append(
                torch.cat([centres, torch.tensor([stride, *SIZES[stride]]).expand(len(centres), 3)], 1)
            )
        return cls(*torch.cat(levels).to(pictures.device).split([2, 1, 2], 1))


def spoilt(images: Tensor) -> Tensor:
    x = augment.from_pixels(images)
    x = augment.blurred(x, augment.drawn(x, 0.3, 1.1, 0.15), smear=3)
    return augment.as_input(augment.noisy(augment.relit(x, augment.drawn(x, 0, 1, 0.8))))


def answers(detector: Detector, pictures: Tensor) -> Tensor:
    """(batch, cells, 15), finest stride first, row by row."""
    with half_precision(pictures):
        levels = detector(pictures)
    return torch.cat([level.flatten(2) for level in levels], 2).mT.float()


def detection_losses(detector: Detector, images: Tensor, marks: Tensor) -> Losses:
    pictures = spoilt(images)
    raw, cells = answers(detector, pictures), Cells.of(pictures)
    owners, positive, counted = _assigned(cells, marks)
    picture, cell = positive.nonzero(as_tuple=True)
    truth, said = marks[picture, owners[positive]], raw[positive]
    centres, strides = cells.centres[cell], cells.strides[cell]

    sides = said[:, 3:5].clamp(max=6).exp() * strides
    overlap, distance = _compared(torch.cat([centres + said[:, 1:3] * strides, sides], 1), truth[:, BOX])
    # A score promises how well its box fits.
    promised = torch.zeros_like(raw[..., 0]).masked_scatter(positive, overlap.detach())
    score = binary_cross_entropy_with_logits(raw[..., 0], promised, counted.float(), reduction="sum")

    marked = truth[:, LANDMARKS].isfinite().all(1) & (_size(truth[:, 2:4]) > LEAST_MARKED)
    points = centres[:, None] + said[:, 5:].unflatten(1, (5, 2)) * _size(sides).detach()[:, None, None]
    offsets = points[marked] - truth[marked, LANDMARKS].unflatten(1, (5, 2))
    misses = (offsets.square().sum(2) + 0.01).sqrt().mean(1) / _size(truth[marked, 2:4])

    # In pictures with few faces or none, the background must not weigh without bound.
    faces = max(len(truth), len(images))
    return {
        "score": score / faces,
        "box": BOX_WEIGHT * (1 - overlap + distance).sum() / faces,
        "landmarks": LANDMARK_WEIGHT * misses.sum() / max(len(misses), 1),
    }


def forgetting(detector: Detector, original: Detector, images: Tensor) -> Tensor:
    """How far the detector's answers have strayed from the original's. It needs no labels."""
    pictures = spoilt(images)
    now, before = answers(detector, pictures), answers(original, pictures)
    sureness = before[..., 0].sigmoid()
    doubt = [binary_cross_entropy_with_logits(it[..., 0], sureness, reduction="sum") for it in (now, before)]
    drift = (now[..., 1:] - before[..., 1:]).square().sum(2) * sureness
    return (doubt[0] - doubt[1] + drift.sum()) / sureness.sum().clamp(min=len(images))


def _size(sides: Tensor) -> Tensor:
    return sides.prod(-1).sqrt()


def _assigned(cells: Cells, marks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For each cell: the nearest face that it answers for, whether it has one, and whether it is judged."""
    marks = marks[:, None, : max(1, int(marks[..., KIND].count_nonzero(1).max()))]
    apart, sides = (cells.centres[:, None] - marks[..., :2]).abs(), marks[..., 2:4]

    def within(share: float) -> Tensor:
        return (apart < torch.maximum(0.7 * cells.strides[:, None], share * sides)).all(3)

    fits = (_size(sides) >= cells.sizes[:, :1]) & (_size(sides) < cells.sizes[:, 1:])
    owned = (marks[..., KIND] == FACE) & fits & within(0.22)
    positive, excused = owned.any(2), ((marks[..., KIND] == IGNORED) & within(0.5)).any(2)
    return apart.sum(3).where(owned, torch.inf).argmin(2), positive, positive | ~excused


def _compared(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """Two boxes' IoU, and the squared distance of their centres over that of their farthest corners."""
    lows = torch.stack([box[:, :2] - box[:, 2:] / 2 for box in (a, b)])
    highs = torch.stack([box[:, :2] + box[:, 2:] / 2 for box in (a, b)])
    common = (highs.amin(0) - lows.amax(0)).clamp(min=0).prod(1)
    diagonal = (highs.amax(0) - lows.amin(0)).square().sum(1)
    return common / ((highs - lows).prod(2).sum(0) - common), (a - b)[:, :2].square().sum(1) / diagonal
