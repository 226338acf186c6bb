"""What the appearance network is taught: to know a person from a poor or partial view."""

import torch
from torch import Tensor
from torch.nn import functional

from tools.train.neural import augment
from tools.train.neural.augment import drawn
from tools.train.neural.identity import Margin, embedded
from tools.train.neural.loop import Losses
from tools.train.person_networks import Appearance

MARGIN = Margin(0.15, sharpness=20)
FAR_AWAY = 48, 24  # the height and width of a distant body, in pixels


def appearance_losses(
    network: Appearance, centres: Tensor, bodies: Tensor, people: Tensor, others: Tensor
) -> Losses:
    seen = views(augment.from_pixels(bodies), augment.from_pixels(others))
    return {"identity": MARGIN.loss(embedded(network, seen), centres, people)[0]}


def views(x: Tensor, others: Tensor) -> Tensor:
    """As a detector's box shows someone: loose or tight, cut off, behind another, far, in other light."""
    x = _covered(_reframed(x), others)
    coarse = functional.interpolate(functional.adaptive_avg_pool2d(x, FAR_AWAY), x.shape[2:], mode="bilinear")
    x = x.lerp(coarse, drawn(x, 1, 1, 0.25))
    # Colour is most of an appearance, so it is not washed out as a face's is.
    tint = torch.cat([drawn(x, -0.06, 0.06) for _ in range(3)], 1)
    return (x ** drawn(x, -0.25, 0.35).exp() * (drawn(x, -0.7, 0.25) + tint).exp()).clamp(0, 1)


def _reframed(x: Tensor) -> Tensor:
    """The edges are in half-widths and half-heights from the middle."""
    left, right, top = drawn(x, -1.2, -0.6), drawn(x, 0.6, 1.2), drawn(x, -1.1, -0.87)
    bottom = drawn(x, 0.84, 1.1).lerp(drawn(x, -0.14, 1), drawn(x, 1, 1, 0.4))
    mirror, none = 1 - drawn(x, 2, 2, 0.5), torch.zeros_like(top)
    doubled = [(right - left) * mirror, none, right + left, none, bottom - top, bottom + top]
    return augment.warped(x, torch.cat(doubled, 1) / 2)


def _covered(x: Tensor, others: Tensor) -> Tensor:
    """Someone else's middle comes in from a side, or their head and shoulders from below."""
    height, width = x.shape[2:]
    rows, columns = torch.arange(height, device=x.device)[:, None], torch.arange(width, device=x.device)
    lot, wide, tall = drawn(x, 0, 1), drawn(x, 0.12, 0.4) * width, (drawn(x, 0.12, 0.4) * height).long()
    left, right = (lot < 0.125) & (columns < wide), (lot > 0.875) & (columns >= width - wide)
    below = ((lot - 0.5).abs() < 0.075) & (rows >= height - tall)
    lowered = others.gather(2, ((rows + tall) % height).expand_as(x))
    x = others.roll(-width // 3, 3).where(left, others.roll(width // 3, 3).where(right, x))
    return lowered.where(below, x)
