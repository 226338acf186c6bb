"""What the person detector is taught: its losses."""

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from tools.train.neural.bodies import HEAD
from tools.train.neural.cells import Cells, answers, compared, size_of, spoilt, unpadded
from tools.train.neural.loop import Losses
from tools.train.neural.scenes import BOX, IGNORED, KIND, TARGET
from tools.train.person_networks import Person

CHOSEN = 8  # cells that answer for a person
LEAST_REACH = 4  # pixels, half the finest stride: even a narrow body holds a cell
BOX_WEIGHT, IN_VIEW_WEIGHT, HEAD_CENTRE_WEIGHT = 4.0, 0.3, 5.0
FEWEST_HEADS = 8  # in a batch with fewer, each must not weigh more


def person_losses(network: Person, images: Tensor, marks: Tensor) -> Losses:
    pictures, marks = spoilt(images), unpadded(marks)
    raw, cells = answers(network, pictures), Cells.of(pictures)
    boxes = cells.boxes(raw)
    owners, promised, counted = assigned(cells, raw[..., 0].detach().sigmoid(), boxes.detach(), marks)
    picture, cell = promised.nonzero(as_tuple=True)
    truth, weights = marks[picture, owners[picture, cell]], promised[picture, cell]
    total = weights.sum().clamp(min=1)
    score = binary_cross_entropy_with_logits(raw[..., 0], promised, counted.float(), reduction="sum")
    overlap, distance = compared(boxes[picture, cell], truth[:, BOX])
    box = (1 - overlap + distance) @ weights

    # A body with no head marked teaches nothing about heads.
    marked = truth[:, HEAD].isfinite().all(1)
    picture, cell, truth, weights = (it[marked] for it in (picture, cell, truth, weights))
    said, head, unit = raw[picture, cell], truth[:, HEAD], size_of(boxes[picture, cell]).detach()[:, None]
    shows = ((head[:, :2] > 0) & (head[:, :2] < head.new_tensor(pictures.shape[:1:-1]))).all(1).float()
    in_view = binary_cross_entropy_with_logits(said[:, 5], shows, weights, reduction="sum")
    offsets = cells.centres[cell] + said[:, 6:8] * unit - head[:, :2]
    misses = (offsets.square().sum(1) + 0.1).sqrt() / size_of(truth)
    misfits = (said[:, 8:] - (head[:, 2:].clamp(min=1) / unit).log()).abs().mean(1)
    shares = weights * shows / (weights @ shows).clamp(min=FEWEST_HEADS)
    return {
        "score": score / total,
        "box": BOX_WEIGHT * box / total,
        "in view": IN_VIEW_WEIGHT * in_view / total,
        "head centre": HEAD_CENTRE_WEIGHT * misses @ shares,
        "head size": misfits @ shares,
    }


def assigned(cells: Cells, scores: Tensor, boxes: Tensor, marks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Task-aligned assignment: a person is answered for by the cells inside them that already do it best.

    For each cell: its person, the score that it should give (0 if it has none), and whether it is judged.
    """
    reach = (marks[:, :, None, 2:4] / 2).clamp(min=LEAST_REACH)
    inside = ((cells.centres - marks[:, :, None, :2]).abs() < reach).all(3)  # (batch, people, cells)
    kinds = marks[:, :, None, KIND]
    picture, person, cell = (inside & (kinds == TARGET)).nonzero(as_tuple=True)
    overlaps = boxes.new_zeros(inside.shape)
    overlaps[picture, person, cell] = compared(boxes[picture, cell], marks[picture, person, BOX])[0]
    fits = scores[:, None].sqrt() * overlaps**4
    fits *= fits >= fits.topk(CHOSEN).values[..., -1:]
    owners = (overlaps * (fits > 0)).argmax(1)
    # A person's best cell promises the best IoU that any reaches, and the rest less.
    promises = fits / (fits.amax(2, True) + 1e-12) * overlaps.amax(2, True)
    promised = promises.gather(1, owners[:, None])[:, 0]
    return owners, promised, (promised > 0) | ~(inside & (kinds == IGNORED)).any(1)
