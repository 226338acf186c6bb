"""The faces of a video, held still in every frame."""

from collections.abc import Iterable, Iterator
from math import inf

from camop.core.optics import View
from camop.follow.pipeline import Pipeline
from camop.media.frame import Frame
from camop.signals.stabilizer import Held, Stabilizer

LOOK_EVERY = 0.19  # seconds; in between, registration carries each face along for much less


def held_faces(frames: Iterable[Frame], pipeline: Pipeline) -> Iterator[tuple[Frame, list[Held]]]:
    """Each frame, with its faces. One that is no later than the last is left out."""
    steadier, looked, last = Stabilizer(), -inf, -inf
    for frame in frames:
        image, time = frame.image, frame.time
        if time <= last:
            continue
        last, due = time, time - looked >= LOOK_EVERY
        faces = pipeline.see(frame, time, View.fixed(image)).faces if due else ()
        looked = time if due else looked
        yield frame, steadier.hold(image, time, faces)
