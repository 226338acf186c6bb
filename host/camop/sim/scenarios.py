"""What happens in the studio. Each scenario is a function from a seeded `Random` to a `Script`."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import copysign, degrees
from random import Random
from typing import Literal, NamedTuple

import numpy as np

from camop.sim.walking import Place, Walker

BRISK = 1.4  # m/s


class Light(NamedTuple):
    room: float = 1.0  # gains on the walls and on people
    people: float = 1.0
    projector: float = 0.0  # how much of a slide falls on people
    glare: float = 0.0  # grey levels of veil from a window


class Likeness(NamedTuple):
    """The presenter on the wall."""

    kind: Literal["poster", "screen"]
    place: Place
    enlarged: float


class Turn(NamedTuple):
    """Someone speaks."""

    seat: int  # 0 is the presenter, and the guests follow
    start: float
    end: float
    aside: bool = False  # an interjection, which does not take the floor


@dataclass
class Script:
    seconds: float
    presenter: Walker | None
    guests: list[Walker] = field(default_factory=list)
    likeness: Likeness | None = None
    light: Callable[[float], Light] = lambda _: Light()
    similar_clothes: bool = False
    sensor: tuple[int, int] = (1280, 720)
    settles: bool = False  # whether the presenter stays put, so that settling can be timed
    turns: list[Turn] = field(default_factory=list)

    def floor_at(self, time: float) -> Turn:
        """The latest turn that has begun; or the first."""
        begun = (turn for turn in reversed(self.turns) if turn.start <= time and not turn.aside)
        return next(begun, self.turns[0])

    def led_by(self, seat: int) -> "Script":
        """The same, with that person as the presenter."""
        people = [self.presenter, *self.guests] if self.presenter else list(self.guests)
        return replace(self, presenter=people.pop(seat), guests=people)


def _person(random: Random, bearing: float, distance: float, sway: float = 0.03) -> Walker:
    return Walker(random, bearing, distance, random.uniform(0.1, 0.24), sway)


def _side(random: Random) -> int:
    return random.choice((-1, 1))


def _pace(random: Random, walker: Walker, until: float, near: float = 2.2, far: float = 4.0) -> Walker:
    """To and fro over +-50 degrees, with stops and sudden reversals."""
    while walker.time < until:
        goal = -copysign(random.uniform(10, 50), walker.bearing)
        distance = float(np.clip(walker.at(walker.time).distance + random.uniform(-0.5, 0.5), near, far))
        walker.go(goal, min(random.uniform(0.7, 1.6), BRISK), distance)
        walker.stand(random.choice((0, random.uniform(1, 3))))
    return walker


def _pacer(random: Random, seconds: float, near: float = 2.2, far: float = 4.0) -> Walker:
    walker = _person(random, random.uniform(-8, 8), random.uniform(near, far))
    return _pace(random, walker.stand(1.5), seconds, near, far)


def _cross(random: Random, guest: Walker, presenter: Walker, time: float, speed: float) -> None:
    """Have the guest pass the presenter's bearing at `time`, or as soon after as they can get there."""
    while guest.time + guest.seconds_to(presenter.at(time).bearing, speed) > time:
        time += 0.2
    meeting = presenter.at(time).bearing
    guest.until(time - guest.seconds_to(meeting, speed))
    guest.go(meeting + copysign(random.uniform(15, 25), meeting - guest.bearing), speed)


def still(random: Random) -> Script:
    return Script(60, _person(random, random.uniform(-6, 6), random.uniform(1.5, 4), sway=0.08).until(60))


def lectern(random: Random) -> Script:
    return Script(60, _person(random, random.uniform(-6, 6), random.uniform(1.5, 4), sway=0), settles=True)


def step(random: Random) -> Script:
    return Script(6, _person(random, 20 * _side(random), random.uniform(1.5, 4), sway=0), settles=True)


def walk(random: Random) -> Script:
    return Script(30, _pacer(random, 30))


def crossing(random: Random) -> Script:
    distance, side = random.uniform(2.6, 3.3), _side(random)
    presenter = _pace(
        random, _person(random, -4 * side, distance).stand(2), 14, distance - 0.2, distance + 0.2
    )
    spot, apart = presenter.bearing, -copysign(degrees(0.9 / distance), presenter.bearing)
    nearer = _person(random, 20 * side, random.uniform(1.5, 1.9))
    behind = _person(random, -24 * side, 4.0)
    partner = _person(random, 60 * side, distance + 0.45 * _side(random))
    partner.until(presenter.time - 6).go(spot + apart, 1.2)
    swap = max(presenter.time, partner.time) + 1
    presenter.until(swap).go(spot + apart, 0.7).stand(1.5)
    partner.until(swap).go(spot, 0.7)
    _pace(random, presenter, 30, distance - 0.2, distance + 0.2)
    for time in (5, 13, 26):
        _cross(random, nearer, presenter, time + random.uniform(-1, 1), random.uniform(0.6, 1.2))
    for time in (9, 24):
        _cross(random, behind, presenter, time + random.uniform(-1, 1), random.uniform(0.8, BRISK))
    return Script(30, presenter, [guest.until(30) for guest in (nearer, behind, partner)])


def turn_away(random: Random) -> Script:
    presenter = _pacer(random, 5, 2.6, 3.4)
    guest = _person(random, 55 * _side(random), random.choice((2.0, 4.0)))
    crossings = []
    for hidden in (random.uniform(3, 5), random.uniform(8, 10)):
        back = presenter.time + hidden
        crossings.append(presenter.time + hidden / 2)
        presenter.facing = False
        presenter.stand(0.8).go(
            presenter.bearing - copysign(3.5 * hidden, presenter.bearing), random.uniform(0.6, 1.0)
        )
        presenter.until(back).facing = True
        _pace(random, presenter.stand(1), back + 3, 2.6, 3.4)
    for time in crossings:
        _cross(random, guest, presenter, time, random.uniform(0.8, 1.2))
    return Script(presenter.time, presenter, [guest.until(presenter.time)], similar_clothes=True)


def leave_return(random: Random) -> Script:
    side = _side(random)
    presenter = _pacer(random, 3, 2.5, 3.5).go(125 * side, BRISK).stand(random.uniform(2, 10))
    presenter.appear(-125 * side).go(random.uniform(-30, 30), 1.2).stand(8)
    guest = _person(random, random.uniform(-45, 45), 4.0)
    return Script(presenter.time + 8, presenter.stand(8), [guest.until(presenter.time)])


def _past_likeness(random: Random, kind: Literal["poster", "screen"], enlarged: float) -> Script:
    side = _side(random)
    likeness = Likeness(kind, Place(side * random.uniform(22, 42), 4.6, random.uniform(0.2, 0.7)), enlarged)
    presenter = _person(random, -5 * side, random.uniform(2.4, 3.8)).stand(2)
    presenter.go(55 * side, random.uniform(0.7, BRISK)).stand(1).go(-125 * side, BRISK)
    return Script(presenter.time + 18, presenter, likeness=likeness)


def poster(random: Random) -> Script:
    return _past_likeness(random, "poster", random.uniform(1, 2.2))


def screen(random: Random) -> Script:
    return _past_likeness(random, "screen", random.uniform(1.3, 1.8))


def slide(random: Random) -> Script:
    """Their portrait is on the wall before they come in, and they walk about beside it."""
    side = _side(random)
    likeness = Likeness(
        "poster", Place(side * random.uniform(8, 20), 4.6, random.uniform(0.4, 0.8)), random.uniform(1, 2.2)
    )
    presenter = _person(random, -125 * side, random.uniform(2.4, 3.8)).stand(random.uniform(2, 5))
    presenter.appear(-42 * side).go(-10 * side, random.uniform(0.7, BRISK)).stand(1)
    return Script(24, _pace(random, presenter, 24, 2.4, 3.8), likeness=likeness)


def lights(random: Random) -> Script:
    cues = [(4, Light()), (5, Light(0.15, 0.2)), (12, Light(0.15, 0.2)), (12.3, Light(0.15, 0.25, 1))]
    cues += [(19, Light(0.15, 0.25, 1)), (21, Light(1.7, 0.3, 0, 25))]
    times, levels = [time for time, _ in cues], np.array([light for _, light in cues])
    guest = _person(random, 30 * _side(random), 4.0).until(30)
    script = Script(30, _pacer(random, 30, 2.2, 3.5), [guest])
    script.light = lambda time: Light(*(float(np.interp(time, times, level)) for level in levels.T))
    return script


def hall(random: Random) -> Script:
    seats = [
        (-36 + 8 * seat + 2.7 * row, 6.9 - 0.3 * row, -0.35 - 0.3 * row)
        for row in range(4)
        for seat in range(10)
    ]
    audience = [Walker(random, bearing + random.uniform(-1, 1), *seat).until(30) for bearing, *seat in seats]
    presenter = Walker(random, random.uniform(-8, 8), random.uniform(7, 10), 0.6).stand(3)
    return Script(30, _pace(random, presenter, 30, 7, 10), audience, sensor=(2304, 1296))


def guests_only(random: Random) -> Script:
    return Script(20, None, [_pacer(random, 20, near, near + 0.5) for near in (1.6, 2.5, 3.5)])


def panel(random: Random) -> Script:
    """Two take turns, and put a word into each other's. A third, between them, only listens."""
    side, distance, time, turns = _side(random), random.uniform(2.2, 2.8), 1.5, list[Turn]()
    for number in range(6):
        seat, end = number % 2, time + random.uniform(4, 6)
        aside = random.uniform(time + 2.5, end - 1)
        turns += [Turn(seat, time, aside), Turn(1 - seat, aside + 0.1, aside + 0.45, True)]
        turns.append(Turn(seat, aside + 0.55, end))
        time = end + random.uniform(0.2, 0.6)
    first, *others = (
        _person(random, bearing * side, distance, 0.015).until(time) for bearing in (-12, 12, 0)
    )
    return Script(time, first, others, turns=turns)


SCENARIOS: dict[str, Callable[[Random], Script]] = {
    scenario.__name__.replace("_", "-"): scenario
    for scenario in (
        still,
        step,
        walk,
        crossing,
        turn_away,
        leave_return,
        poster,
        screen,
        slide,
        lectern,
        lights,
        hall,
        guests_only,
        panel,
    )
}
