"""The face detector and the recognizer, and loading any network's checkpoint."""

from pathlib import Path
from typing import TypeVar

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from tools.train.layers import Conv, pyramid

CHECKPOINTS = Path(__file__).parent / "checkpoints"


class Bottleneck(nn.Module):
    """Inverted residual: widen, 3x3 depthwise, narrow."""

    def __init__(self, inputs: int, wide: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.body = nn.Sequential(
            Conv(inputs, wide), Conv(wide, wide, 3, stride, wide), Conv(wide, outputs, act=False)
        )
        self.skip = stride == 1 and inputs == outputs
        if self.skip:
            nn.init.constant_(self.body[2].norm.weight, 0.2)  # an untrained block changes little

    def forward(self, x: Tensor) -> Tensor:
        return x + self.body(x) if self.skip else self.body(x)


def separable(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(Conv(inputs, inputs, 3, 1, inputs), Conv(inputs, outputs))


def repeated(count: int, channels: int, wide: int) -> list[Bottleneck]:
    return [Bottleneck(channels, wide, channels) for _ in range(count)]


class Detector(nn.Module):
    """One-stage, three-scale face detector. Input: RGB in [-1, 1], sides multiples of 32.

    Each cell gives 15 numbers: score logit; centre offset (x, y) in strides from the cell's
    centre; log of width and height in strides; five landmarks (x, y) as offsets from the
    cell's centre in units of sqrt(width * height).
    """

    parts = (1, 4, 10)  # of those numbers, each with an int8 scale of its own

    def __init__(self, neck: int = 48) -> None:
        super().__init__()
        stem = [Conv(3, 8, 3, 2), Conv(8, 24, 3, 2), Conv(24, 40, 3, 2)]
        self.stages = nn.ModuleList(
            [
                nn.Sequential(*stem, *repeated(2, 40, 80)),
                nn.Sequential(Bottleneck(40, 80, 64, 2), *repeated(3, 64, 128)),
                nn.Sequential(Bottleneck(64, 128, 96, 2), *repeated(3, 96, 192)),
            ]
        )
        self.laterals = nn.ModuleList(Conv(c, neck, act=False) for c in (40, 64, 96))
        self.merges = nn.ModuleList(separable(neck, neck) for _ in range(3))
        self.towers = nn.ModuleList(separable(neck, c) for c in (neck, 64, 96))
        self.heads = nn.ModuleList(nn.Conv2d(c, 15, 1) for c in (neck, 64, 96))
        for head in self.heads:  # untrained, it expects a face in one cell of 100, three strides wide
            nn.init.normal_(head.weight, std=0.01)
            head.bias.data = torch.tensor([-4.6, 0, 0, 1.1, 1.3, *[0] * 10])

    def forward(self, x: Tensor) -> list[Tensor]:
        """Returns (batch, 15, rows, columns) at strides 8, 16 and 32."""
        return pyramid(self, x)


class Recognizer(nn.Module):
    """Face embedding. Input: RGB in [-1, 1], 112x112, aligned to the five-point template.

    The output's direction is the identity; its length (about 0 to 1) is how sure it is.
    """

    def __init__(self) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            Conv(3, 24, 3, 2),
            Conv(24, 48, 3, 2),
            *repeated(3, 48, 144),
            Bottleneck(48, 192, 96, 2),
            *repeated(8, 96, 288),
            Bottleneck(96, 384, 192, 2),
            *repeated(5, 192, 576),
            Conv(192, 640),
        )
        self.pool = nn.Parameter(torch.randn(640, 7, 7) / 7)  # a 7x7 depthwise convolution
        self.norm = nn.BatchNorm1d(640)
        self.project = nn.Linear(640, 512)

    def forward(self, x: Tensor) -> Tensor:
        return self.project(self.norm((self.trunk(x) * self.pool).sum((2, 3)))) / 512**0.5


Network = TypeVar("Network", bound=nn.Module)


def name_of(network: nn.Module) -> str:
    return type(network).__name__.lower()


def trained(network: Network, checkpoint: Path | None = None) -> Network:
    """The network with a float checkpoint loaded, by default the shipped one, ready for inference."""
    network.load_state_dict(load_file(checkpoint or CHECKPOINTS / f"{name_of(network)}.safetensors"))
    network.eval().requires_grad_(False)
    return network
