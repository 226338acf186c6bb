"""The options that the commands share, and the plan that they make."""

import os
from pathlib import Path
from typing import Annotated

import torch
from typer import Argument, Option

from camop.errors import CamopError
from tools.train.neural.loop import FRESH_RATE, Plan

MOST_WORKERS = 16
TRUNK_TUNING_RATE, IMAGENET_RATE = 5e-5, 1.5e-3

Boxed = Annotated[list[Path], Argument(exists=True, help="Each with images/ and boxes.csv.")]
Out = Annotated[
    Path, Option(file_okay=False, help="For the work and for models/. Repeat a command to resume.")
]
Steps = Annotated[int, Option(min=1)]
Batch = Annotated[int, Option(min=2, help="Pictures in a step.")]
Rate = Annotated[float | None, Option(min=0, help="The highest learning rate.")]
Start = Annotated[
    Path | None, Option(exists=True, dir_okay=False, help="Weights, instead of the shipped ones.")
]
Fresh = Annotated[bool, Option("--fresh", help="Start from random weights.")]
ImageNet = Annotated[
    Path | None, Option(exists=True, dir_okay=False, help="Start from timm's MobileNetV4 weights.")
]
Empty = Annotated[list[Path] | None, Option(exists=True, help="A video or folder that shows no face.")]


def plan(steps: int, batch: int, rate: float | None, tuning_rate: float, fresh: bool = False) -> Plan:
    gpu = torch.cuda.is_available()
    workers = min(os.cpu_count() or 1, MOST_WORKERS) if gpu else 0  # a CPU is busy with the network
    rate = rate or (FRESH_RATE if fresh else tuning_rate)
    return Plan(steps, batch, rate, fresh, "cuda" if gpu else "cpu", workers)


def trunk_plan(
    steps: int, batch: int, rate: float | None, fresh: bool, start: Path | None, imagenet: Path | None
) -> Plan:
    """For a network on MobileNetV4's trunk. From ImageNet, all after the trunk is fresh."""
    if not imagenet:
        return plan(steps, batch, rate, TRUNK_TUNING_RATE, fresh)
    if start or fresh:
        raise CamopError("--imagenet says where to begin, as --start and --fresh do. Give one.")
    return plan(steps, batch, rate or IMAGENET_RATE, TRUNK_TUNING_RATE, fresh=True)
