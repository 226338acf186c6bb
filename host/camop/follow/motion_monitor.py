"""Notice when the picture and the motors disagree: a stalled motor, or a bumped tripod."""

import numpy as np

from camop.core.geometry import Box
from camop.core.optics import Angles
from camop.follow.step import FrameResult
from camop.media.flow import Corners

EVERY, WIDTH, CORNERS, FEWEST = 0.25, 240, 30, 8
GAP = 1.0  # seconds without a shot. Around such a gap, there is no telling when a picture was taken
STALL = 6.0  # degrees driven with no effect: more than any slack
BUMP, BUMP_TURNING = 1.0, 3.0  # degrees of unasked motion


class MotionMonitor:
    def __init__(self) -> None:
        self._last: tuple[FrameResult, Corners] | None = None
        self._in_vain = np.zeros(2)
        self.bumped_at: float | None = None

    @property
    def stalled(self) -> list[str]:
        return [axis for axis, degrees in zip(Angles._fields, self._in_vain, strict=True) if degrees > STALL]

    def observe(self, shot: FrameResult) -> None:
        if self._last and shot.scene.time - self._last[0].scene.time < EVERY:
            return
        if self._last and shot.scene.time - self._last[0].scene.time > GAP:
            self._last = None
            return
        if self._last and len(self._last[1].points) >= FEWEST and self._last[0].view.lens == shot.view.lens:
            self._compare(*self._last, shot)
        people = (
            Box(p.box.x - 2 * p.box.w, p.box.y - p.box.h, 5 * p.box.w, 12 * p.box.h)
            for p in shot.scene.people
        )
        self._last = shot, Corners(shot.frame.image, WIDTH, CORNERS, people)

    def _compare(self, before: FrameResult, corners: Corners, after: FrameResult) -> None:
        pairs = zip(corners.points.tolist(), corners.find_in(after.frame.image).tolist(), strict=True)
        view = before.view
        turns = np.array(
            [np.subtract(view.to_room(a), view.to_room(b)) for a, b in pairs if not np.isnan(b[0])]
        )
        if len(turns) < FEWEST:
            return
        seen = np.median(turns, axis=0)
        if (np.abs(turns - seen).max(axis=1) < 0.2 + 0.1 * np.abs(seen).max()).sum() < 0.7 * len(
            corners.points
        ):
            return  # the corners disagree, so it is not the camera that moved them
        driven = np.subtract(after.view.pose, before.view.pose)
        idle = np.abs(seen) < 0.15
        self._in_vain = np.where(idle, self._in_vain + np.abs(driven), 0)
        allowed = BUMP if np.abs(driven).max() < 0.05 else BUMP_TURNING + 0.3 * np.abs(driven).max()
        if (np.abs(seen) > np.abs(driven) + allowed).any():
            self.bumped_at = after.scene.time
