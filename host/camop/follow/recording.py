"""Following through a recording, with a word whenever the user would wonder what happened."""

from collections.abc import Callable, Iterable, Iterator

from camop.core.optics import View
from camop.errors import CamopError
from camop.follow.commentary import Commentary
from camop.follow.pipeline import Pipeline
from camop.media.frame import Frame
from camop.tracking.scene import Scene


def follow_recording(
    pipeline: Pipeline, frames: Iterable[Frame], note: Callable[[str], object]
) -> Iterator[tuple[Frame, Scene]]:
    commentary, end = Commentary(pipeline.selector, note), 0.0
    for frame in frames:
        scene, end = pipeline.see(frame, frame.time, View.fixed(frame.image)), frame.time
        commentary.watch(scene)
        yield frame, scene
    if (spot := pipeline.spot) and end < spot.time:
        raise CamopError(f"The pick {spot} is after the last picture, at {end:.2f} s. Give an earlier time.")
    if spot:
        raise spot.nobody()
    commentary.conclude()
