"""Enrol whoever is picked in a photo or a video, whoever else is there."""

from collections.abc import Callable
from itertools import takewhile
from math import inf
from pathlib import Path

from camop.errors import CamopError
from camop.follow.picking import Spot
from camop.follow.pipeline import Pipeline
from camop.follow.recording import follow_recording
from camop.follow.target_selector import Mode, TargetSelector
from camop.media.inputs import pictures_of
from camop.people.enrolment import EVERY, MOST_PICTURES, Enrolment, Outcome
from camop.people.gallery import Gallery, tidy_name
from camop.people.matcher import Matcher
from camop.vision.engine import FaceEngine


def enrol_picked(
    gallery: Gallery, name: str, file: Path, spot: Spot, engine: FaceEngine, note: Callable[[str], object]
) -> Outcome:
    """Their faces from the pick onward, for as long as they are followed."""
    tidy_name(name)
    enrolment, taken_at = Enrolment(engine, note), -inf
    nobody = Matcher(engine.recognizer, {})
    pipeline = Pipeline(engine.detector, engine.bodies, nobody, TargetSelector(Mode.ANYONE), note)
    pipeline.spot = spot
    frames = takewhile(lambda frame: frame.time < spot.time + EVERY * MOST_PICTURES, pictures_of(file, 0))
    for frame, scene in follow_recording(pipeline, frames, note):
        target = scene.target
        due = target and target.seen and target.clear and frame.time - taken_at >= EVERY / 2
        if target and due:
            taken_at = frame.time
            enrolment.take_at(frame.image, target.box, file)
    if not enrolment.candidates:
        cure = "Use a picture or a video in which they face the camera."
        raise CamopError(f"{file}: the person picked at {spot} never shows a clear face. {cure}")
    return enrolment.store(gallery, name)
