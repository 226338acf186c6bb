"""How fast a camera's speed codes turn it, and which way. Makers differ widely, so it is learnt in use."""

import numpy as np

USUAL_STEP = 2.5  # degrees a second for each code, until better is known
UNTRIED = 3  # gears above the highest measured that may be used: they can be far faster than guessed
RUN_UP, RUN = 0.12, 0.1  # seconds in a gear before its speed is steady; and over which that is measured
DOUBT = 1.0  # seconds of turning the wrong way, after which the direction is taken to be reversed


class SpeedTable:
    def __init__(self, fastest: int) -> None:
        self._codes = np.arange(fastest + 1)
        self._measured = {0: 0.0}
        self._speeds = self._codes * USUAL_STEP
        self._engaged = 0.0
        self._from: tuple[float, float] | None = None
        self._first_run = True  # from rest, so any motion is the answer to it and no coasting
        self.code = 0  # positive where the angle is to rise
        self.sense = 1  # -1 if the angle falls toward the right, or upward

    @property
    def tried(self) -> bool:
        return len(self._measured) > 1

    @property
    def speed(self) -> float:
        return float(np.sign(self.code) * self._speeds[abs(self.code)])

    def shift(self, speed: float, now: float) -> None:
        """Engage the nearest gear, unless the present one is nearly as good."""
        trusted = self._speeds[: max(self._measured) + UNTRIED + 1]
        nearest = int(np.sign(speed) * np.abs(trusted - abs(speed)).argmin())
        if nearest != self.code and (not nearest or abs(speed - self.speed) > 0.15 * abs(speed)):
            self._first_run &= not self.code or nearest * self.code > 0
            self.code, self._engaged, self._from = nearest, now, None

    def observe(self, time: float, angle: float) -> None:
        if not self.code or time - self._engaged < RUN_UP:
            return
        began, was = self._from = self._from or (time, angle)
        if time - began < RUN:
            return
        speed = (angle - was if self.code > 0 else was - angle) / (time - began)
        if speed < -0.2 * USUAL_STEP and (self._first_run or time - began >= DOUBT):
            self.sense, self._engaged, self._from, self._first_run = -self.sense, time, None, False
        elif speed > 0.2 * USUAL_STEP:
            self._measured[abs(self.code)], self._first_run = speed, False
            codes, speeds = zip(*sorted(self._measured.items()), strict=True)
            beyond = self._codes * max(speeds) / codes[-1]
            known = np.interp(self._codes, codes, np.maximum.accumulate(speeds))
            self._speeds = np.where(self._codes > codes[-1], beyond, known)
