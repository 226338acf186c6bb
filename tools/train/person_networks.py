"""The person detector and the appearance network. Both have the trunk of MobileNetV4's small model."""

from functools import partial

import torch
from torch import Tensor, nn

from tools.train.layers import Conv, pyramid

# Each block: the depthwise kernel before widening and after it, the stride, the widening, the channels out.
Layout = tuple[int, int, int, int, int]
MIDDLE: list[Layout] = [(5, 5, 2, 3, 96), *[(0, 3, 1, 2, 96)] * 4, (3, 0, 1, 4, 96)]
DEEP: list[Layout] = [(3, 3, 2, 6, 128), (5, 5, 1, 4, 128), (0, 5, 1, 4, 128), (0, 5, 1, 3, 128)]
DEEP += [(0, 3, 1, 4, 128)] * 2

conv = partial(Conv, capped=False)


class UniversalBottleneck(nn.Module):
    """An inverted residual, with an optional depthwise layer on either side of the widening."""

    def __init__(self, inputs: int, layout: Layout) -> None:
        super().__init__()
        before, after, stride, widening, outputs = layout
        wide = inputs * widening
        self.body = nn.Sequential(
            conv(inputs, inputs, before, 1, inputs, act=False) if before else nn.Sequential(),
            conv(inputs, wide),
            conv(wide, wide, after, stride, wide) if after else nn.Sequential(),
            conv(wide, outputs, act=False),
        )
        self.skip = stride == 1 and inputs == outputs

    def forward(self, x: Tensor) -> Tensor:
        return x + self.body(x) if self.skip else self.body(x)


def trunk() -> nn.ModuleList:
    """Its stages end at strides 8, 16 and 32, with 64, 96 and 128 channels."""

    def stage(inputs: int, layouts: list[Layout]) -> nn.Sequential:
        widths = [inputs, *(layout[-1] for layout in layouts)]
        return nn.Sequential(*map(UniversalBottleneck, widths, layouts))

    stem = conv(3, 32, 3, 2), conv(32, 32, 3, 2), conv(32, 32), conv(32, 96, 3, 2), conv(96, 64)
    return nn.ModuleList([nn.Sequential(*stem), stage(64, MIDDLE), stage(96, DEEP)])


def _separable(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(conv(inputs, inputs, 3, 1, inputs, act=False), conv(inputs, outputs))


class Person(nn.Module):
    """One-stage detector of bodies and heads. Input: RGB in [-1, 1], sides multiples of 32.

    Each cell gives 10 numbers: score logit; the visible body's centre (x, y) in strides from the cell's
    centre, and the log of its width and height in strides; the logit of the head being in view; the head's
    centre from the cell's, and the log of its width and height, in units of the body's sqrt(width * height).
    """

    parts = (1, 4, 1, 4)  # of those numbers, each with an int8 scale of its own

    def __init__(self, neck: int = 64) -> None:
        super().__init__()
        self.stages = trunk()
        self.laterals = nn.ModuleList(conv(c, neck, act=False) for c in (64, 96, 128))
        self.merges = nn.ModuleList(_separable(neck, neck) for _ in range(3))
        self.towers = nn.ModuleList(_separable(neck, c) for c in (neck, 96, 128))
        self.heads = nn.ModuleList(nn.Conv2d(c, 10, 1) for c in (neck, 96, 128))
        for head in self.heads:  # untrained, it expects someone upright in one cell of 50
            nn.init.normal_(head.weight, std=0.01)
            head.bias.data = torch.tensor([-4.0, 0, 0, 0.9, 1.6, 1.5, 0, -0.5, -1.4, -1.2])

    def forward(self, x: Tensor) -> list[Tensor]:
        """Returns (batch, 10, rows, columns) at strides 8, 16 and 32."""
        return pyramid(self, x)


class Appearance(nn.Module):
    """What someone wears, as 128 numbers compared by cosine. Input: RGB in [-1, 1], a body at 64x128."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = trunk()
        self.wide = nn.ModuleList([conv(96, 256), conv(128, 384)])
        self.project = conv(640, 128, act=False)

    def forward(self, x: Tensor) -> Tensor:
        middle = self.stages[1](self.stages[0](x))
        levels = zip(self.wide, (middle, self.stages[2](middle)), strict=True)
        pooled = [wide(level).mean((2, 3), True) for wide, level in levels]
        return self.project(torch.cat(pooled, 1)).flatten(1)
