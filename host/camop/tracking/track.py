"""One person through time."""

from math import dist, exp, inf, sqrt

import numpy as np

from camop.core.geometry import Array, Box, clamp
from camop.core.optics import Angles, View
from camop.tracking.detection import Detection
from camop.tracking.kalman import Kalman
from camop.vision.face import Face

JITTER = 0.02  # face sizes by which a plain face's box is off: the Kalman filter's unit
AGILITY, FIRST_PACE = 150.0, 4.0  # the filter's process noise; face sizes a second that a newcomer may have
HEAD_DOUBT, COVERED_DOUBT = 30.0, 200.0  # variances: of a place that a body gives; of a partly covered face
SURE_BODY = 0.6  # a body that scores less is partly hidden, and its size means little
HEAD_TRUSTED = 0.4  # face sizes by which a head may be more of a surprise than its body
OUTLINES_JUDGED = 100
EDGE = 0.8  # face widths from a side of the picture
PORTRAIT = 4.5  # face heights of body: more than a portrait shows
PACE_EASES, PACE_FADES = 0.4, 1.0  # seconds
STANDING = 0.7  # face sizes a second
STILL_FOR = 0.3  # seconds, since a reversal passes through a standstill too
SIZE_EASES, OFFSET_FADES, OUTLINE_KEPT = 0.15, 0.3, 1.0  # seconds
ADAPTING = 0.3  # the share of a new appearance in the track's own


class Track:
    def __init__(self, number: int, time: float, first: Detection, view: View) -> None:
        self.number = number
        self.angles = view.to_room(first.place.centre)
        self.motion = Kalman(time, self.angles, AGILITY, (FIRST_PACE / JITTER) ** 2)
        self.box = first.place  # of the face, as it is or is expected to be in the present frame
        self.detection = first  # the latest
        self.face: Face | None = None  # if it showed at the last look
        self.appearance: Array | None = None
        self.well_seen = 0.0  # how far that appearance may be trusted, up to 1
        self.found_at = self.looked_at = self._walked_at = self.born = time
        self.pace = 0.0  # its usual lately, in degrees a second
        self.outlined_at = self.embedded_at = self.faced_at = -inf
        self.finds = self._outlines = 0
        self._whole = 0.0  # the share of its bodies that were long enough
        self.at_edge = False  # of the picture, at one side
        self.missed = False  # by the last look
        self.margin = inf  # log odds that the latest detection was this person's
        self.cover = 0.0  # the share of the body that is behind nearer people
        self.clear = True  # nobody nearer may be hiding a part of the face
        self._outline: Box | None = None  # the body, from the face's centre
        self._length = 0.0  # of the body, at its longest lately
        self._seat = (
            0.0,
            0.8,
        )  # of the face on the body, in its widths from the middle and heights from the top
        self._offset = (0.0, 0.0)  # of the face from where the head would put it
        self.doubt = 1.0 if first.face else HEAD_DOUBT  # the variance of the latest place
        self._take(time, first, view)

    @property
    def body(self) -> Box | None:
        if self._outline is None:
            return None
        (x, y), (left, top, w, h) = self.box.centre, self._outline
        return Box(x + left, y + top, w, h)

    @property
    def extent(self) -> Box | None:
        """Where to look for the body. Legs that were just missed are still there."""
        return (body := self.body) and body._replace(h=self._length)

    @property
    def lifelike(self) -> bool:
        """It mostly has a body of a plausible length, or no room in the picture for one."""
        return self._whole > 0.5

    @property
    def standing(self) -> bool:
        return self.found_at - self._walked_at > STILL_FOR

    def spread(self, time: float) -> float:
        """Face sizes by which the prediction may be off."""
        return JITTER * sqrt(self.motion.variance(time))

    def predict(self, time: float, view: View) -> None:
        self.angles = self.motion.at(time, PACE_FADES)
        self.box = Box.around(view.to_pixel(self.angles), self.box.w, self.box.h)

    def update(self, time: float, detection: Detection, view: View) -> None:
        before, elapsed = self.motion.angles, time - self.found_at
        self.box = detection.place if detection.face else self._hidden_face(time, detection)
        self.doubt = (
            COVERED_DOUBT
            if detection.upstaged or not self.clear
            else HEAD_DOUBT
            if detection.body and not detection.face
            else 1.0
        )
        self.angles = view.to_room(self.box.centre)
        self.motion.observe(time, self.angles, self.doubt)
        self._take(time, detection, view)
        if elapsed > 0:
            pace = (self.motion.angles.pan - before.pan) / elapsed
            self.pace += (pace - self.pace) * max(
                1 - exp(-elapsed / PACE_EASES), elapsed / (time - self.born)
            )
        if abs(self.motion.velocity.pan) > STANDING * view.lens.degrees(self.box.size):
            self._walked_at = time

    def shift(self, turn: Angles) -> None:
        """The camera has turned by so much the other way, unknown to its head."""
        self.motion.angles = Angles(self.motion.angles.pan + turn.pan, self.motion.angles.tilt + turn.tilt)

    def coast(self) -> None:
        """Go on at the recent usual pace: the last places of someone who vanishes are off."""
        self.motion.velocity = Angles(self.pace, 0.0)

    def learn_appearance(self, appearance: Array) -> None:
        known = appearance if self.appearance is None else self.appearance
        blend = known + max(ADAPTING, 1 - self.well_seen) * (1 - self.cover) ** 2 * (appearance - known)
        self.well_seen += (1 - self.well_seen) * (1 - self.cover) ** 2 / 2
        self.appearance, self.embedded_at = blend / np.sqrt(blend @ blend), self.found_at

    def _hidden_face(self, time: float, detection: Detection) -> Box:
        """It goes on from where the face last was on the head, so that turning away is no jolt."""
        if detection.carried or not detection.body:
            return detection.place
        elapsed, (x, y), expected = time - self.found_at, detection.place.centre, self.box.centre
        if self.detection.face and elapsed < STILL_FOR:
            most = self.box.size / 2
            self._offset = clamp(expected[0] - x, -most, most), clamp(expected[1] - y, -most, most)
        right, down = self._offset
        kept, growth = (
            exp(-elapsed / OFFSET_FADES),
            1 - exp(-elapsed / SIZE_EASES * min(detection.score / SURE_BODY, 1) ** 4),
        )
        self._offset = kept * right, kept * down
        centre = x + kept * right, y + kept * down
        body, (across, below) = detection.body.box, self._seat
        by_body = body.centre[0] + across * self.box.w, body.y + below * self.box.h
        if detection.upstaged:
            return Box.around(by_body, self.box.w, self.box.h)
        if dist(centre, expected) - dist(by_body, expected) > HEAD_TRUSTED * self.box.size:
            centre = (by_body[0] + centre[0]) / 2, (by_body[1] + centre[1]) / 2
        sides = zip(self.box[2:], detection.place[2:], strict=True)
        return Box.around(centre, *(old + growth * (new - old) for old, new in sides))

    def _take(self, time: float, detection: Detection, view: View) -> None:
        self.detection, self.face, self.missed = detection, detection.face, False
        self.found_at = self.looked_at = time
        self.finds, self.size = self.finds + 1, view.lens.degrees(self.box.size)
        self.at_edge = min(self.box.centre[0], view.lens.width - self.box.centre[0]) < EDGE * self.box.w
        self.faced_at = time if detection.face else self.faced_at
        x, y = self.box.centre
        if body := detection.body:
            self._length = max(body.box.h, self._length * exp((self.outlined_at - time) / OUTLINE_KEPT))
            self._outline, self.outlined_at = Box(body.box.x - x, body.box.y - y, *body.box[2:]), time
            if not detection.upstaged:
                face_x, face_y = detection.place.centre
                seat = (face_x - body.box.centre[0]) / self.box.w, (face_y - body.box.y) / self.box.h
                self._seat = (
                    self._seat[0] + (seat[0] - self._seat[0]) / 8,
                    self._seat[1] + (seat[1] - self._seat[1]) / 8,
                )
        elif detection.face and time - self.outlined_at > OUTLINE_KEPT:
            self._outline = None
        if body or not self._outline:
            top, length = (body.box.y, body.box.h) if body else (y, PORTRAIT * self.box.h / 2)
            whole = length > PORTRAIT * self.box.h or top + length > view.lens.height - self.box.h / 2
            self._outlines = min(self._outlines + bool(body), OUTLINES_JUDGED)
            self._whole += (whole - self._whole) / max(self._outlines, 1)
