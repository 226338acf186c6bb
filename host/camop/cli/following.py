"""Following someone through a video."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from camop.cli.common import (
    Follow,
    Json,
    ModeName,
    StyleName,
    Threads,
    counted,
    limit_opencv,
    report,
    rounded,
    say,
)

if TYPE_CHECKING:
    from camop.tracking.scene import Scene

app = typer.Typer()

Draw = Annotated[Path | None, typer.Option(metavar="OUT.mp4", help="Write a video with boxes and names.")]
Record = Annotated[
    Path | None, typer.Option(metavar="OUT.mp4", help="Write a clean, digitally framed video.")
]


def scene_record(scene: "Scene", start: float = 0.0) -> dict[str, object]:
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
    pipeline = Pipeline.load(Mode(mode or ("presenter" if follow else "anyone")), follow or (), threads, say)
    frames = followed = 0
    tracks: dict[int, tuple[float, float, str | None]] = {}
    with outputs(draw, record, style, source=Path(video)) as write:
        for frame in read_video(video, threads=threads):
            scene = pipeline.see(frame, frame.time, View(Lens(frame.image.shape[1], frame.image.shape[0])))
            write(frame.image, scene, None, ())
            if as_json:
                report(True, scene_record(scene), "")
                continue
            frames, followed = frames + 1, followed + (scene.target is not None)
            for face in scene.faces:
                tracks[face.track] = (tracks.get(face.track, (scene.time,))[0], scene.time, face.name)
    if not as_json:
        for number, (start, end, name) in tracks.items():
            print(f"track {number}: {start:.1f} to {end:.1f} s, {name or 'a stranger'}")
        print(f"{counted(frames, 'frame')}, {followed} with a target.")
