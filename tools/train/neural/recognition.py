"""What the recognizer is taught: its losses."""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from camop.errors import CamopError
from camop.vision.align import SIDE
from tools.train.networks import Recognizer
from tools.train.neural import augment
from tools.train.neural.identity import Margin, embedded
from tools.train.neural.loop import Losses

Teacher = Callable[[Tensor], Tensor]
LENGTH = 512
MARGIN = Margin(0.35, sharpness=32)


def load_teacher(path: Path, batch: int, device: str) -> Teacher:
    from torch.export.passes import move_to_device_pass

    try:
        with path.open("rb") as file:
            teacher: Teacher = move_to_device_pass(torch.export.load(file), device).module()
        count, length = teacher(torch.zeros(batch, 3, SIDE, SIDE, device=device)).shape
    except Exception as error:  # whatever someone else's network raises
        raise CamopError(
            f"{path}: cannot embed {batch} faces ({type(error).__name__}). See docs/training.md."
        ) from error
    if count != batch or length > LENGTH:
        raise CamopError(f"{path}: gives {length} numbers a face. Use a teacher that gives up to {LENGTH}.")
    return teacher


def imitation_loss(recognizer: Recognizer, teacher: Teacher, faces: Tensor, others: Tensor) -> Tensor:
    """The teacher sees a face well and the recognizer badly.

    The target has length 1, so the best answer to a face that could be anyone's is a short one: its quality.
    """
    clean = _varied(_invented(augment.from_pixels(faces), augment.from_pixels(others)))
    with torch.no_grad():
        target = functional.normalize(teacher(augment.as_input(clean)).float())
    target = functional.pad(target, (0, LENGTH - target.shape[1]))
    return (embedded(recognizer, _spoilt(clean)) - target).square().sum(1).mean()


def identity_losses(recognizer: Recognizer, centres: Tensor, faces: Tensor, people: Tensor) -> Losses:
    """A cosine margin between people. The length learns how near the face is to its person: its quality."""
    embeddings = embedded(recognizer, _spoilt(_varied(augment.from_pixels(faces))))
    identity, nearness = MARGIN.loss(embeddings, centres, people)
    quality = functional.mse_loss(embeddings.norm(dim=1), nearness.detach().clamp(min=0))
    return {"identity": identity, "quality": quality}


def _smooth_noise(x: Tensor, channels: int, knots: int) -> Tensor:
    noise = torch.randn(len(x), channels, knots, knots, device=x.device)
    return functional.interpolate(noise, SIDE, mode="bilinear", align_corners=True)


def _shaken(x: Tensor, jitter: Tensor, bend: Tensor | float = 0.0) -> Tensor:
    """Aligned a little wrongly. Both amounts are in half-widths."""
    grow, turn, right, down = torch.randn(4, len(x), device=x.device) * jitter.flatten()
    return augment.warped(x, torch.stack([1 + grow, -turn, right, turn, 1 + grow, down], 1), bend)


def _invented(x: Tensor, others: Tensor) -> Tensor:
    """Blending and bending faces makes up new people, which stretches a small set."""
    patches = _smooth_noise(x, 1, 5) * augment.drawn(x, 0, 2).square() + augment.drawn(x, -1.5, 1.5)
    blend = x.lerp(others, patches.sigmoid() * augment.drawn(x, 1, 1, 0.5))
    bend = _smooth_noise(x, 2, 6) * augment.drawn(x, 0, 0.035, 0.5)
    return _shaken(blend, augment.drawn(x, 0, 0.015), bend.permute(0, 2, 3, 1))


def _varied(x: Tensor) -> Tensor:
    return augment.relit(x.where(augment.drawn(x, 1, 1, 0.5) > 0, x.flip(3)), augment.drawn(x, 0, 0.4))


def _spoilt(x: Tensor) -> Tensor:
    x = augment.blurred(
        _shaken(x, augment.drawn(x, 0, 0.05, 0.6)), augment.drawn(x, 0.4, 2.4, 0.25), smear=1.6
    )
    return augment.noisy(augment.relit(x, augment.drawn(x, 0, 1, 0.4)))
