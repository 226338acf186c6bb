"""camop as a library. What is named here is kept stable; see docs/library.md."""

import logging
from collections.abc import Iterator
from functools import cached_property
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from camop.core.geometry import Array, Box, Image
from camop.core.paths import home
from camop.core.storage import mark_of
from camop.errors import CamopError
from camop.follow.picking import Spot
from camop.media.stills import read_image
from camop.people.enrolment import enrol
from camop.people.gallery import Gallery
from camop.people.matcher import Matcher
from camop.people.thresholds import USUAL_RATE
from camop.people.verification import Verification, verify_claim, verify_pair
from camop.tracking.scene import Scene, Sighting
from camop.vision.attributes import Description
from camop.vision.engine import FaceEngine
from camop.vision.face import Face
from camop.vision.recognizer import AlignedFace

if TYPE_CHECKING:
    from camop.archive.types import Outcome
    from camop.signals.pulse.rate_tracker import Reading
    from camop.signals.speech.segments import Segment

__all__ = [
    "Appearance",
    "Box",
    "Camop",
    "CamopError",
    "Description",
    "Face",
    "Named",
    "Scene",
    "Sighting",
    "Verification",
]

File = str | PathLike[str]
Picture = File | Image  # an array is height x width x 3, RGB, uint8
Pick = tuple[float, float] | tuple[float, float, float]  # a pixel of the body, and seconds into the video
_note = logging.getLogger("camop").warning


class Named(NamedTuple):
    face: Face
    name: str | None
    score: float
    clear: bool  # if not, there is no telling who it is


class Appearance(NamedTuple):
    file: Path
    start: float
    end: float
    score: float


class Camop:
    """Make one and keep it: it holds the networks. It shares the gallery and the index with the commands."""

    def __init__(self, threads: int = 1, false_accepts: float = USUAL_RATE) -> None:
        self._threads, self._rate = threads, false_accepts
        self._loaded: tuple[object, Matcher] | None = None

    def detect(self, picture: Picture) -> list[Face]:
        """Every face, best first."""
        return self._photos.faces_in(_pixels(picture))

    def embed(self, picture: Picture, face: Face | None = None) -> Array:
        """512 numbers of length 1, for that face or else the picture's main one."""
        return self._portrait(picture, face).embedding

    def describe(self, picture: Picture, face: Face | None = None) -> Description:
        """Guesses at age, gender and smile, for that face or else the picture's main one."""
        describer = self._photos.describer
        return describer(self._portrait(picture, face))

    def enroll(self, name: str, *paths: File, pick: Pick | None = None) -> int:
        """Learn a person from photos, folders or videos. Returns how many faces were added."""
        notes: list[str] = []
        if pick is None:
            outcome = enrol(Gallery(), name, map(Path, paths), self._photos, notes.append)
        elif len(paths) == 1:
            from camop.follow.picked_faces import enrol_picked

            outcome = enrol_picked(Gallery(), name, Path(paths[0]), Spot(*pick), self._photos, notes.append)
        else:
            raise TypeError("Give one photo or video to pick in.")
        if not outcome.faces:
            raise CamopError(notes[0] if notes else "Give at least one photo, folder or video.")
        for note in notes:
            _note(note)
        return outcome.added

    def people(self) -> list[str]:
        return list(Gallery().people())

    def forget(self, name: str) -> list[Path]:
        """Erase a person. Returns the recordings that may show them, which are left alone."""
        from camop.service.forget import forget_person

        self._loaded = None
        return forget_person(name, home()).recordings

    def verify(
        self, picture: Picture, other: Picture | None = None, *, name: str | None = None
    ) -> Verification:
        """Whether the main face is that of the other picture, or of an enrolled person."""
        if name is not None and other is None:
            return verify_claim(self._photos.recognizer, self._portrait(picture), Gallery(), name, self._rate)
        if other is not None and name is None:
            return verify_pair(
                self._photos.recognizer, self._portrait(picture), self._portrait(other), self._rate
            )
        raise TypeError("Give another picture or a name, and not both.")

    def identify(self, picture: Picture) -> list[Named]:
        """Every face, with a name if it is of someone enrolled."""
        image, matcher = _pixels(picture), self._matcher()
        return [Named(face, *matcher.match(image, face)) for face in self._photos.faces_in(image)]

    def track(self, video: File, follow: File | None = None, pick: Pick | None = None) -> Iterator[Scene]:
        """A scene for each frame. With nobody named or picked, it keeps to one person while they stay."""
        from camop.archive.whom import load_pipeline
        from camop.follow.recording import follow_recording
        from camop.media.video import read_video

        wanted = [fspath(follow)] if follow else []
        pipeline = load_pipeline(None, wanted, None if pick is None else Spot(*pick), self._threads, _note)
        return (scene for _, scene in follow_recording(pipeline, read_video(fspath(video)), _note))

    def index(self, *paths: File) -> list["Outcome"]:
        """Index videos, photos and folders. A file that fails has a `fault`, and the rest go on."""
        from camop.archive.indexing import index

        return list(index([fspath(path) for path in paths], threads=self._threads, note=_note))

    def find(self, *people: File) -> list[Appearance]:
        """When all these people, given by name or by photo, are on screen. Best first."""
        from camop.archive.query import finder

        with finder(note=_note) as search:
            return [
                Appearance(it.file.path, it.start, it.end, it.score)
                for it in search.find([fspath(who) for who in people])
            ]

    def pulse(self, path: File, window: float = 10) -> Iterator["Reading"]:
        """A reading a second for each face of a video, or for a CSV of t,r,g,b. Not for medical use."""
        from camop.signals.pulse.readings import read_pulse

        return read_pulse(fspath(path), window, threads=self._threads, note=_note)

    def speakers(self, video: File) -> Iterator["Segment"]:
        """Each stretch of speech by a face in the picture, in order."""
        from camop.signals.speech.segments import read_speakers

        return read_speakers(fspath(video), self._threads, _note)

    @cached_property
    def _photos(self) -> FaceEngine:
        return FaceEngine(self._threads, note=_note)

    def _portrait(self, picture: Picture, face: Face | None = None) -> AlignedFace:
        image = _pixels(picture)
        if face:
            return self._photos.recognizer.portrait(image, face)
        return self._photos.subject_of(image, "The array" if isinstance(picture, np.ndarray) else picture)

    def _matcher(self) -> Matcher:
        """Read again only when the gallery has changed."""
        mark = mark_of((gallery := Gallery()).path)
        if not self._loaded or self._loaded[0] != mark:
            self._loaded = mark, Matcher.load(gallery, self._photos.recognizer, self._rate)
        return self._loaded[1]


def _pixels(picture: Picture) -> Image:
    if not isinstance(picture, np.ndarray):
        return read_image(fspath(picture))
    if picture.dtype != np.uint8 or picture.shape[2:] != (3,) or not picture.size:
        raise CamopError(
            f"An array of {picture.dtype} {picture.shape} is no picture. Give height x width x 3 uint8 RGB."
        )
    return np.ascontiguousarray(picture)
