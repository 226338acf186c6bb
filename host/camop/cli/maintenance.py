"""Commands that set the box up and keep it well."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from camop.cli.common import Camera, Json, Port, report, say
from camop.errors import CamopError, explained

app = typer.Typer()
LOAN = 180  # seconds for which the service lets go of the board, if `flash` dies without giving it back


@app.command()
def doctor(camera: Camera = None, port: Port = None, as_json: Json = False) -> None:
    """Check every part, and say how to mend what is wrong. Nothing moves."""
    from camop.core.paths import home
    from camop.service.doctor import Doctor
    from camop.service.remote.client import Service

    service = None if camera or port else Service.find(home())
    state, failed = service.call("state") if service else None, False
    for found in Doctor(home(), {"camera": camera, "port": port}, state).findings():
        mark = {True: "ok", False: "FAIL", None: "-"}[found.ok]
        report(as_json, found._asdict(), f"{mark:5}{found.check:13}{found.detail}")
        failed = failed or found.ok is False
    raise typer.Exit(failed)


@app.command()
def flash(
    port: Port = None,
    uf2: Annotated[
        Path | None, typer.Option(metavar="FILE", help="MicroPython for a new board, instead of fetching it.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Put the firmware, and the [board] settings, on the Pico."""
    from camop.core.paths import home
    from camop.ptz.pico.firmware import board_settings
    from camop.ptz.pico.flash import flash
    from camop.service.remote.client import Service
    from camop.settings import FILE, load_settings

    settings = load_settings(home() / FILE)
    with ExitStack() as stack:
        port = port or settings.port
        if port == "none" or (port or "").startswith("visca:"):
            raise CamopError(f"The port is `{port}`, which is no board. Name the board's with --port.")
        if service := Service.find(home()):
            service.call("board/lend", {"seconds": LOAN})
            stack.callback(service.call, "board/lend", {"seconds": 0})
        info = flash(port, board_settings(settings.board), uf2, say)
    text = f"The board runs build {info.build}, for {info.motors} motors."
    report(as_json, {"build": info.build, "motors": info.motors}, text)


@app.command()
def join(
    folders: Annotated[list[Path], typer.Argument(metavar="FOLDER...", exists=True, file_okay=False)],
    as_json: Json = False,
) -> None:
    """Join a recording's folder of parts into one MP4."""
    from camop.service.output import recordings

    failed = False
    for folder in map(Path.resolve, folders):
        try:
            if not recordings.size_of(folder):
                raise CamopError(f"{folder} holds no parts. Name a recording's own folder.")
            joined = recordings.join(folder)
            report(as_json, {"file": str(joined)}, str(joined))
        except (CamopError, OSError) as error:
            say(explained(error))
            failed = True
    raise typer.Exit(failed)


@app.command(hidden=True)
def receive() -> None:
    """The box's end of tools/deploy.py."""
    import json
    import os
    import signal

    from camop.core.paths import home
    from camop.service.deploy.receive import Receiver

    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # a broken release is rolled back even if ssh has gone
    os.umask(0o022)  # the service must be able to read a release
    Receiver(home(), sys.stdin.buffer, lambda message: print(json.dumps(message), flush=True)).serve()


@app.command(hidden=True)
def self_test() -> None:
    """Whether this release can run here, with the settings that there are."""
    import camop.service.remote.mqtt
    import camop.service.remote.server  # noqa: F401  and with it nearly everything else
    from camop.core.paths import home
    from camop.settings import FILE, load_settings
    from camop.vision.selftest import self_test

    load_settings(home() / FILE)
    say(self_test())
