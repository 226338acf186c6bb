"""Whom to follow, given as a search takes it: by name, by photo, or as a group of the index."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from camop.archive.crops import from_jpeg
from camop.archive.database import open_index
from camop.archive.groups import best_faces, group_called
from camop.core.geometry import Image
from camop.errors import CamopError
from camop.follow.picking import Spot
from camop.follow.pipeline import Pipeline
from camop.follow.target_selector import Mode, TargetSelector
from camop.people.enrolment import MOST_KEPT
from camop.people.gallery import LONGEST_NAME, Gallery
from camop.people.matcher import Matcher
from camop.vision.engine import FaceEngine


class Wanted(NamedTuple):
    names: list[str]
    visitors: dict[str, list[Image]]  # the aligned faces of those who are not enrolled; they are never stored


def resolve(people: Sequence[str], gallery: Gallery, engine: FaceEngine) -> Wanted:
    """Someone who turns out to be enrolled goes by their name, or one face would have two."""
    wanted = Wanted([], {})
    for who in people:
        if not (name := gallery.spelling(who) if len(who) <= LONGEST_NAME else None):
            crops, matcher = _faces_of(who, engine), Matcher.load(gallery, engine.recognizer)
            embeddings = np.array([engine.recognizer.embed(crop).embedding for crop in crops])
            scores = np.median(matcher.scores_of(embeddings), axis=0)
            if scores.max(initial=-1) >= matcher.known:
                name = matcher.names[scores.argmax()]
            else:
                name, wanted.visitors[who] = who, crops
        wanted.names.append(name)
    return wanted


def is_unenrolled(who: str) -> bool:
    """Whether it may be a photo or a group."""
    with open_index() as db:
        return os.path.isfile(who) or bool(group_called(db, who))  # noqa: PTH113


def load_pipeline(
    mode: Mode | None, follow: Sequence[str], spot: Spot | None, threads: int, note: Callable[[str], object]
) -> Pipeline:
    """With the user's gallery. If nobody is named, everyone in it is a presenter, earliest first."""
    if spot and follow:
        raise CamopError("There is both someone to follow and a pick. Give one or the other.")
    gallery, engine = Gallery(), FaceEngine(threads, note=note).accept_eigenfaces()
    wanted = resolve(follow, gallery, engine)
    matcher = Matcher.load(gallery, engine.recognizer).joined_by(wanted.visitors)
    mode = mode or (Mode.PRESENTER if follow else Mode.ANYONE)
    selector = TargetSelector(mode, wanted.names or matcher.names)
    pipeline = Pipeline(engine.detector, engine.bodies, matcher, selector, note)
    pipeline.spot = spot
    return pipeline


def _faces_of(who: str, engine: FaceEngine) -> list[Image]:
    if os.path.isfile(who):  # noqa: PTH113  Path raises if it is too long
        if not engine.recognizer.usable(face := engine.subject(who)):
            raise CamopError(f"{who}: the face is too poor to follow by. Use a larger or sharper picture.")
        return [face.crop]
    with open_index() as db:
        number = group_called(db, who)
        if crops := number and [from_jpeg(jpeg) for jpeg in best_faces(db, number, MOST_KEPT)]:
            return crops
    cure = "See `camop people` and `camop groups`, or use `camop enroll`."
    raise CamopError(f"Nobody called {who!r} is enrolled, and that is no photo and no group. {cure}")
