"""Whom to follow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from math import log

from camop.core.geometry import Box
from camop.core.optics import STILL, Angles
from camop.core.zones import Zone
from camop.follow.decoys import Decoys
from camop.tracking.scene import Sighting

HANDOVER = 1.0  # seconds for which a presenter of higher priority must be there before the camera turns
PICK_KEPT, ANYONE_KEPT = 10.0, 2.0  # seconds of waiting for someone picked by hand; for someone camop chose
BREAK, STEP, GROWTH = (
    0.7,
    2.0,
    0.25,
)  # between a track and its heir: seconds, face sizes, the log of their ratio
ROLL_CALL = 0.4  # the longest wait, at first, for the recognizer to see everyone: a decoy may be among them


class Mode(StrEnum):
    PRESENTER = "presenter"
    ANYONE = "anyone"
    GROUP = "group"
    SPEAKER = "speaker"


@dataclass(eq=False)
class Pick:
    """Someone to stay with, named or not."""

    track: int  # that they had when they were picked
    name: str | None
    timeout: float  # seconds for which they are waited for
    since: float = 0.0
    missing_since: float | None = None


class TargetSelector:
    def __init__(self, mode: Mode, presenters: Sequence[str] = (), ignore: Sequence[Zone] = ()) -> None:
        self.picked: Pick | None = None  # by the user
        self.chosen: Pick | None = None  # by the mode `anyone`
        self.configure(mode, presenters, ignore)
        self.floor: int | None = None  # the track of whoever has it, from whoever listens
        self.steering = False  # a head turns to the target, and so may lose sight of everyone else
        self._decoys = Decoys()
        self.target: Sighting | None = None
        self._last_track: int | None = None
        self._last: tuple[float, Sighting] | None = None  # the latest target, and when
        self._waiting_since: float | None = None

    def configure(self, mode: Mode, presenters: Sequence[str], ignore: Sequence[Zone]) -> None:
        """`presenters` are in order of priority."""
        self.mode, self.presenters, self._ignore = mode, list(presenters), tuple(ignore)
        self.chosen = self.chosen if mode is Mode.ANYONE else None

    def pick(self, person: Sighting, timeout: float = PICK_KEPT) -> None:
        self.picked, self.chosen = Pick(person.track, person.name, timeout), None

    def release(self) -> None:
        if self.picked:
            self.picked = self._last_track = None

    @property
    def kept(self) -> Pick | None:
        """Whom the sightings must mark as `picked`."""
        return self.picked or self.chosen

    @property
    def ignored(self) -> tuple[Zone, ...]:
        """The user's ignore zones, and those of the posters and screens found lately."""
        return self._ignore + self._decoys.zones

    def choose(self, time: float, people: Sequence[Sighting], pose: Angles = STILL) -> Sighting | None:
        """An ignore zone keeps a person from being chosen. Someone already followed may walk through it."""
        current = next((person for person in people if person.track == self._last_track), None)
        eligible = [
            p for p in people if p is current or not any(zone.holds(p.angles) for zone in self._ignore)
        ]
        if self.picked:
            self._decoys.watch(time, pose, people, current)
            self.target = self._find(self.picked, time, people)
            if _given_up(self.picked, time):
                self.release()
        elif self.mode is Mode.PRESENTER:
            current = current if current and current.name in self.presenters else None
            self._decoys.watch(time, pose, people, current)
            self.target = self._presenter(time, eligible, current)
        elif self.mode is Mode.GROUP:
            self.target = _group(eligible)
        elif self.mode is Mode.SPEAKER:
            speaking = (person for person in eligible if person.track == self.floor)
            self.target = next(speaking, None) or _group(eligible)
        else:
            self._decoys.watch(time, pose, people, current)
            self.target = self._anyone(time, people, eligible)
        if self.target:
            self._last_track, self._last = self.target.track, (time, self.target)
        return self.target

    def _find(self, pick: Pick, time: float, people: Sequence[Sighting]) -> Sighting | None:
        namesakes = (p for p in people if pick.name and p.name == pick.name and not self._decoys.is_decoy(p))
        if found := next((person for person in people if person.picked), None) or next(namesakes, None):
            pick.name, pick.missing_since = found.name or pick.name, None
        elif pick.missing_since is None:
            pick.missing_since = time
        return found

    def _anyone(self, time: float, people: Sequence[Sighting], eligible: list[Sighting]) -> Sighting | None:
        """One person, for as long as they stay. A picture is chosen last, and gives way to anyone alive."""
        alive = [person for person in eligible if not self._decoys.is_picture(person)]
        if self.chosen:
            if found := self._find(self.chosen, time, people):
                self.chosen.timeout = min(
                    (time - self.chosen.since) / 2, ANYONE_KEPT
                )  # a glimpse earns no wait
            if not (_given_up(self.chosen, time) or (found and self._decoys.unmask(found, alive))):
                return found
        first = min(alive or eligible, key=lambda person: (not person.seen, person.track), default=None)
        if first:
            self.chosen = Pick(first.track, first.name, 0.0, since=time)
        return first

    def _presenter(self, time: float, people: list[Sighting], current: Sighting | None) -> Sighting | None:
        matches = [p for p in people if p.name in self.presenters and p is not current]
        namesakes = [match for match in matches if current and match.name == current.name]
        if current and (real := self._decoys.unmask(current, namesakes)):
            return real
        if not (current and current.measured) and (heir := self._heir(time, matches)):
            self._decoys.clear(heir)
            return heir
        genuine = [match for match in matches if not self._decoys.is_decoy(match)]
        # Someone alive whose face has not been read may be the presenter, and a picture is not.
        if self.steering or any(not (p.legible or self._decoys.is_picture(p)) for p in people):
            genuine = [match for match in genuine if not self._decoys.is_picture(match)]
            current = None if current and self._decoys.is_picture(current) else current
        first = min(map(self._rank, genuine), default=None)
        best = self._decoys.likeliest([match for match in genuine if self._rank(match) == first])
        if best is None or (current and (self._rank(best), current.measured) > (self._rank(current), False)):
            self._waiting_since = None
            return current
        if current:
            wait = 0.0 if best.name == current.name else HANDOVER
        else:
            wait = ROLL_CALL if self._last_track is None and not all(p.checked for p in people) else 0.0
        self._waiting_since = time if self._waiting_since is None else self._waiting_since
        return best if time - self._waiting_since >= wait else current

    def _heir(self, time: float, matches: Sequence[Sighting]) -> Sighting | None:
        """The same person on a new track, where the last broke off: even before their own picture."""
        if not self._last or time - self._last[0] > BREAK:
            return None
        last = self._last[1]
        alike = (
            it
            for it in matches
            if it.name == last.name and it.track > last.track and abs(log(it.size / last.size)) < GROWTH
        )
        near = (it for it in alike if it.angles.distance(last.angles) < STEP * last.size)
        return min(near, key=lambda it: it.angles.distance(last.angles), default=None)

    def _rank(self, person: Sighting) -> int:
        return self.presenters.index(str(person.name))


def _given_up(pick: Pick, time: float) -> bool:
    return pick.missing_since is not None and time - pick.missing_since >= pick.timeout


def _group(people: list[Sighting]) -> Sighting | None:
    """The middle of everyone, as if that were one face."""
    if not people:
        return None
    left, top = min(p.box.x for p in people), min(p.box.y for p in people)
    right, bottom = max(p.box.x + p.box.w for p in people), max(p.box.y + p.box.h for p in people)
    pans, tilts = zip(*(person.angles for person in people), strict=True)
    middle = Angles((min(pans) + max(pans)) / 2, (min(tilts) + max(tilts)) / 2)
    eldest = min(people, key=lambda person: person.track)
    return replace(
        eldest, box=Box(left, top, right - left, bottom - top), angles=middle, name=None, measured=True
    )
