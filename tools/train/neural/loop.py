"""The training loop: it shows its progress, and goes on from where it was stopped."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader
from tqdm import tqdm

from camop.core.geometry import Array
from camop.core.storage import replacing
from camop.errors import CamopError

STATE, SAVE_EVERY = "state.pt", 30.0  # seconds
WARM_UP, DECAY = 200, 0.75  # at most so many steps of rising rate; the share of steps in which it falls
WEIGHT_DECAY, LARGEST_GRADIENT = 0.035, 5.0
FRESH_RATE = 4e-3

Losses = dict[str, Tensor]
History = list[dict[str, float]]


class Samples(Protocol):
    def __getitem__(self, number: int) -> tuple[Array, ...]:
        """There is no last sample, and a number always gives the same one."""


@dataclass(frozen=True)
class Plan:
    steps: int
    batch: int
    rate: float
    fresh: bool = False  # from random weights
    device: str = "cpu"
    workers: int = 0  # processes that prepare the samples

    def rate_at(self, step: int) -> float:
        rising = (step + 1) / min(WARM_UP, self.steps / 10)
        return self.rate * min(rising, 1, (1 - step / self.steps) / DECAY)


class Optimiser:
    """From random weights, Muon for matrices and AdamW for the rest. For fine-tuning, AdamW alone."""

    def __init__(self, learner: nn.Module, fresh: bool) -> None:
        matrices: list[Tensor] = []
        rest: list[Tensor] = []
        for name, weight in learner.named_parameters():
            mixes = (
                weight.ndim in (2, 4) and weight.shape[1] > 3 and not name.startswith(("heads", "centres"))
            )
            (matrices if fresh and mixes else rest).append(weight)
        decay = WEIGHT_DECAY if fresh else 0.0
        groups = [
            {"params": [weight for weight in rest if weight.ndim > 1], "weight_decay": decay},
            {"params": [weight for weight in rest if weight.ndim == 1], "weight_decay": 0.0},
        ]
        self.parts = [torch.optim.AdamW(groups, betas=(0.9, 0.98))]
        # Muon takes only two dimensions, so it is given flat views of the filters.
        self._views = {weight: weight.detach().view(len(weight), -1) for weight in matrices}
        if matrices:
            views = list(self._views.values())
            self.parts.append(torch.optim.Muon(views, weight_decay=decay, adjust_lr_fn="match_rms_adamw"))

    def step(self, rate: float) -> None:
        for weight, view in self._views.items():
            view.grad = weight.grad.flatten(1)
        for part in self.parts:
            for group in part.param_groups:
                group["lr"] = rate
            part.step()


def half_precision(like: Tensor) -> torch.autocast:
    return torch.autocast(like.device.type, torch.bfloat16, enabled=like.is_cuda)


def train(
    learner: nn.Module, losses: Callable[..., Losses], samples: Samples, plan: Plan, folder: Path
) -> History:
    """`losses` takes a batch of samples. The result is each step's losses; the learner is left on the CPU."""
    # A trained network keeps its batch statistics: a user's pictures are too alike to give new ones.
    learner.to(plan.device).requires_grad_(True).train(plan.fresh)
    optimiser, state = Optimiser(learner, plan.fresh), folder / STATE
    history = _resume(learner, optimiser, state) if state.exists() else []
    numbers = range(len(history) * plan.batch, plan.steps * plan.batch)
    batches = DataLoader(samples, plan.batch, sampler=numbers, num_workers=plan.workers)
    saved = time.monotonic()
    with tqdm(batches, "Training", plan.steps, initial=len(history), unit="step", mininterval=1) as progress:
        for batch in progress:
            torch.manual_seed(step := len(history))
            terms = losses(*(part.to(plan.device) for part in batch))
            learner.zero_grad()
            torch.stack(list(terms.values())).sum().backward()
            if not nn.utils.clip_grad_norm_(learner.parameters(), LARGEST_GRADIENT).isfinite():
                raise CamopError(f"Training blew up at step {step + 1}. Begin again with a lower --rate.")
            optimiser.step(plan.rate_at(step))
            history.append({name: term.item() for name, term in terms.items()})
            progress.set_postfix(_means(history[-20:]), refresh=False)
            if time.monotonic() - saved >= SAVE_EVERY or len(history) == plan.steps:
                _save(learner, optimiser, history, state)
                saved = time.monotonic()
    learner.cpu().eval().requires_grad_(False)
    return history


def _means(history: History) -> dict[str, float]:
    return {name: sum(step[name] for step in history) / len(history) for name in history[0]}


def _save(learner: nn.Module, optimiser: Optimiser, history: History, path: Path) -> None:
    parts = [part.state_dict() for part in optimiser.parts]
    with replacing(path) as draft, draft.open("wb") as file:
        torch.save({"weights": learner.state_dict(), "optimiser": parts, "history": history}, file)


def _resume(learner: nn.Module, optimiser: Optimiser, path: Path) -> History:
    state = torch.load(path, map_location="cpu", weights_only=True)
    learner.load_state_dict(state["weights"])
    for part, saved in zip(optimiser.parts, state["optimiser"], strict=True):
        part.load_state_dict(saved)
    return list(state["history"])
