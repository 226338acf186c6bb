"""What cheap cameras and bad rooms do to pictures, which are (batch, 3, height, width) from 0 to 1."""

import torch
from torch import Tensor
from torch.nn import functional


def from_pixels(images: Tensor) -> Tensor:
    return images.permute(0, 3, 1, 2) / 255


def as_input(x: Tensor) -> Tensor:
    return (x * 2 - 1).contiguous(memory_format=torch.channels_last)


def drawn(x: Tensor, low: float, high: float, share: float = 1.0) -> Tensor:
    """A number for each picture: between the bounds for that share of them, and 0 for the rest."""
    value, lot = torch.rand(2, len(x), 1, 1, 1, device=x.device)
    return (low + value * (high - low)) * (lot < share)


def relit(x: Tensor, strength: Tensor) -> Tensor:
    """Another saturation, gamma and contrast, under an uneven and tinted light."""

    def factor(low: float, high: float) -> Tensor:
        return (strength * drawn(x, low, high)).exp()

    colourless = drawn(x, 1, 1, 0.08)
    x = x.mean(1, keepdim=True).lerp(x, factor(-0.9, 0.4) * (1 - colourless))
    x = (x.clamp(1e-4, 1) ** factor(-0.5, 0.7) - 0.45) * factor(-0.5, 0.25) + 0.45
    down, across = (torch.linspace(-1, 1, side, device=x.device) for side in x.shape[2:])
    tint = torch.cat([factor(-0.12, 0.12) for _ in range(3)], 1)
    light = factor(-0.9, 0.4) * tint * factor(-0.5, 0.5) ** across * factor(-0.3, 0.3) ** down[:, None]
    return (x * light).clamp(0, 1)


def blurred(x: Tensor, sigma: Tensor, smear: float) -> Tensor:
    """Out of focus, and up to `smear` times more so sideways, as in a pan."""

    def gaussian(side: int, width: Tensor) -> Tensor:
        pixels = torch.arange(side, device=x.device)
        weights = (-(pixels - pixels[:, None]).square() / (2 * width.square() + 1e-3)).softmax(-1)
        return weights * (weights > 1e-6)  # denormal numbers are very slow on a CPU

    return gaussian(x.shape[2], sigma) @ x @ gaussian(x.shape[3], sigma * drawn(x, 0.7, smear)).mT


def warped(x: Tensor, matrices: Tensor, bend: Tensor | float = 0.0) -> Tensor:
    """Each picture has six numbers, which say where a pixel is taken from. Its sides span -1 to 1."""
    grid = functional.affine_grid(matrices.view(-1, 2, 3), list(x.shape), align_corners=False)
    return functional.grid_sample(x, grid + bend, padding_mode="border", align_corners=False)


def noisy(x: Tensor) -> Tensor:
    return (x + torch.randn_like(x) * drawn(x, 0, 0.04, 0.3)).clamp(0, 1)
