"""Tell the presenter from their own picture on a poster or a screen."""

from collections.abc import Sequence
from dataclasses import dataclass

from camop.core.optics import Angles
from camop.core.zones import Zone
from camop.tracking.scene import Sighting

MARGIN = 1.2  # face sizes around a double that are ignored with it
# In face sizes, more than: a box's own jitter; a picture ever moves; a face on a screen moves.
JITTER, STIR, ROAM = 0.03, 0.2, 4.0
POSE_ERROR = 2.5  # degrees by which a fixed thing seems to move while loose servos turn
SMOOTHED = 4  # looks
MOST_ZONES, MOST_HISTORIES = 32, 400


@dataclass
class Trail:
    place: Angles  # smoothed, so that a box's jitter is no motion
    ground: Zone  # everywhere that it has been
    beside: set[str]  # who was followed, and seen elsewhere, while this track was seen
    zone: int | None = None
    looks: int = 1

    def add(self, angles: Angles) -> None:
        self.looks += 1
        share = 1 / min(self.looks, SMOOTHED)
        self.place = Angles(*(old + share * (new - old) for old, new in zip(self.place, angles, strict=True)))
        here = Zone.around(self.place)
        self.ground = here if self.looks < SMOOTHED else self.ground.joined(here)


class Decoys:
    def __init__(self) -> None:
        self._zones: dict[int, Zone] = {}
        self._history: dict[int, Trail] = {}

    @property
    def zones(self) -> tuple[Zone, ...]:
        return tuple(self._zones.values())

    def watch(self, faces: Sequence[Sighting], target: Sighting | None) -> None:
        """Nobody is in two places: a match seen beside the target is remembered as a zone to ignore."""
        while len(self._history) > MOST_HISTORIES:
            del self._history[next(iter(self._history))]
        for face in faces:
            history = self._history.pop(face.track, None) or Trail(
                face.angles, Zone.around(face.angles), set()
            )
            self._history[face.track] = history  # last in the order, as the latest seen
            if face.measured:
                history.add(face.angles)
            if target and target.name and target.seen and face.seen and face.track != target.track:
                history.beside.add(target.name)
            if face.name in history.beside:
                self._cover(face, history)

    def is_double(self, face: Sighting) -> bool:
        return face.name in self._history[face.track].beside or any(
            zone.holds(face.angles) for zone in self.zones
        )

    def likeliest(self, matches: Sequence[Sighting]) -> Sighting | None:
        """Of several matches, one that moves; of those the smallest, since screens enlarge. None: wait."""
        if len(matches) < 2:
            return next(iter(matches), None)
        *_, second, first = sorted(matches, key=lambda face: self._moved(face) / face.size)
        if self._moved(first) / first.size > max(JITTER, 2 * self._moved(second) / second.size):
            return first
        moving = [face for face in matches if self._moved(face) > STIR * face.size]
        return min(moving, key=lambda face: face.size, default=None)

    def unmask(self, target: Sighting, matches: Sequence[Sighting]) -> Sighting | None:
        """The real person, if one of `matches` walks about while `target` has never stirred."""
        if self._moved(target) < POSE_ERROR:
            for face in matches:
                if self._moved(face) > ROAM * face.size + POSE_ERROR:
                    history = self._history[face.track]
                    self._zones.pop(face.track if history.zone is None else history.zone, None)
                    history.beside, history.zone = set(), None
                    return face
        return None

    def _moved(self, face: Sighting) -> float:
        return self._history[face.track].ground.span

    def _cover(self, face: Sighting, history: Trail) -> None:
        if history.zone is None:
            history.zone = next(
                (key for key, zone in self._zones.items() if zone.holds(face.angles)), face.track
            )
        cover = Zone.around(face.angles, MARGIN * face.size)
        self._zones[history.zone] = cover.joined(self._zones.get(history.zone, cover))
        if len(self._zones) > MOST_ZONES:
            del self._zones[next(iter(self._zones))]
