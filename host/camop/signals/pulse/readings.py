"""Pulse readings from a video, a camera or a table of colours."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from camop.errors import CamopError
from camop.follow.pipeline import Pipeline
from camop.follow.target_selector import Mode, TargetSelector
from camop.media.flow import too_dark
from camop.media.frame import Frame
from camop.media.video import read_video
from camop.people.matcher import Matcher
from camop.signals.face_stream import held_faces
from camop.signals.pulse.methods import Method
from camop.signals.pulse.rate_tracker import HINDSIGHT, LONGEST, SHORTEST, WINDOW, RateTracker, Reading
from camop.signals.pulse.skin import Skin
from camop.signals.pulse.trace import is_trace, read_trace
from camop.signals.pulse.window import Refusal
from camop.signals.stabilizer import Held
from camop.vision.engine import FaceEngine

GONE = 3.0  # seconds
GLIMPSE = 2.0  # seconds; a face seen for less is not worth a refusal


class RateTrackers:
    """A gauge for each face."""

    def __init__(self, window: float = WINDOW, method: Method = Method.AUTO, hindsight: int = 0) -> None:
        self._settings = window, method, hindsight
        self._rate_trackers: dict[int, tuple[Skin, RateTracker]] = {}
        self._seen: dict[int, float] = {}

    def add(self, time: float, faces: Sequence[Held], key: bool) -> list[Reading]:
        readings = []
        for held in faces:
            if (track := held.face.track) not in self._rate_trackers:
                self._rate_trackers[track] = Skin(), RateTracker(track, *self._settings)
            self._seen[track], (skin, rate_tracker) = time, self._rate_trackers[track]
            readings += rate_tracker.add(skin.sample(held, key))
        for track in [track for track, seen in self._seen.items() if time - seen > GONE]:
            del self._seen[track]
            readings += self._rate_trackers.pop(track)[1].finish()
        return readings

    def finish(self) -> list[Reading]:
        return [
            reading for _, rate_tracker in self._rate_trackers.values() for reading in rate_tracker.finish()
        ]


def read_pulse(
    path: str | Path,
    window: float = WINDOW,
    method: Method = Method.AUTO,
    threads: int = 1,
    note: Callable[[str], object] = lambda _: None,
) -> Iterator[Reading]:
    """A reading a second for each face of a video, or for a table of colours."""
    if not SHORTEST <= window <= LONGEST:
        raise CamopError(f"A window of {window} s cannot be used. Give {SHORTEST:.0f} to {LONGEST:.0f} s.")
    if is_trace(Path(path)):
        rate_tracker = RateTracker(1, window, method)
        for row in read_trace(Path(path)):
            yield from rate_tracker.add(row)
        yield from rate_tracker.finish()
    else:
        yield from pulse_in(read_video(path), RateTrackers(window, method, HINDSIGHT), threads, note)


def pulse_in(
    frames: Iterable[Frame], rate_trackers: RateTrackers, threads: int, note: Callable[[str], object]
) -> Iterator[Reading]:
    """There is always at least one reading, if only to say why there are no more."""
    photos = FaceEngine(threads, note=note).accept_eigenfaces()
    pipeline = Pipeline(
        photos.detector, None, Matcher(photos.recognizer, {}), TargetSelector(Mode.ANYONE), note
    )
    excuse = Reading(None, 0.0, 0.0, reason=Refusal.NO_FACE)
    glimpsed, said = None, False
    for step in chain(held_faces(frames, pipeline), [None]):
        if step:
            frame, faces = step
            dark = not faces and too_dark(frame.image)
            excuse = Reading(None, 0.0, frame.time, reason=Refusal.DARK if dark else Refusal.NO_FACE)
        for reading in rate_trackers.add(frame.time, faces, frame.key) if step else rate_trackers.finish():
            if reading.end - reading.start < GLIMPSE:
                glimpsed = glimpsed or reading
            else:
                said = True
                yield reading
    if not said:
        yield glimpsed if glimpsed and excuse.reason is Refusal.NO_FACE else excuse
