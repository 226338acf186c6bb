"""Hold faces still. Landmarks jitter by more than a pulse or a lip moves, so they only anchor the picture.

Places on a face are in the units of the recognizer's template: the eyes are 35 apart, at a height of 52.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot

import cv2
import numpy as np

from camop.faces.align import SIDE, TEMPLATE, similarity
from camop.geometry import Array, Box, Image
from camop.tracking.scene import Sighting

# Faces are registered at half size, by brows, eyes and nose: speech leaves those alone.
RIGID = np.s_[17:40, 11:45]
MIDDLE = np.array([28.0, 28.0])
STEPS, SETTLED = 6, 0.05
ALIKE = 0.75  # the least correlation with the face as it lately was
RENEW = 0.25  # seconds between updates of that likeness
ASTRAY = 7.0  # face units by which landmarks may keep disagreeing
PATIENCE = 1.0  # seconds for which a face is held without the tracker's word
MOST_FACES = 12
HALF = np.diag([2.0, 2.0, 1.0])


@dataclass(frozen=True, slots=True, eq=False)
class Held:
    """One face in one frame."""

    face: Sighting  # as last reported
    time: float
    image: Image
    matrix: Array  # from face units to pixels
    jumped: bool  # anchored afresh, so it does not line up with the frame before
    slipping: bool = False  # it could not be registered, so its parts are not where they should be

    @property
    def scale(self) -> float:
        """Pixels a face unit."""
        return hypot(*self.matrix[:2, 0])

    def cut(self, region: Box, zoom: float) -> Image:
        return _cut(self.image, self.matrix, region, zoom)


class Steadier:
    def __init__(self) -> None:
        self._grips: dict[int, Grip] = {}

    def hold(self, image: Image, time: float, faces: Sequence[Sighting]) -> list[Held]:
        """Call it for every frame. `faces` may be left empty between the tracker's looks."""
        seen = {face.track: face for face in faces if face.seen}
        self._grips = {track: grip for track, grip in self._grips.items() if time - grip.seen_at < PATIENCE}
        for face in sorted(seen.values(), key=lambda face: -face.box.area):
            if face.landmarks and face.track not in self._grips and len(self._grips) < MOST_FACES:
                self._grips[face.track] = Grip(face, time)
        held = (grip.follow(image, time, seen.get(track)) for track, grip in self._grips.items())
        return [face for face in held if face]


class Grip:
    """Lucas-Kanade registration of one face against its own recent likeness."""

    def __init__(self, face: Sighting, time: float) -> None:
        self._face, self.seen_at = face, time
        self._matrix: Array | None = None
        self._pace = self._slip = np.zeros(2)
        self._astray = np.zeros((len(TEMPLATE), 2))

    def follow(self, image: Image, time: float, face: Sighting | None) -> Held | None:
        if face:
            self._face, self.seen_at = face, time
        matrix = self._found_again(image, time, face)
        marks = face.landmarks if face else ()
        if matrix is not None and marks:
            self._astray += 0.3 * (_moved(np.linalg.inv(matrix), marks) - TEMPLATE - self._astray)
        jumped = bool(marks) and (matrix is None or bool(np.hypot(*self._astray.T).mean() > ASTRAY))
        if jumped:
            matrix = np.vstack([similarity(TEMPLATE, marks), (0, 0, 1)])
            self._pace, self._astray = np.zeros(2), np.zeros_like(self._astray)
            self._learn(_grey(image, matrix), time)
        if matrix is None:  # it is turning or blurred, and is left in place until the next landmarks
            return None if self._matrix is None else Held(self._face, time, image, self._matrix, False, True)
        if face:
            self._slip = matrix[:2, 2] - face.box.centre
        self._matrix = matrix
        return Held(self._face, time, image, matrix, jumped)

    def _found_again(self, image: Image, time: float, face: Sighting | None) -> Array | None:
        """Look where its own pace leads, and failing that where the tracker has it."""
        if self._matrix is None:
            return None
        place = self._matrix[:2, 2]
        for start in [place + self._pace] + ([self._slip + face.box.centre] if face else []):
            guess = self._matrix.copy()
            guess[:2, 2] = start
            if (matrix := self._register(image, time, guess)) is not None:
                self._pace = 0.7 * (_moved(matrix, 2 * MIDDLE) - _moved(self._matrix, 2 * MIDDLE))
                return matrix
        self._pace = np.zeros(2)
        return None

    def _register(self, image: Image, time: float, guess: Array) -> Array | None:
        grey, warp = _grey(image, guess), np.eye(3)
        moved = grey
        for _ in range(STEPS):
            pixels = _standard(moved[RIGID])
            dx, dy, grow, turn = (self._solver @ pixels).tolist()
            step = np.array([[1 - grow, turn, -dx], [-turn, 1 - grow, -dy], [0, 0, 1]])
            step[:2, 2] += MIDDLE - step[:2, :2] @ MIDDLE
            warp = warp @ step
            if abs(dx) + abs(dy) + 12 * (abs(grow) + abs(turn)) < SETTLED:
                break
            moved = _warped(grey, warp, grey.shape[::-1])
        if not pixels @ self._pixels > ALIKE:
            return None
        if time - self._learnt_at > RENEW:
            self._learn(0.7 * self._likeness + 0.3 * _warped(grey, warp, grey.shape[::-1]), time)
        return np.asarray(guess @ HALF @ warp @ np.linalg.inv(HALF))

    def _learn(self, likeness: Array, time: float) -> None:
        """Prepare the least squares for a shift, growth and turn, whatever the brightness and contrast."""
        self._likeness, self._learnt_at, self._pixels = likeness, time, _standard(likeness[RIGID])
        contrast = likeness[RIGID].std() * self._pixels.size**0.5 + 1e-6
        down, across = (slope[RIGID] / contrast for slope in np.gradient(likeness))
        y, x = np.mgrid[RIGID] - MIDDLE[:, None, None]
        effects = np.reshape([across, down, across * x + down * y, down * x - across * y], (4, -1))
        effects -= effects.mean(axis=1, keepdims=True)
        effects -= np.outer(effects @ self._pixels, self._pixels)
        self._solver = np.linalg.solve(effects @ effects.T + 1e-6 * np.eye(4), effects).astype(np.float32)


def _moved(matrix: Array, points: object) -> Array:
    return np.asarray(np.asarray(points) @ matrix[:2, :2].T + matrix[:2, 2])


def _standard(pixels: Array) -> Array:
    centred = pixels.ravel() - pixels.mean()
    return np.asarray(centred / (float(centred @ centred) ** 0.5 + 1e-6))


def _grey(image: Image, matrix: Array) -> Array:
    whole = _cut(image, matrix, Box(0, 0, SIDE, 0.875 * SIDE), 1)
    return cv2.pyrDown(cv2.cvtColor(whole, cv2.COLOR_RGB2GRAY).astype(np.float32))


def _cut(image: Image, matrix: Array, region: Box, zoom: float) -> Image:
    window = np.array([[1 / zoom, 0, region.x], [0, 1 / zoom, region.y], [0, 0, 1]])
    return _warped(image, matrix @ window, (round(region.w * zoom), round(region.h * zoom)))


def _warped(image: Array, matrix: Array, size: Sequence[int]) -> Array:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix[:2], size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
