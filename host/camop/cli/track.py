"""Following someone through a video."""

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Annotated

import typer

from camop.cli.common import (
    Follow,
    Json,
    ModeName,
    Pick,
    StyleName,
    counted,
    limit_opencv,
    report,
    rounded,
    say,
    spot_of,
)
from camop.cli.photos import Describe

if TYPE_CHECKING:
    from camop.tracking.scene import Scene
    from camop.vision.attributes import Description

app = typer.Typer()

Draw = Annotated[Path | None, typer.Option(metavar="OUT.mp4", help="Write a video with boxes and names.")]
Record = Annotated[
    Path | None, typer.Option(metavar="OUT.mp4", help="Write a clean, digitally framed video.")
]


def scene_record(
    scene: "Scene", start: float = 0.0, looks: Mapping[int, "Description"] = MappingProxyType({})
) -> dict[str, object]:
    faces = [
        {"track": f.track, "box": rounded(f.box), "name": f.name, "seen": f.seen}
        | (looks[f.track].record if f.track in looks else {})
        for f in scene.faces
    ]
    people = [
        {"track": it.track, "body": rounded(it.body), "head": rounded(it.head), "name": it.name}
        for it in scene.people
    ]
    target = scene.target and scene.target.track
    return {"t": round(scene.time - start, 4), "faces": faces, "people": people, "target": target}


@app.command()
def track(
    video: str,
    follow: Follow = None,
    pick: Pick = None,
    mode: Annotated[
        ModeName | None, typer.Option(help="[default: presenter with --follow, or else anyone]")
    ] = None,
    draw: Draw = None,
    record: Record = None,
    style: StyleName = StyleName.normal,
    describe: Describe = False,
    threads: Annotated[
        int | None,
        typer.Option(min=1, max=64, metavar="N", help="[default: 1 for the networks, and all for decoding]"),
    ] = None,
    as_json: Json = False,
) -> None:
    """Follow a person through a video or numbered pictures."""
    from camop.archive.whom import load_pipeline
    from camop.follow.recording import follow_recording
    from camop.follow.target_selector import Mode
    from camop.follow.video_export import outputs
    from camop.media.video import read_video
    from camop.tracking.attributes import DescribedTracks
    from camop.vision.engine import FaceEngine

    decoders, threads = threads or 0, threads or 1
    limit_opencv(threads)
    pipeline = load_pipeline(Mode(mode) if mode else None, follow or (), spot_of(pick), threads, say)
    described = DescribedTracks(FaceEngine(threads).describer, pipeline.detector) if describe else None
    floor = None
    if mode is ModeName.speaker:
        from camop.signals.speech.active_speaker import ActiveSpeaker

        floor = ActiveSpeaker(Path(video))
    frames = followed = 0
    tracks: dict[int, tuple[float, float, str]] = {}
    with outputs(draw, record, style, source=Path(video)) as write:
        for frame, scene in follow_recording(pipeline, read_video(video, threads=decoders), say):
            if floor:
                pipeline.selector.floor = floor.watch(frame.image, scene)
            write(frame.image, scene, None, ())
            looks = described.update(frame.image, scene.time, scene.faces) if described else {}
            if as_json:
                report(True, scene_record(scene, looks=looks), "")
                continue
            frames, followed = frames + 1, followed + (scene.target is not None)
            for face in scene.people:
                who = (face.name or "a stranger") + (f", {looks[face.track]}" if face.track in looks else "")
                tracks[face.track] = (tracks.get(face.track, (scene.time,))[0], scene.time, who)
    if not as_json:
        for number, (start, end, who) in tracks.items():
            print(f"track {number}: {start:.1f} to {end:.1f} s, {who}")
        print(f"{counted(frames, 'frame')}, {followed} with a target.")
