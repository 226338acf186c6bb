"""From a frame to a scene: the people in it, and whom to follow."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from math import inf

import numpy as np

from camop.core.geometry import Box, Image
from camop.core.optics import View
from camop.errors import CamopError
from camop.follow.picking import GRACE, Spot, person_at
from camop.follow.target_selector import Pick, TargetSelector
from camop.media.frame import Frame
from camop.people.matcher import Matcher
from camop.tracking.scene import Scene, Sighting
from camop.tracking.stages import Stages
from camop.vision.align import SIDE
from camop.vision.body_engine import BodyEngine
from camop.vision.detector import Detector
from camop.vision.eigenfaces import Eigenfaces
from camop.vision.engine import standing_in
from camop.vision.litert import NetworkError
from camop.vision.recognizer import Recognizer

RETRY = 2.0  # seconds between tries of a recognizer that has failed
SAME_FRAME = 0.005  # seconds by which a pick's time may be rounded


class Pipeline:
    def __init__(
        self,
        detector: Detector,
        bodies: BodyEngine | None,
        matcher: Matcher,
        selector: TargetSelector,
        note: Callable[[str], object] = lambda _: None,
    ) -> None:
        """With no `bodies`, it tracks faces alone.

        If the matcher's recognizer fails, eigenfaces stand in until it works again, and `note` is told.
        """
        self.detector, self.bodies, self.matcher = detector, bodies, matcher
        self.selector, self._note = selector, note
        self._stages = Stages(detector, bodies, matcher)
        self.spot: Spot | None = None  # where someone is yet to be picked; nobody is followed until then
        self._kept: Pick | None = None
        self._stand_in: Matcher | None = None
        self._tried, self._changed = 0.0, False
        self.fault: str | None = None

    @property
    def recognizer(self) -> Recognizer:
        return (self._stand_in or self.matcher).recognizer

    def see(self, frame: Frame, time: float, view: View) -> Scene:
        """`time` and `view` are those of the exposure."""
        spot = self.spot if self.spot and time >= self.spot.time - SAME_FRAME else None
        try:
            people = self._people(frame, time, view, spot)
        except NetworkError as error:
            self._fall_back(error, time)
            people = self._people(frame, time, view, spot)
        if spot:
            people = self._pick_at(spot, time, people)
        target = None if self.spot else self.selector.choose(time, people, view.pose)
        self._keep()
        return Scene(time, people, target)

    def adopt(self, detector: Detector, bodies: BodyEngine | None, matcher: Matcher) -> None:
        """Go on with other models or people, and with the same tracks, from the next frame."""
        self.detector, self.bodies, self.matcher = detector, bodies, matcher
        self._stand_in, self.fault, self._changed = None, None, True

    def _people(self, frame: Frame, time: float, view: View, spot: Spot | None) -> tuple[Sighting, ...]:
        if self.spot:
            self.spot.check(Box.of(frame.image))
        self._catch_up(time)
        self._keep()
        target = self.selector.target.track if self.selector.target else None
        return self._stages.update(frame, time, view, target, (spot.x, spot.y) if spot else None)

    def _pick_at(self, spot: Spot, time: float, people: tuple[Sighting, ...]) -> tuple[Sighting, ...]:
        if chosen := person_at(people, (spot.x, spot.y)):
            self.selector.pick(chosen, timeout=inf)
            self.spot = None
        elif time > spot.time + GRACE:
            raise spot.nobody()
        return tuple(replace(person, picked=person is chosen) for person in people)

    def _keep(self) -> None:
        """A pick's face and clothes are remembered for as long as it lasts, and are never stored."""
        if (kept := self.selector.kept) is not self._kept:
            self._kept = kept
            self._stages.pick(kept.track if kept else None)

    def _catch_up(self, time: float) -> None:
        if self._stand_in and time - self._tried > RETRY:
            self._tried = time
            with suppress(NetworkError):
                self.matcher.recognizer.embed(np.zeros((SIDE, SIDE, 3), np.uint8))
                self.adopt(self.detector, self.bodies, self.matcher)
                self._note("The recognizer's network works again.")
        if self._changed:
            self._stages.adopt(self.detector, self.bodies, self._stand_in or self.matcher)
            self._changed = False

    def _fall_back(self, error: NetworkError, time: float) -> None:
        """Eigenfaces know a face best in the same light, so today's faces join the enrolled ones."""
        today = [(name, face.crop) for name, face in self._stages.identifier.faces.confirmed]
        today = [(name, crop) for name, crop in today if name in self.matcher.names]
        enrolled: list[tuple[str, Image]] = []
        with suppress(CamopError):  # a damaged gallery is reported by itself
            enrolled += self.matcher.crops()
        self._stand_in = Matcher.embedding(Eigenfaces(), lambda: enrolled + today)
        self.fault, self._tried, self._changed = standing_in(error), time, True
        self._note(self.fault)
        self._catch_up(time)
