"""The controllers that users may choose, by name."""

from collections.abc import Callable

from camop.follow.controller import STYLES, Aim, Controller
from camop.follow.step_controller import Paper
from camop.ptz.mount import Mount

MakeController = Callable[[Mount, str], Controller]  # from a mount and the name of a style

CONTROLLERS: dict[str, MakeController] = {
    "camop": lambda mount, style: Aim(STYLES[style], mount),
    "paper": lambda mount, _: Paper(mount.reach),
}
