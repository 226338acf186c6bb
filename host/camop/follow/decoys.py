"""Tell the presenter from their own picture on a poster, a slide or a screen."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from camop.core.optics import Angles
from camop.core.zones import Zone
from camop.tracking.scene import Sighting

# In face sizes, more than: a box's own jitter; a picture ever moves; a face on a screen moves.
JITTER, STIR, ROAM = 0.03, 0.15, 4.0
POSE_ERROR = 2.5  # degrees by which a fixed thing seems to move while loose servos turn
SMOOTHED = 4  # looks
MARGIN, REACH = 1.2, 3.0  # face sizes that are ignored round a decoy; from its first place, at the most
WIDEST, EXPIRY = 20.0, 300.0  # a learnt zone's degrees at the most; its seconds after the last proof
MOST_ZONES, MOST_TRAILS = 32, 400


@dataclass
class Trail:
    place: Angles  # smoothed, so that a box's jitter is no motion
    ground: Zone  # everywhere that it has been
    poses: Zone  # and that the camera has pointed meanwhile
    beside: set[str] = field(default_factory=set)  # who was followed elsewhere while this track was seen
    looks: int = 1
    stirred: bool = False

    def add(self, angles: Angles, pose: Angles) -> None:
        self.looks += 1
        share = 1 / min(self.looks, SMOOTHED)
        self.place = Angles(*(old + share * (new - old) for old, new in zip(self.place, angles, strict=True)))
        here = Zone.around(self.place)
        self.ground = here if self.looks < SMOOTHED else self.ground.joined(here)
        self.poses = self.poses.joined(Zone.around(pose))

    @property
    def moved(self) -> float:
        """Degrees that the camera's own turning cannot account for."""
        return max(self.ground.span - min(self.poses.span, POSE_ERROR), 0)


@dataclass
class Learnt:
    zone: Zone
    bounds: Zone  # that it may never outgrow
    proved_at: float


class Decoys:
    def __init__(self) -> None:
        self._learnt: list[Learnt] = []
        self._trails: dict[int, Trail] = {}

    @property
    def zones(self) -> tuple[Zone, ...]:
        return tuple(learnt.zone for learnt in self._learnt)

    def watch(self, time: float, pose: Angles, people: Sequence[Sighting], target: Sighting | None) -> None:
        """Nobody is in two places: a match seen beside the target is remembered as a zone to ignore."""
        self._learnt = [it for it in self._learnt[-MOST_ZONES:] if time - it.proved_at < EXPIRY]
        while len(self._trails) > MOST_TRAILS:
            del self._trails[next(iter(self._trails))]
        for person in people:
            trail = self._trails.pop(person.track, None)
            trail = trail or Trail(person.angles, Zone.around(person.angles), Zone.around(pose))
            self._trails[person.track] = trail  # last in the order, as the latest seen
            if not person.measured:
                continue
            trail.add(person.angles, pose)
            trail.stirred |= trail.moved > STIR * person.size
            if target and target.name and target.measured and person.track != target.track:
                if person.name == target.name or not person.lifelike:
                    trail.beside.add(target.name)
                if person.name == target.name and not self._walks(person):
                    self._cover(person, time)

    def is_picture(self, person: Sighting) -> bool:
        """It has no body to speak of, and has never stirred."""
        return not (person.lifelike or self._trails[person.track].stirred)

    def is_decoy(self, match: Sighting) -> bool:
        """Whoever walks is no decoy, wherever they are and whoever they were seen beside."""
        suspect = match.name in self._trails[match.track].beside
        return (
            suspect or any(zone.overlaps(Zone.around(match.angles, match.size)) for zone in self.zones)
        ) and not self._walks(match)

    def clear(self, person: Sighting) -> None:
        """Of suspicion."""
        self._trails[person.track].beside.clear()

    def likeliest(self, matches: Sequence[Sighting]) -> Sighting | None:
        """Of several matches, one that moves; of those the smallest, since screens enlarge. None: wait."""
        matches = [match for match in matches if not self.is_picture(match)] or matches
        if len(matches) < 2:
            return next(iter(matches), None)
        *_, second, first = sorted(matches, key=self._moved)
        if self._moved(first) > max(JITTER, 2 * self._moved(second)):
            return first
        moving = [match for match in matches if self._moved(match) > STIR]
        return min(moving, key=lambda match: match.size, default=None)

    def unmask(self, target: Sighting, matches: Sequence[Sighting]) -> Sighting | None:
        """The real person, if `target` has never stirred and one of `matches` is plainly more alive."""
        if not self._trails[target.track].stirred:
            for match in matches:
                alive = match.lifelike and self._moved(match) > STIR and self.is_picture(target)
                if alive or self._walks(match):
                    ground = self._trails[match.track].ground
                    self._learnt = [it for it in self._learnt if not it.zone.overlaps(ground)]
                    self.clear(match)
                    return match
        return None

    def _moved(self, person: Sighting) -> float:
        return self._trails[person.track].moved / person.size

    def _walks(self, person: Sighting) -> bool:
        return person.lifelike and self._moved(person) > ROAM

    def _cover(self, decoy: Sighting, time: float) -> None:
        cover = Zone.around(decoy.angles, MARGIN * decoy.size)
        first = self._trails[decoy.track].ground
        learnt = next((it for it in self._learnt if it.zone.overlaps(first)), None)
        if not learnt:
            bounds = Zone.around(decoy.angles, min(REACH * decoy.size, WIDEST / 2))
            self._learnt.append(learnt := Learnt(cover, bounds, time))
        learnt.zone, learnt.proved_at = learnt.zone.joined(cover).within(learnt.bounds), time
