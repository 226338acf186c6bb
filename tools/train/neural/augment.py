"""What cheap cameras and bad rooms do to pictures, which are (batch, 3, side, side) from 0 to 1."""

import torch
from torch import Tensor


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
    across = torch.linspace(-1, 1, x.shape[-1], device=x.device)
    tint = torch.cat([factor(-0.12, 0.12) for _ in range(3)], 1)
    light = factor(-0.9, 0.4) * tint * factor(-0.5, 0.5) ** across * factor(-0.3, 0.3) ** across[:, None]
    return (x * light).clamp(0, 1)


def blurred(x: Tensor, sigma: Tensor, smear: float) -> Tensor:
    """Out of focus, and up to `smear` times more so sideways, as in a pan."""
    pixels = torch.arange(x.shape[-1], device=x.device)
    apart = (pixels - pixels[:, None]).square()

    def gaussian(width: Tensor) -> Tensor:
        weights = (-apart / (2 * width.square() + 1e-3)).softmax(-1)
        return weights * (weights > 1e-6)  # denormal numbers are very slow on a CPU

    return gaussian(sigma) @ x @ gaussian(sigma * drawn(x, 0.7, smear)).mT


def noisy(x: Tensor) -> Tensor:
    return (x + torch.randn_like(x) * drawn(x, 0, 0.04, 0.3)).clamp(0, 1)
