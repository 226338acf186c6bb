"""The motion profile of one axis.

An inner point chases the goal under the travel, speed and acceleration limits. The axis is the
moving average of that point. An average keeps all three limits, and bounds the jerk as well.

All is in small integers, which are exact and never allocate. Positions are in FINE units, a
hundredth of a millidegree, so that a speed in units a step is the same number as in millidegrees a second.
"""

RATE = 100  # steps a second
FINE = 100  # units a millidegree
EASE = 6  # near the goal, close one part in this many of the gap each step


def clamp(value: int, low: int, high: int) -> int:
    return low if value < low else high if value > high else value


class Axis:
    def __init__(self, low: float, high: float, speed: float, acceleration: float, jerk: float) -> None:
        """Limits are in degrees and seconds."""
        self.low, self.high = round(low * 1000) * FINE, round(high * 1000) * FINE
        self.floor, self.ceiling = self.low, self.high  # the host may fence in a part of the travel
        self.top_speed = round(speed * 1000)
        self.push = round(acceleration * 1000) // RATE
        self.history = [0] * int(-(-2 * acceleration * RATE // jerk))
        self.place(0)

    def place(self, millidegrees: int) -> None:
        """Declare where the axis stands, at rest."""
        self.position = self.inner = clamp(millidegrees * FINE, self.low, self.high)
        self.velocity = self.inner_velocity = self.oldest = 0
        for i in range(len(self.history)):
            self.history[i] = self.inner
        self.total = self.inner * len(self.history)

    def fence(self, low: int, high: int) -> None:
        """Keep between these millidegrees. An axis that is outside already may stay, or come in."""
        self.floor = clamp(low * FINE, self.low, self.high)
        self.ceiling = clamp(high * FINE, self.floor, self.high)

    def at_rest(self) -> bool:
        return self.inner_velocity == 0 and self.velocity == 0 and self.position == self.inner

    def chase(self, millidegrees: int, velocity: int, age_ms: int, fastest: int = 1 << 29) -> None:
        """Step toward a goal that was at `millidegrees`, `age_ms` ago, and moves on at `velocity`."""
        velocity = clamp(velocity, -self.top_speed, self.top_speed)
        lead_ms = age_ms + (len(self.history) - 1) * 500 // RATE  # the average trails by half its length
        goal = millidegrees * FINE + velocity * lead_ms // (1000 // RATE)
        low, high = min(self.floor, self.inner), max(self.ceiling, self.inner)
        if not low <= goal <= high:
            goal, velocity = clamp(goal, low, high), 0
        gap = abs(goal - self.inner)
        closing = min(self.stoppable(gap), (gap + EASE - 1) // EASE, fastest)
        self.step(velocity + (closing if goal > self.inner else -closing))

    def step(self, wanted: int) -> None:
        """Step at the velocity nearest to `wanted` that the limits allow."""
        below, above = max(self.inner - self.floor, 0), max(self.ceiling - self.inner, 0)
        wanted = clamp(wanted, -self.stoppable(below), self.stoppable(above))
        self.inner_velocity += clamp(wanted - self.inner_velocity, -self.push, self.push)
        self.inner += self.inner_velocity
        self.total += self.inner - self.history[self.oldest]
        self.history[self.oldest] = self.inner
        self.oldest = (self.oldest + 1) % len(self.history)
        position = self.total // len(self.history)
        self.velocity, self.position = position - self.position, position

    def stoppable(self, distance: int) -> int:
        """The highest speed, within the limit, from which the inner point can stop in `distance`."""
        steps, most = 0, self.top_speed // self.push + 1
        while steps < most:  # bisect for the whole steps of full braking that fit
            middle = (steps + most + 1) // 2
            if self.push * (middle * (middle + 1) // 2) <= distance:
                steps = middle
            else:
                most = middle - 1
        return min(self.top_speed, (distance + self.push * (steps * (steps + 1) // 2)) // (steps + 1))
