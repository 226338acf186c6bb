"""The command line. Commands import what they need when they run, so that starting is quick."""

import os
import signal
import sys
from typing import Annotated

import typer

from camop.cli import archive, maintenance, people, photos, run, signals, sim, track
from camop.cli.common import say
from camop.errors import CamopError, explained

app = typer.Typer(
    help="A camera operator in a box: knows the presenter from the guests, and keeps them framed.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (photos, people, track, archive, signals, run, maintenance, sim):
    app.add_typer(group.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("camop", version("camop"))
        raise typer.Exit


@app.callback()
def options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None: ...


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are small, and idle BLAS threads spin
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that recordings are closed properly
    bytes(30 << 20)  # having freed a block this big, glibc reuses frames' memory instead of unmapping it
    try:
        app(prog_name="camop")
    except (CamopError, OSError) as error:
        say(explained(error))
        sys.exit(1)
