"""Where something is in the room and how it moves: a constant-velocity Kalman filter."""

from math import exp

from camop.core.optics import Angles


class Kalman:
    """Both axes share one covariance, in units of a plain face's jitter squared.

    `agility` is the process noise in those units, per s^1.5. `first_doubt` is the first speed's variance.
    """

    def __init__(self, time: float, angles: Angles, agility: float, first_doubt: float = 400.0) -> None:
        self.time, self.angles, self.velocity = time, angles, Angles(0.0, 0.0)
        self._noise = agility**2
        self._covariance = (1.0, 0.0, first_doubt)

    def at(self, time: float, fade: float = 0.5) -> Angles:
        """The likely place at `time`. Nobody keeps a pace for long, so it fades over `fade` seconds."""
        ahead = fade * (1 - exp(-max(time - self.time, 0) / fade))
        return Angles(
            self.angles.pan + self.velocity.pan * ahead, self.angles.tilt + self.velocity.tilt * ahead
        )

    def variance(self, time: float) -> float:
        """Of the place at `time`."""
        dt, (pp, pv, vv) = max(time - self.time, 0), self._covariance
        return pp + dt * (2 * pv + dt * (vv + self._noise * dt / 3))

    def observe(self, time: float, angles: Angles, doubt: float = 1.0) -> None:
        """`doubt` is the measurement's variance."""
        dt, q = max(time - self.time, 0), self._noise
        pp, (_, pv, vv) = self.variance(time), self._covariance
        pv += dt * (vv + q * dt / 2)
        vv += q * dt
        trust, pull = pp / (pp + doubt), pv / (pp + doubt)
        self._covariance = (trust * doubt, pull * doubt, vv - pull * pv)
        pan_miss = angles.pan - self.angles.pan - self.velocity.pan * dt
        tilt_miss = angles.tilt - self.angles.tilt - self.velocity.tilt * dt
        self.time = time
        self.angles = Angles(angles.pan - (1 - trust) * pan_miss, angles.tilt - (1 - trust) * tilt_miss)
        self.velocity = Angles(self.velocity.pan + pull * pan_miss, self.velocity.tilt + pull * tilt_miss)
