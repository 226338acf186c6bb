"""When to run the recognizer: on a face that is new, doubtful or due, and never on every frame."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf

from camop.core.geometry import Image
from camop.tracking.belief import VOUCHED
from camop.tracking.change_gate import ChangeGate, glimpse
from camop.tracking.identity import SURE_LINK, Identity
from camop.tracking.track import Track

RECHECK, RECHECK_UNSURE = 2.0, 0.25  # seconds, for someone who has a name
FIRST_WAIT, LONGEST_WAIT, RELAXED = (
    0.015,
    2.0,
    15.0,
)  # seconds, for someone with none; times that, with a target
BLINK = 0.15  # seconds unseen after which a face is checked again
WORTH_READING, CLEARER = 0.15, 0.2  # legibility: the least; a gain that earns a fresh start
CHECKS_A_SECOND, URGENT_CHECKS_A_SECOND, CHECKS_AT_ONCE, CHECKS_AT_FIRST = (
    2.0,
    45.0,
    4.0,
    12.0,
)  # of those with none


@dataclass(slots=True)
class Checks:
    count: int = 0  # since there was cause to begin again
    latest: float = -inf
    seen_at: float = -inf
    best: float = 0.0  # legibility
    gate: ChangeGate = field(default_factory=ChangeGate)


class RecognitionScheduler:
    def __init__(self) -> None:
        self._checks: defaultdict[Track, Checks] = defaultdict(Checks)
        self._credit = CHECKS_AT_FIRST

    def had_its_turn(self, track: Track) -> bool:
        return self._checks[track].latest > -inf or not (
            track.face and track.face.legibility >= WORTH_READING
        )

    def due(
        self,
        identities: Mapping[Track, Identity],
        found: Sequence[Track],
        image: Image,
        effort: float,
        urgent: bool,
    ) -> list[Track]:
        """Of the tracks just found. Those with no name share an allowance, longest waiting first."""
        for track in self._checks.keys() - identities.keys():
            del self._checks[track]
        chosen = []
        for track in sorted(found, key=lambda track: (self._checks[track].latest, -track.box.size)):
            if (
                not track.face
                or (legibility := track.face.legibility * (1 if track.clear else 0.5)) < WORTH_READING
            ):
                continue
            checks, identity = self._checks[track], identities[track]
            if track.margin < SURE_LINK or legibility > checks.best + CLEARER:
                checks.count, checks.best = min(checks.count, 1), legibility
            if identity.name or identity.picked:
                due = _named_is_due(track, identity, checks, image)
            else:
                wait = min(FIRST_WAIT * 2.0 ** min(checks.count, 8), LONGEST_WAIT) * (
                    1 if urgent else RELAXED
                )
                due = track.found_at - checks.latest >= wait and self._credit >= 1
                self._credit -= due
            checks.seen_at = track.found_at
            if due:
                checks.count, checks.latest = checks.count + 1, track.found_at
                checks.gate.take(glimpse(image, track.box), checked=True)
                chosen.append(track)
        self._credit = min(
            self._credit + effort * (URGENT_CHECKS_A_SECOND if urgent else CHECKS_A_SECOND), CHECKS_AT_ONCE
        )
        return chosen


def _named_is_due(track: Track, identity: Identity, checks: Checks, image: Image) -> bool:
    sure = all(belief.past >= VOUCHED for belief in identity.beliefs.values() if belief.held)
    waited, look = track.found_at - checks.latest, glimpse(image, track.box)
    returned = track.found_at - checks.seen_at > BLINK and waited >= RECHECK_UNSURE and not track.standing
    if waited >= (RECHECK if sure else RECHECK_UNSURE) or track.margin < SURE_LINK or returned:
        return True
    if not checks.gate.steady(look):
        return True
    checks.gate.take(look, checked=False)
    return False
