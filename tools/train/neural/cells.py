"""What the losses of both detectors share: their cells, and boxes as centre x and y, width and height."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from camop.vision.cells import STRIDES
from tools.train.neural import augment
from tools.train.neural.loop import half_precision
from tools.train.neural.scenes import KIND


class Cells(NamedTuple):
    centres: Tensor  # (cells, 2), in pixels
    strides: Tensor  # (cells, 1)
    levels: Tensor  # (cells,): which of STRIDES

    @classmethod
    def of(cls, pictures: Tensor) -> "Cells":
        rows = []
        for level, stride in enumerate(STRIDES):
            down, across = (torch.arange(stride / 2, side, stride) for side in pictures.shape[2:])
            centres = torch.cartesian_prod(down, across).flip(1)
            rows.append(torch.cat([centres, torch.tensor([stride, level]).expand(len(centres), 2)], 1))
        table = torch.cat(rows).to(pictures.device)
        return cls(table[:, :2], table[:, 2:3], table[:, 3].long())

    def boxes(self, raw: Tensor) -> Tensor:
        """(batch, cells, 4): each cell's box, from its answers."""
        sides = raw[..., 3:5].clamp(max=6).exp() * self.strides
        return torch.cat([self.centres + raw[..., 1:3] * self.strides, sides], 2)


def spoilt(images: Tensor) -> Tensor:
    x = augment.from_pixels(images)
    x = augment.blurred(x, augment.drawn(x, 0.3, 1.1, 0.15), smear=3)
    return augment.as_input(augment.noisy(augment.relit(x, augment.drawn(x, 0, 1, 0.8))))


def answers(detector: nn.Module, pictures: Tensor) -> Tensor:
    """(batch, cells, numbers), finest stride first, row by row."""
    with half_precision(pictures):
        levels = detector(pictures)
    return torch.cat([level.flatten(2) for level in levels], 2).mT.float()


def unpadded(marks: Tensor) -> Tensor:
    """A batch's marks, without the rows that no picture uses."""
    return marks[:, : max(1, int(marks[..., KIND].count_nonzero(1).max()))]


def size_of(boxes: Tensor) -> Tensor:
    return boxes[..., 2:4].prod(-1).sqrt()


def compared(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """Two boxes' IoU, and the squared distance of their centres over that of their farthest corners."""
    lows = torch.stack([box[:, :2] - box[:, 2:] / 2 for box in (a, b)])
    highs = torch.stack([box[:, :2] + box[:, 2:] / 2 for box in (a, b)])
    common = (highs.amin(0) - lows.amax(0)).clamp(min=0).prod(1)
    diagonal = (highs.amax(0) - lows.amin(0)).square().sum(1)
    return common / ((highs - lows).prod(2).sum(0) - common), (a - b)[:, :2].square().sum(1) / diagonal
