"""Who speaks when, in a video."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from camop.core.geometry import Box
from camop.follow.pipeline import Pipeline
from camop.follow.target_selector import Mode, TargetSelector
from camop.media.video import read_video
from camop.people.gallery import Gallery
from camop.people.matcher import Matcher
from camop.signals.face_stream import held_faces
from camop.signals.speech.av_matcher import NOBODY, AvMatcher, Heard
from camop.signals.speech.av_sync import STEP
from camop.signals.speech.soundtrack import Soundtrack
from camop.tracking.scene import Sighting
from camop.vision.engine import FaceEngine

BLOCK, CONTEXT = 12.0, 4.0  # seconds judged at a time, and looked at on either side
AHEAD = 0.5  # seconds by which the sound is read before the pictures
PAUSE, SHORTEST = 0.5, 0.2  # seconds: of silence within a stretch; of a stretch
LEAD, TAIL = 0.1, 0.16  # seconds by which speech outlasts the voice


@dataclass(frozen=True, slots=True)
class Segment:
    track: int
    name: str | None
    box: Box  # in the midst of its first words
    start: float
    end: float
    confidence: float
    sound: bool  # false if it rests on the lips alone


def read_speakers(
    path: str | Path, threads: int = 1, note: Callable[[str], object] = lambda _: None
) -> Iterator[Segment]:
    """The stretches of speech in order, named from the user's gallery."""
    last, engine = None, FaceEngine(threads, note=note).accept_eigenfaces()
    matcher = Matcher.load(Gallery(), engine.recognizer)
    pipeline = Pipeline(engine.detector, None, matcher, TargetSelector(Mode.ANYONE), note)
    for piece in _pieces(Path(path), pipeline, note):
        if last and last.track == piece.track and piece.start - last.end < PAUSE - LEAD - TAIL:
            last = _joined(last, piece)
            continue
        if last and last.end - last.start >= SHORTEST + LEAD + TAIL:
            yield replace(last, end=min(last.end, max(piece.start, last.end - TAIL)))
            piece = replace(piece, start=max(piece.start, last.end - TAIL))
        last = piece
    if last and last.end - last.start >= SHORTEST + LEAD + TAIL:
        yield last


def _pieces(path: Path, pipeline: Pipeline, note: Callable[[str], object]) -> Iterator[Segment]:
    kept = BLOCK + 3 * CONTEXT
    listener, sightings = AvMatcher(kept), deque[tuple[float, Sighting]]()
    sound, done, time = Soundtrack(path, listener.hear), 0.0, 0.0
    for frame, faces in held_faces(read_video(path), pipeline):
        last, time = time, frame.time
        while time >= done + BLOCK + CONTEXT:
            judged = listener.judge(max(done - CONTEXT, 0), done + BLOCK + CONTEXT, sound.present)
            yield from _runs(judged, done, done + BLOCK, sightings, time)
            done = done + BLOCK if done <= last else time - CONTEXT  # a gap in the pictures may be of days
        sound.play_until(time + AHEAD)
        listener.watch(time, faces)
        sightings += ((time, held.face) for held in faces)
        while sightings and sightings[0][0] < time - kept:
            sightings.popleft()
    judged = listener.judge(max(done - CONTEXT, 0), time + STEP / 2, sound.present)
    yield from _runs(judged, done, time + STEP, sightings, time + STEP)
    if not sound.present:
        note(f"{path} has no sound, so this rests on the lips alone, and is less sure.")


def _runs(
    heard: Heard, start: float, end: float, sightings: Iterable[tuple[float, Sighting]], last: float
) -> Iterator[Segment]:
    steps = zip(heard.times.tolist(), heard.tracks.tolist(), heard.agreements.tolist(), strict=True)
    for track, run in groupby((it for it in steps if start <= it[0] + STEP / 2 < end), lambda it: it[1]):
        times, _, agreements = zip(*run, strict=True)
        if track != NOBODY and (seen := [(time, face) for time, face in sightings if face.track == track]):
            middle = (times[0] + times[-1]) / 2
            box = min(seen, key=lambda it: abs(it[0] - middle))[1].box
            name = next((face.name for _, face in reversed(seen) if face.name), None)
            sureness = min(max(0.5 + sum(agreements) / len(times), 0), 1) * (1 if heard.sound else 0.5)
            span = max(times[0] - LEAD, 0), min(times[-1] + TAIL, last)
            yield Segment(track, name, box, *span, sureness, heard.sound)


def _joined(first: Segment, second: Segment) -> Segment:
    share = (second.end - first.end) / (second.end - first.start)
    confidence = first.confidence + share * (second.confidence - first.confidence)
    return replace(first, name=first.name or second.name, end=second.end, confidence=confidence)
