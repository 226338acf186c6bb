"""Commands that run the appliance, or work through it when it is running."""

import os
import signal
import sys
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from camop.cli.common import (
    Camera,
    Follow,
    Json,
    Listen,
    ModeName,
    Port,
    StyleName,
    Threads,
    limit_opencv,
    report,
    rounded,
    say,
)
from camop.cli.track import scene_record
from camop.errors import CamopError

if TYPE_CHECKING:
    from camop.archive.whom import Wanted
    from camop.service.loop import Appliance
    from camop.service.remote.server import Remotes
    from camop.settings import Console

app = typer.Typer()


class ControllerName(StrEnum):
    camop = "camop"
    paper = "paper"


def console_at(listen: str | None) -> "Console | None":
    from urllib.parse import urlsplit

    from camop.settings import Console

    try:
        place = urlsplit(f"//{listen}")
        given = {"listen": place.hostname} | ({} if place.port is None else {"port": place.port})
        return Console.model_validate(given) if listen else None
    except ValueError as error:
        raise typer.BadParameter("give an address, such as 127.0.0.1:8420.", param_hint="--listen") from error


def open_console(appliance: "Appliance", where: "Console | None", secret_home: Path) -> "Remotes":
    from camop.service.controls import Controls
    from camop.service.remote.secret import link_to, secret_of
    from camop.service.remote.server import Remotes

    sys.setswitchinterval(0.001)  # so that no other thread keeps the frame loop waiting for long
    remotes = Remotes(Controls(appliance), where or appliance.settings.console, secret_home)
    logged = "JOURNAL_STREAM" in os.environ and "NOTIFY_SOCKET" in os.environ  # others can read the journal
    say(f"Console: {link_to(remotes.host, remotes.port, None if logged else secret_of(secret_home))}")
    return remotes


def interrupt_between_frames(appliance: "Appliance") -> None:
    """Raised just anywhere, an interrupt could be swallowed or strand a lock. A second is not deferred."""

    def interrupt(number: int, _: object) -> None:
        appliance.interrupted = True
        signal.signal(number, signal.default_int_handler)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)


@app.command()
def run(
    camera: Camera = None,
    port: Port = None,
    follow: Follow = None,
    mode: ModeName | None = None,
    style: StyleName | None = None,
    controller: ControllerName | None = None,
    preset: Annotated[str | None, typer.Option("--home", metavar="PRESET", help="Where to wait.")] = None,
    record: Annotated[bool, typer.Option("--record", help="Start recording at once.")] = False,
    listen: Listen = None,
    unattended: Annotated[
        bool,
        typer.Option("--unattended", help="Wait for whatever is wrong at the start, as the service does."),
    ] = False,
    threads: Threads = 1,
    as_json: Json = False,
) -> None:
    """Follow the presenter, and serve the console.

    It runs until stopped. Options override settings.toml.
    """
    import camop.service.remote.server  # noqa: F401  now, so that a recording's first frames do not wait for it
    from camop.core.paths import home
    from camop.core.storage import sweep
    from camop.service.deploy.reexec import outdated, restart
    from camop.service.loop import Appliance
    from camop.service.remote.client import sole_runner
    from camop.service.remote.secret import link_to

    choices = {"mode": mode, "style": style, "controller": controller}
    overrides: dict[str, object] = {key: choice and choice.value for key, choice in choices.items()}
    names, visitors = _wanted(follow or [], threads)
    overrides |= {"camera": camera, "port": port, "follow": names or None, "home": preset}
    where, start, replaced = console_at(listen), None, False
    limit_opencv(threads)
    with suppress(KeyboardInterrupt), ExitStack() as stack:  # being stopped is how it is meant to end
        publish = stack.enter_context(sole_runner(home()))
        sweep(home())
        appliance = stack.enter_context(
            closing(Appliance(home(), overrides, threads, say, visitors=visitors))
        )
        if not (unattended or "NOTIFY_SOCKET" in os.environ):
            appliance.wait_ready()
        interrupt_between_frames(appliance)
        if record:
            appliance.output_manager.recorder.record(True)
        remotes = stack.enter_context(closing(open_console(appliance, where, home())))
        publish(link_to(remotes.host, remotes.port, None))
        for turn, shot in enumerate(appliance.shots()):
            if shot and as_json:
                start = shot.scene.time if start is None else start
                head = {"pose": rounded(shot.view.pose, 2), "status": appliance.status.name.lower()}
                latency = round(shot.decided - shot.scene.time, 4)
                report(True, scene_record(shot.scene, start) | head | {"latency": latency}, "")
                sys.stdout.flush()
            if turn % 10 == 0 and (replaced := outdated()):
                break
    if replaced:
        say("Another program has been deployed. Restarting.")
        restart()


def _wanted(follow: list[str], threads: int) -> "Wanted":
    """Plain names are left to the appliance, which can wait for them to be enrolled."""
    from camop.archive.whom import Wanted, is_unenrolled, resolve
    from camop.people.gallery import Gallery
    from camop.vision.engine import FaceEngine

    if not any(map(is_unenrolled, follow)):
        return Wanted(follow, {})
    return resolve(follow, Gallery(), FaceEngine(threads).accept_eigenfaces())


@app.command()
def calibrate(camera: Camera = None, port: Port = None, as_json: Json = False) -> None:
    """Measure the head's wiring, lens, backlash and latency."""
    from camop.core.paths import home
    from camop.follow.status import Status
    from camop.service.remote.client import Service

    if service := Service.find(home()):
        if camera or port:
            raise CamopError("camop is running, and calibrates with its own camera and board. Name neither.")
        say(Status.CALIBRATING)
        found = service.call("calibrate", {})
    else:
        from camop.service.loop import Appliance

        with closing(
            Appliance(home(), {"camera": camera, "port": port, "follow": []}, tell=say)
        ) as appliance:
            found = asdict(appliance.calibrate_alone())
    report(as_json, found, "\n".join(f"{key}: {value}" for key, value in found.items()))


@app.command()
def link(
    reset: Annotated[
        bool, typer.Option("--reset", help="Change the secret, which logs everyone out.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Print the console's secret link, and its QR code."""
    from urllib.parse import urlsplit

    import segno

    from camop.core.paths import home
    from camop.service.remote.client import Service
    from camop.service.remote.secret import link_to, mdns_name, secret_of
    from camop.settings import FILE, Console, load_settings

    where = Console()
    with suppress(CamopError):  # the console is most wanted when the settings are wrong
        where = load_settings(home() / FILE).console
    service = Service.find(home())
    port = (service and urlsplit(service.address).port) or where.port
    host = mdns_name() if where.listen in ("0.0.0.0", "::") else where.listen
    url = link_to(host, port, secret_of(home(), reset))
    if not as_json:
        segno.make_qr(url).terminal(sys.stderr, compact=True)
    report(as_json, {"link": url, "running": service is not None}, url)
