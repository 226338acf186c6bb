"""From a frame to a scene: detect, track, recognise, choose whom."""

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from camop.core.geometry import Box, Image
from camop.core.optics import View
from camop.errors import CamopError
from camop.follow.target_selector import Mode, TargetSelector
from camop.media.frame import Frame
from camop.people.gallery import Gallery
from camop.people.matcher import Matcher
from camop.tracking.roi_detector import RoiDetector
from camop.tracking.scene import Scene, Sighting
from camop.tracking.tracker import Tracker
from camop.vision.align import SIDE
from camop.vision.detector import Detector
from camop.vision.eigenfaces import Eigenfaces
from camop.vision.engine import FaceEngine, standing_in
from camop.vision.litert import NetworkError
from camop.vision.recognizer import AlignedFace, Recognizer

PICKED = "picked "  # no enrolled name ends in a space
RETRY = 2.0  # seconds between tries of a recognizer that has failed


class Pipeline:
    def __init__(
        self,
        detector: Detector,
        matcher: Matcher,
        selector: TargetSelector,
        note: Callable[[str], object] = lambda _: None,
    ) -> None:
        """If the matcher's recognizer fails, eigenfaces stand in until it works again, and `note` is told."""
        self.selector, self.detector, self.matcher, self._note = selector, detector, matcher, note
        self._tracker = Tracker(detector, matcher)
        self._visitor: Image | None = None  # the face of a guest who is picked; it is never stored
        self._stand_in: Matcher | None = None
        self._tried, self._changed = 0.0, False
        self.fault: str | None = None

    @classmethod
    def load(
        cls, mode: Mode, follow: Sequence[str], threads: int, note: Callable[[str], object]
    ) -> "Pipeline":
        """With the user's gallery. If nobody is named, everyone in it is a presenter, earliest first."""
        gallery, photos = Gallery(), FaceEngine(threads, note=note).accept_eigenfaces()
        presenters = [gallery.enrolled(name) for name in follow]
        matcher = Matcher.load(gallery, photos.recognizer)
        return cls(photos.detector, matcher, TargetSelector(mode, presenters or matcher.names), note)

    @property
    def recognizer(self) -> Recognizer:
        return (self._stand_in or self.matcher).recognizer

    def see(self, frame: Frame, time: float, view: View) -> Scene:
        """`time` and `view` are those of the exposure."""
        target = self.selector.target.track if self.selector.target else None
        try:
            self._catch_up(time)
            faces = self._tracker.update(frame, time, view, target)
        except NetworkError as error:
            self._fall_back(error, time)
            faces = self._tracker.update(frame, time, view, target)
        return Scene(time, faces, self.selector.choose(time, faces))

    def adopt(self, detector: Detector, matcher: Matcher) -> None:
        """Go on with other models or people, and with the same tracks, from the next frame."""
        self.detector, self.matcher, self._stand_in, self.fault = detector, matcher, None, None
        self._changed = True

    def pick(self, image: Image, face: Sighting) -> None:
        """Follow this person. A guest's face is remembered meanwhile, so that nobody takes their place."""
        name = face.name
        if name != PICKED:
            self._receive(None)
        if not name and (portrait := self.portrait_at(image, face.box)):
            self._receive(portrait.crop)
            name = PICKED
        self.selector.pick(face.track, name)

    def portrait_at(self, image: Image, box: Box) -> AlignedFace | None:
        """The face in that place, if it is good enough to know again. Any thread may ask."""
        face, recognizer = RoiDetector(self.detector).face_at(image, box), self.recognizer
        portrait = face and recognizer.portrait(image, face)
        return portrait if portrait and recognizer.usable(portrait) else None

    def _receive(self, visitor: Image | None) -> None:
        if visitor is not self._visitor:
            self._visitor, self._changed = visitor, True

    def _catch_up(self, time: float) -> None:
        if not self.selector.picked:
            self._receive(None)
        if self._stand_in and time - self._tried > RETRY:
            self._tried = time
            with suppress(NetworkError):
                self.matcher.recognizer.embed(np.zeros((SIDE, SIDE, 3), np.uint8))
                self.adopt(self.detector, self.matcher)
                self._note("The recognizer's network works again.")
        if self._changed:
            matcher = self._stand_in or self.matcher
            if self._visitor is not None:
                matcher = matcher.joined_by(PICKED, matcher.recognizer.embed(self._visitor))
            self._tracker.adopt(self.detector, matcher)
            self._changed = False

    def _fall_back(self, error: NetworkError, time: float) -> None:
        """Eigenfaces know a face best in the same light, so today's faces join the enrolled ones."""
        today = [(name, look.crop) for name, look in self._tracker.confirmed() if name in self.matcher.names]
        enrolled: list[tuple[str, Image]] = []
        with suppress(CamopError):  # a damaged gallery is reported by itself
            enrolled += self.matcher.crops()
        self._stand_in = Matcher.embedding(Eigenfaces(), lambda: enrolled + today)
        self.fault, self._tried, self._changed = standing_in(error), time, True
        self._note(self.fault)
        self._catch_up(time)
