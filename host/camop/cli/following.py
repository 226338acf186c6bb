"""Commands that follow someone: in a video, or with a camera and a head."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from camop.cli.common import Json, StyleName, Threads, counted, limit_opencv, report, rounded, say
from camop.errors import CamopError

if TYPE_CHECKING:
    from camop.board.link import Link
    from camop.follow.mount import Calibration
    from camop.media.frame import Frame
    from camop.settings import Settings
    from camop.tracking.scene import Scene

app = typer.Typer()


class ModeName(StrEnum):
    presenter = "presenter"
    anyone = "anyone"
    group = "group"


class ControllerName(StrEnum):
    camop = "camop"
    paper = "paper"


Follow = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Whom to follow. Repeat it, by priority.")
]
Draw = Annotated[Path | None, typer.Option(metavar="OUT.mp4", help="Write a video with boxes and names.")]
Record = Annotated[
    Path | None, typer.Option(metavar="OUT.mp4", help="Write a clean, digitally framed video.")
]
Camera = Annotated[
    str | None, typer.Option(metavar="SOURCE", help="A camera's number or device, a URL, a file.")
]
Port = Annotated[
    str | None, typer.Option("--port", metavar="PORT", help="The board's port; `none`: a fixed camera.")
]


def _scene_record(scene: "Scene", start: float = 0.0) -> dict[str, object]:
    faces = [{"track": f.track, "box": rounded(f.box), "name": f.name, "seen": f.seen} for f in scene.faces]
    return {"t": round(scene.time - start, 4), "faces": faces, "target": scene.target and scene.target.track}


@app.command()
def track(
    video: str,
    follow: Follow = None,
    mode: Annotated[
        ModeName | None, typer.Option(help="[default: presenter with --follow, or else anyone]")
    ] = None,
    draw: Draw = None,
    record: Record = None,
    style: StyleName = StyleName.normal,
    threads: Threads = 1,
    as_json: Json = False,
) -> None:
    """Follow the faces through a video, or a folder of numbered pictures."""
    from camop.follow.director import Mode
    from camop.follow.outputs import outputs
    from camop.follow.pipeline import Pipeline
    from camop.media.video import read_video
    from camop.optics import Lens, View

    limit_opencv(threads)
    pipeline = Pipeline.load(Mode(mode or ("presenter" if follow else "anyone")), follow or (), (), threads)
    frames = followed = 0
    tracks: dict[int, tuple[float, float, str | None]] = {}
    with outputs(draw, record, style, source=Path(video)) as write:
        for frame in read_video(video, threads=threads):
            scene = pipeline.see(frame, frame.time, View(Lens(frame.image.shape[1], frame.image.shape[0])))
            write(frame.image, scene, None, ())
            if as_json:
                report(True, _scene_record(scene), "")
                continue
            frames, followed = frames + 1, followed + (scene.target is not None)
            for face in scene.faces:
                tracks[face.track] = (tracks.get(face.track, (scene.time,))[0], scene.time, face.name)
    if not as_json:
        for number, (start, end, name) in tracks.items():
            print(f"track {number}: {start:.1f} to {end:.1f} s, {name or 'a stranger'}")
        print(f"{counted(frames, 'frame')}, {followed} with a target.")


def _connect(stack: ExitStack, port: str | None) -> "Link | None":
    import time

    from camop.board.link import Link
    from camop.board.port import find_port

    if port == "none" or not (port := port or find_port()):
        return None
    link = stack.enter_context(closing(Link(port, time.monotonic)))
    link.connect(link.wait)
    stack.enter_context(link.serviced())
    return link


def _watch(stack: ExitStack, settings: "Settings") -> "Iterator[Frame]":
    from camop.media.camera import newest, open_camera

    frames = stack.enter_context(newest(open_camera(settings.camera)))
    return (replace(f, image=f.image[::-1, ::-1].copy()) for f in frames) if settings.upside_down else frames


def _measure(frames: "Iterator[Frame]", link: "Link") -> "Calibration":
    import time

    from camop.follow.calibrate import calibrate
    from camop.settings import save_calibration

    say("Calibrating: the head wiggles for about nine seconds.")
    calibration = calibrate(frames, link, time.monotonic)
    save_calibration(calibration)
    return calibration


@app.command()
def calibrate(camera: Camera = None, port: Port = None, as_json: Json = False) -> None:
    """Measure the head's wiring, lens, backlash and latency."""
    from camop.settings import load_settings

    settings = load_settings(camera=camera, port=port)
    with ExitStack() as stack:
        if not (link := _connect(stack, settings.port)):
            raise CamopError("No board found. Plug it in, or name its port with --port.")
        found = asdict(_measure(_watch(stack, settings), link))
    report(as_json, found, "\n".join(f"{key}: {value}" for key, value in found.items()))


@app.command()
def run(
    camera: Camera = None,
    port: Port = None,
    follow: Follow = None,
    mode: ModeName | None = None,
    style: StyleName | None = None,
    controller: ControllerName | None = None,
    home: Annotated[
        str | None, typer.Option(metavar="PRESET", help="Where to wait for the presenter.")
    ] = None,
    draw: Draw = None,
    record: Record = None,
    threads: Threads = 1,
    as_json: Json = False,
) -> None:
    """Follow the presenter, until stopped. Options override settings.toml."""
    import time

    from camop.follow.controllers import CONTROLLERS
    from camop.follow.mount import Calibration, Mount
    from camop.follow.operator import operate
    from camop.follow.outputs import outputs
    from camop.follow.pipeline import Pipeline
    from camop.follow.status import Reporter
    from camop.settings import load_calibration, load_settings

    choices = {"mode": mode, "style": style, "controller": controller}
    named = {key: choice and choice.value for key, choice in choices.items()}
    settings = load_settings(camera=camera, port=port, follow=follow or None, home=home, **named)
    limit_opencv(threads)
    with suppress(KeyboardInterrupt), ExitStack() as stack:  # being stopped is how it is meant to end
        link = _connect(stack, settings.port)
        pipeline = Pipeline.load(
            settings.mode, settings.follow, [area.zone for area in settings.ignore], threads
        )
        frames, calibration, source = _watch(stack, settings), load_calibration(), Path(settings.camera)
        moves = link is not None and not (source.is_file() or source.is_dir())  # a recording cannot turn
        if link and moves and not calibration:
            calibration = _measure(frames, link)
        mount = Mount(link, calibration or Calibration(), settings.limits.zone, settings.home_pose)
        reporter = Reporter(pipeline.director, mount.reach if moves else None)
        steering = CONTROLLERS[settings.controller](mount, settings.style)
        write = stack.enter_context(outputs(draw, record, settings.style, source))
        start = told = None
        for shot in operate(frames, pipeline.see, steering, mount, time.monotonic):
            if start is None:
                start = shot.scene.time
                say(
                    f"Steering the board on {link.name}."
                    if link
                    else "No board: framing by digital crop alone."
                )
            write(shot.frame.image, shot.scene, shot.view, pipeline.director.ignored)
            if (status := reporter.status(shot)) is not told:
                say(told := status)
            if as_json:
                head = {"pose": rounded(shot.view.pose, 2), "status": status.name.lower()}
                report(True, _scene_record(shot.scene, start) | head, "")
                sys.stdout.flush()
