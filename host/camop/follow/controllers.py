"""The controllers that users may choose, by name."""

from collections.abc import Callable

from camop.follow.aim import STYLES, Aim, Controller
from camop.follow.mount import Mount
from camop.follow.paper import Paper

MakeController = Callable[[Mount, str], Controller]  # from a mount and the name of a style

CONTROLLERS: dict[str, MakeController] = {
    "camop": lambda mount, style: Aim(STYLES[style], mount),
    "paper": lambda mount, _: Paper(mount.reach),
}
