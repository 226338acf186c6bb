"""Hold faces still. Landmarks jitter by more than a pulse or a lip moves, so they only anchor the picture.

Places on a face are in the units of the recognizer's template: the eyes are 35 apart, at a height of 52.
Points are complex numbers here, which Python multiplies far faster than NumPy does small matrices.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from camop.core.geometry import Array, Box, Image
from camop.tracking.scene import Sighting
from camop.vision.align import TEMPLATE, similarity

# Faces are registered at half size, by brows, eyes and nose: speech leaves those alone.
SEARCHED, RIGID = Box(12, 24, 88, 66), np.s_[5:28, 5:39]
PIVOT, MIDDLE = 22 + 16j, 56 + 56j  # the same point: in that picture, and in face units
Y, X = np.mgrid[RIGID] - np.reshape((PIVOT.imag, PIVOT.real), (2, 1, 1))
STEPS, SETTLED = 6, 0.05
ALIKE = 0.75  # the least correlation with the face as it lately was
RENEW = 0.25  # seconds between updates of that template
ASTRAY = 7.0  # face units by which landmarks may keep disagreeing
TIMEOUT = 1.0  # seconds for which a face is held without the tracker's word
MOST_FACES = 12
MARKS = [complex(*mark) for mark in TEMPLATE]


class Pose(NamedTuple):
    """It takes a point to `turn * point + shift`."""

    turn: complex
    shift: complex

    def __call__(self, point: complex) -> complex:
        return self.turn * point + self.shift

    def after(self, first: "Pose") -> "Pose":
        return Pose(self.turn * first.turn, self(first.shift))

    def undone(self) -> "Pose":
        return Pose(1 / self.turn, -self.shift / self.turn)

    def picture(self, image: Array, width: int, height: int) -> Array:
        """The picture whose pixels this takes to those of `image`."""
        turn, shift = self
        matrix = np.array([(turn.real, -turn.imag, shift.real), (turn.imag, turn.real, shift.imag)])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def cut(self, image: Image, region: Box, zoom: float) -> Image:
        window = self.after(Pose(1 / zoom, complex(region.x, region.y)))
        return window.picture(image, round(region.w * zoom), round(region.h * zoom))


HALVED = Pose(2, complex(SEARCHED.x, SEARCHED.y))


@dataclass(frozen=True, slots=True, eq=False)
class Held:
    """One face in one frame."""

    face: Sighting  # as last reported
    time: float
    image: Image
    pose: Pose  # from face units to pixels
    steady: bool  # it lines up with the frame before

    @property
    def scale(self) -> float:
        """Pixels a face unit."""
        return abs(self.pose.turn)

    def cut(self, region: Box, zoom: float) -> Image:
        return self.pose.cut(self.image, region, zoom)


class Stabilizer:
    def __init__(self) -> None:
        self._registrations: dict[int, FaceRegistration] = {}

    def hold(self, image: Image, time: float, faces: Sequence[Sighting]) -> list[Held]:
        """Call it for every frame. `faces` may be left empty between the tracker's looks."""
        seen = {face.track: face for face in faces if face.seen}
        self._registrations = {
            track: registration
            for track, registration in self._registrations.items()
            if time - registration.seen_at < TIMEOUT
        }
        held = [
            registration.follow(image, time, seen.get(track))
            for track, registration in self._registrations.items()
        ]
        for face in sorted(seen.values(), key=lambda face: -face.box.area):
            if (
                face.landmarks
                and face.track not in self._registrations
                and len(self._registrations) < MOST_FACES
            ):
                self._registrations[face.track] = registration = FaceRegistration(image, time, face)
                held.append(Held(face, time, image, registration.pose, False))
        return held


class FaceRegistration:
    """Lucas-Kanade registration of one face against its own recent template."""

    pose: Pose
    _pace: complex  # pixels a frame
    _offset: complex  # of its middle from that of the tracker's box

    def __init__(self, image: Image, time: float, face: Sighting) -> None:
        self._face, self.seen_at = face, time
        self._anchor(image, time, face)

    def follow(self, image: Image, time: float, face: Sighting | None) -> Held:
        """A face that cannot be registered, being turned or blurred, stays put until the next landmarks."""
        starts = [self.pose(MIDDLE) + self._pace] + (
            [complex(*face.box.centre) + self._offset] if face else []
        )
        guesses = (Pose(self.pose.turn, start - self.pose.turn * MIDDLE) for start in starts)
        found = next(filter(None, (self._register(image, time, guess) for guess in guesses)), None)
        self._pace = 0.7 * (found(MIDDLE) - self.pose(MIDDLE)) if found else 0j
        self.pose, steady = found or self.pose, found is not None
        if face:
            self._face, self.seen_at = face, time
            if found:
                self._offset = found(MIDDLE) - complex(*face.box.centre)
            if face.landmarks and not (found and self._agrees_with(face)):
                self._anchor(image, time, face)
                steady = False
        return Held(self._face, time, image, self.pose, steady)

    def _anchor(self, image: Image, time: float, face: Sighting) -> None:
        (a, _, x), (b, _, y) = similarity(TEMPLATE, face.landmarks).tolist()
        self.pose, self._pace, self._astray = Pose(complex(a, b) or 1, complex(x, y)), 0j, [0j] * len(MARKS)
        self._offset = self.pose(MIDDLE) - complex(*face.box.centre)
        self._learn(_grey(image, self.pose), time)

    def _agrees_with(self, face: Sighting) -> bool:
        back = self.pose.undone()
        self._astray = [
            0.7 * before + 0.3 * (back(complex(*seen)) - mark)
            for before, seen, mark in zip(self._astray, face.landmarks, MARKS, strict=True)
        ]
        return sum(map(abs, self._astray)) < ASTRAY * len(MARKS)

    def _register(self, image: Image, time: float, guess: Pose) -> Pose | None:
        moved = grey = _grey(image, guess)
        warp, (height, width) = Pose(1, 0), grey.shape
        for _ in range(STEPS):
            pixels = moved[RIGID]
            contrast = cv2.meanStdDev(pixels)[1].item() + 1e-6
            dx, dy, grow, turn, correlation = (
                it / contrast for it in (self._solver @ pixels.ravel()).tolist()
            )
            shift, twist = complex(dx, dy), complex(grow, turn)
            if not abs(twist) < 0.5:
                return None
            warp = warp.after(Pose(1 - twist, twist * PIVOT - shift))
            if abs(shift) + 12 * abs(twist) < SETTLED:
                break
            moved = warp.picture(grey, width, height)
        if correlation < ALIKE:
            return None
        if time - self._learnt_at > RENEW:
            self._learn(cv2.addWeighted(self._template, 0.7, warp.picture(grey, width, height), 0.3, 0), time)
        return guess.after(HALVED).after(warp).after(HALVED.undone())

    def _learn(self, template: Array, time: float) -> None:
        """Prepare the least squares for a shift, growth and turn, whatever the brightness and contrast."""
        self._template, self._learnt_at = template, time
        across, down = (cv2.Sobel(template, -1, *way, ksize=1, scale=0.5)[RIGID] for way in ((1, 0), (0, 1)))
        effects = np.reshape(
            [across, down, across * X + down * Y, down * X - across * Y, template[RIGID]], (5, -1)
        )
        effects = effects - effects.mean(axis=1, keepdims=True, dtype=float)
        effects /= effects[-1].std() + 1e-6
        self._solver = np.linalg.solve(effects @ effects.T + 1e-3 * np.eye(5), effects).astype(np.float32)
        self._solver[-1] = effects[-1] / X.size  # which gives the correlation


def _grey(image: Image, pose: Pose) -> Array:
    return cv2.pyrDown(cv2.cvtColor(pose.cut(image, SEARCHED, 1), cv2.COLOR_RGB2GRAY).astype(np.float32))
