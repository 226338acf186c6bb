"""What the face detector is taught: its losses."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from tools.train.networks import Detector
from tools.train.neural.cells import Cells, answers, compared, size_of, spoilt, unpadded
from tools.train.neural.loop import Losses
from tools.train.neural.scenes import BOX, IGNORED, KIND, LANDMARKS, TARGET

SIZES = (0, 52), (32, 120), (76, 1e4)  # of the faces that each stride answers for
BOX_WEIGHT, LANDMARK_WEIGHT = 2.5, 5.0
LEAST_MARKED = 14  # pixels; the landmarks of a smaller face are guesswork


def detection_losses(detector: Detector, images: Tensor, marks: Tensor) -> Losses:
    pictures = spoilt(images)
    raw, cells = answers(detector, pictures), Cells.of(pictures)
    owners, positive, counted = _assigned(cells, marks)
    picture, cell = positive.nonzero(as_tuple=True)
    truth, said = marks[picture, owners[positive]], raw[positive]
    centres, boxes = cells.centres[cell], cells.boxes(raw)[positive]

    overlap, distance = compared(boxes, truth[:, BOX])
    # A score promises how well its box fits.
    promised = torch.zeros_like(raw[..., 0]).masked_scatter(positive, overlap.detach())
    score = binary_cross_entropy_with_logits(raw[..., 0], promised, counted.float(), reduction="sum")

    marked = truth[:, LANDMARKS].isfinite().all(1) & (size_of(truth) > LEAST_MARKED)
    points = centres[:, None] + said[:, 5:].unflatten(1, (5, 2)) * size_of(boxes).detach()[:, None, None]
    offsets = points[marked] - truth[marked, LANDMARKS].unflatten(1, (5, 2))
    misses = (offsets.square().sum(2) + 0.01).sqrt().mean(1) / size_of(truth[marked])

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


def _assigned(cells: Cells, marks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For each cell: the nearest face that it answers for, whether it has one, and whether it is judged."""
    marks = unpadded(marks)[:, None]
    apart, sides = (cells.centres[:, None] - marks[..., :2]).abs(), marks[..., 2:4]

    def within(share: float) -> Tensor:
        return (apart < torch.maximum(0.7 * cells.strides[:, None], share * sides)).all(3)

    smallest, largest = marks.new_tensor(SIZES)[cells.levels].split(1, 1)
    fits = (size_of(marks) >= smallest) & (size_of(marks) < largest)
    owned = (marks[..., KIND] == TARGET) & fits & within(0.22)
    positive, excused = owned.any(2), ((marks[..., KIND] == IGNORED) & within(0.5)).any(2)
    return apart.sum(3).where(owned, torch.inf).argmin(2), positive, positive | ~excused
