"""Options and output that the commands share."""

import json
import os
import sys
from collections.abc import Iterable
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from camop.follow.picking import Spot

Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines, and nothing else, on stdout.")]
Threads = Annotated[int, typer.Option(min=1, max=64, metavar="N", help="Threads for the networks.")]
Follow = Annotated[
    list[str] | None, typer.Option(metavar="WHO", help="A name, a photo or group:N. Repeat it, by priority.")
]
Pick = Annotated[
    str | None, typer.Option(metavar="X,Y[,T]", help="The person whose body holds that pixel, T seconds in.")
]
Camera = Annotated[
    str | None,
    typer.Option(metavar="SOURCE", help="auto, pi, a USB camera's number or device, a URL, a file."),
]
Port = Annotated[
    str | None, typer.Option("--port", metavar="PORT", help="The board's port, visca://HOST, or none.")
]
Listen = Annotated[str | None, typer.Option(metavar="ADDRESS[:PORT]", help="Where the console listens.")]
CORES = min(os.cpu_count() or 1, 4)


class StyleName(StrEnum):
    calm = "calm"
    normal = "normal"
    lively = "lively"


class ModeName(StrEnum):
    presenter = "presenter"
    anyone = "anyone"
    group = "group"
    speaker = "speaker"


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def report(as_json: bool, record: object, text: str) -> None:
    """A file's name need not be valid text, so a stray byte is escaped."""
    sys.stdout.write(
        (json.dumps(record) if as_json else text.encode(errors="backslashreplace").decode()) + "\n"
    )


def rounded(values: Iterable[float], digits: int = 1) -> list[float]:
    return [round(value, digits) for value in values]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def spot_of(pick: str | None) -> "Spot | None":
    from camop.follow.picking import Spot

    try:
        return None if pick is None else Spot.parse(pick)
    except ValueError:
        raise typer.BadParameter(
            "give X,Y or X,Y,SECONDS, such as 320,240,1.5.", param_hint="--pick"
        ) from None


def limit_opencv(threads: int) -> None:
    import cv2

    cv2.setNumThreads(threads)
