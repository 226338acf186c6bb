"""The controllers that users may choose, by name."""

from collections.abc import Callable

from camop.follow.controller import STYLES, Controller, PredictiveController
from camop.follow.step_controller import StepController
from camop.ptz.mount import Mount

MakeController = Callable[[Mount, str], Controller]  # from a mount and the name of a style

CONTROLLERS: dict[str, MakeController] = {
    "camop": lambda mount, style: PredictiveController(STYLES[style], mount),
    "paper": lambda mount, _: StepController(mount.reach),
}
