"""The digital crop: a steady shot size, and for a fixed camera the whole job of framing."""

from math import exp
from typing import NamedTuple

from camop.core.geometry import Box, clamp
from camop.follow.framing import HEAD_ROOM
from camop.tracking.scene import Scene

MOST_ZOOM = 1.5
SHOT = 6.0  # the picture's height in face sizes
GROUP_MARGIN = 1.4
LEAD_ROOM, LEAD_PACE = (
    0.08,
    4.0,
)  # of the crop's width, left ahead of someone who walks at so many faces a second
HOLD = 2.0  # seconds with no target before the shot widens


class CropTarget(NamedTuple):
    x: float  # of the face, from the middle
    y: float  # from the top
    height: float  # of the crop
    lead: float  # -1 to 1
    size: float  # of the face


WIDE = CropTarget(0, HEAD_ROOM, 1, 0, 0)


class Eased:
    """A value that waits until its goal is `slack` away, and then glides all the way there."""

    def __init__(self, value: float, seconds: float) -> None:
        self.value = self._goal = self._halfway = value
        self._seconds, self._moving = seconds, True

    def follow(self, goal: float, slack: float, elapsed: float) -> float:
        gap = abs(goal - self.value)
        self._moving = gap > (slack / 4 if self._moving else slack)
        if self._moving:
            self._goal = goal
        kept = exp(-elapsed / self._seconds)  # two lags in a row: it starts as softly as it stops
        self._halfway = self._goal + kept * (self._halfway - self._goal)
        self.value = self._halfway + kept * (self.value - self._halfway)
        return self.value


class DigitalPtz:
    """It works in picture heights, so the picture's size does not matter to it."""

    def __init__(self, slack: float) -> None:
        """`slack` is how many face sizes the presenter may stray before the crop moves."""
        self.slack = slack
        self._x, self._y = Eased(0, 0.2), Eased(HEAD_ROOM, 0.4)
        self._height, self._lead = Eased(1, 0.8), Eased(0, 0.5)
        self._last: Scene | None = None
        self._last_found = -HOLD
        self._crop_target = WIDE

    def frame(self, scene: Scene, picture: Box, aspect: float | None = None) -> Box:
        """The part of the picture to show. It has the picture's own shape, unless an `aspect` is given."""
        last, self._last = self._last, scene
        elapsed = scene.time - last.time if last else 0.0
        if target := scene.target:
            pace = (
                (target.angles.pan - last.target.angles.pan) / elapsed
                if last and last.target and elapsed
                else 0
            )
            (x, y), size = target.box.centre, min(target.box.size, target.box.h) / picture.h
            height = max(SHOT * size, GROUP_MARGIN * target.box.w / picture.w)
            lead = clamp(pace / target.size / LEAD_PACE, -1, 1)
            self._crop_target = CropTarget(
                (x - picture.w / 2) / picture.h, y / picture.h, height, lead * (abs(lead) > 0.6), size
            )
            self._last_found = scene.time
        elif scene.time - self._last_found > HOLD:
            self._crop_target = WIDE
        crop_target, slack = self._crop_target, self.slack * self._crop_target.size
        share = self._height.follow(
            clamp(crop_target.height, 1 / MOST_ZOOM, 1), 0.08 * (crop_target is not WIDE), elapsed
        )
        aspect = aspect or picture.w / picture.h
        h = min(share * picture.h, picture.w / aspect)
        w = h * aspect
        left = self._x.follow(crop_target.x, slack, elapsed) * picture.h + (picture.w - w) / 2
        left += LEAD_ROOM * self._lead.follow(crop_target.lead, 0, elapsed) * w
        top = self._y.follow(crop_target.y, slack, elapsed) * picture.h - HEAD_ROOM * h
        return Box(clamp(left, 0, picture.w - w), clamp(top, 0, picture.h - h), w, h)
