"""Whom to follow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from camop.core.geometry import Box
from camop.core.optics import Angles
from camop.core.zones import Zone
from camop.follow.decoys import Decoys
from camop.tracking.scene import Sighting

HANDOVER = 1.0  # seconds for which a presenter of higher priority must be there before the camera turns
PICK_KEPT = 10.0  # seconds for which someone picked by hand is waited for
ROLL_CALL = 0.4  # the longest wait, at first, for the recognizer to see everyone: a double may be among them


class Mode(StrEnum):
    PRESENTER = "presenter"
    ANYONE = "anyone"
    GROUP = "group"
    SPEAKER = "speaker"


@dataclass
class Pick:
    """Whom the user chose by hand."""

    track: int
    name: str | None
    missing_since: float | None = None


class TargetSelector:
    def __init__(self, mode: Mode, presenters: Sequence[str] = (), ignore: Sequence[Zone] = ()) -> None:
        self.configure(mode, presenters, ignore)
        self.picked: Pick | None = None
        self.floor: int | None = None  # the track of whoever has it, from whoever listens
        self._decoys = Decoys()
        self.target: Sighting | None = None
        self._last_track: int | None = None
        self._waiting_since: float | None = None

    def configure(self, mode: Mode, presenters: Sequence[str], ignore: Sequence[Zone]) -> None:
        """`presenters` are in order of priority."""
        self.mode, self.presenters, self._ignore = mode, list(presenters), tuple(ignore)

    def pick(self, track: int, name: str | None) -> None:
        self.picked = Pick(track, name)

    def release(self) -> None:
        if self.picked:
            self.picked = self._last_track = None

    @property
    def ignored(self) -> tuple[Zone, ...]:
        """The user's ignore zones, and those of the posters and screens found so far."""
        return self._ignore + self._decoys.zones

    def choose(self, time: float, faces: Sequence[Sighting]) -> Sighting | None:
        """An ignore zone keeps a face from being picked. Someone already followed may walk through it."""
        current = next((face for face in faces if face.track == self._last_track), None)
        eligible = [
            f for f in faces if f is current or not any(zone.holds(f.angles) for zone in self._ignore)
        ]
        if self.picked:
            self._decoys.watch(faces, current)
            self.target = self._find(self.picked, time, faces)
        elif self.mode is Mode.PRESENTER:
            current = current if current and current.name in self.presenters else None
            self._decoys.watch(faces, current)
            self.target = self._presenter(time, eligible, current)
        elif self.mode is Mode.GROUP:
            self.target = _group(eligible)
        elif self.mode is Mode.SPEAKER:
            speaking = (face for face in eligible if face.track == self.floor)
            self.target = next(speaking, None) or _group(eligible)
        else:
            self.target = current or min(eligible, key=lambda face: face.track, default=None)
        if self.target:
            self._last_track = self.target.track
        return self.target

    def _find(self, pick: Pick, time: float, faces: Sequence[Sighting]) -> Sighting | None:
        namesakes = (f for f in faces if pick.name and f.name == pick.name and not self._decoys.is_double(f))
        if found := next((f for f in faces if f.track == pick.track), None) or next(namesakes, None):
            pick.track, pick.missing_since = found.track, None
        elif pick.missing_since is None:
            pick.missing_since = time
        elif time - pick.missing_since > PICK_KEPT:
            self.release()
        return found

    def _presenter(self, time: float, faces: list[Sighting], current: Sighting | None) -> Sighting | None:
        matches = [
            face for face in faces if face.name in self.presenters and face.seen and face is not current
        ]
        namesakes = [face for face in matches if current and face.name == current.name]
        if current and (real := self._decoys.unmask(current, namesakes)):
            return real
        genuine = [face for face in matches if not self._decoys.is_double(face)]
        first = min(map(self._rank, genuine), default=None)
        best = self._decoys.likeliest([face for face in genuine if self._rank(face) == first])
        if best is None or (current and (self._rank(best), current.seen) > (self._rank(current), False)):
            self._waiting_since = None
            return current
        if current:
            wait = 0.0 if best.name == current.name else HANDOVER
        else:
            wait = ROLL_CALL if self._last_track is None and not all(face.checked for face in faces) else 0.0
        self._waiting_since = time if self._waiting_since is None else self._waiting_since
        return best if time - self._waiting_since >= wait else current

    def _rank(self, face: Sighting) -> int:
        return self.presenters.index(str(face.name))


def _group(faces: list[Sighting]) -> Sighting | None:
    """The middle of everyone, as if that were one face."""
    if not faces:
        return None
    left, top = min(f.box.x for f in faces), min(f.box.y for f in faces)
    right, bottom = max(f.box.x + f.box.w for f in faces), max(f.box.y + f.box.h for f in faces)
    pans, tilts = zip(*(face.angles for face in faces), strict=True)
    middle = Angles((min(pans) + max(pans)) / 2, (min(tilts) + max(tilts)) / 2)
    eldest = min(faces, key=lambda face: face.track)
    return replace(
        eldest, box=Box(left, top, right - left, bottom - top), angles=middle, name=None, measured=True
    )
