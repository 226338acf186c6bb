"""Who a track is: evidence gathered over time, and checked again whenever there is doubt."""

from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from camop.faces.recognizer import Portrait
from camop.geometry import Array, clamp
from camop.people.roster import Roster
from camop.tracking.glimpses import Glimpses

# Evidence is the sum of each look's score above or below the recognizer's `known` threshold.
NAMED, GUEST, MOST = 0.06, -0.15, 0.3
CLEAR_QUALITY = 0.82  # only a face this good can prove that it is someone else
UNLIKE = 0.2

# Today's look: faces that the gallery itself has confirmed. They vouch for a face, but never for each other.
LOOKS_KEPT, TODAY_HANDICAP, NOVEL = 12, 0.15, 0.85


class Verdict(Enum):
    SAME = auto()
    UNSURE = auto()
    OTHER = auto()


@dataclass(slots=True)
class Identity:
    """What is known of one track."""

    name: str | None = None
    evidence: Array | None = None  # for each person of the roster
    checked_at: float = -np.inf
    checks: int = 0
    verdict: Verdict = Verdict.UNSURE  # of the last check
    legible: bool = True
    whole: bool = True  # the face at the last check was neither cut off nor covered
    glimpses: Glimpses = field(default_factory=Glimpses)

    @property
    def guest(self) -> bool:
        return self.evidence is not None and self.evidence.max() <= GUEST


class Identifier:
    def __init__(self, roster: Roster) -> None:
        self.roster, self._recognizer = roster, roster.recognizer
        self._today: dict[str, deque[Portrait]] = {}

    def learn(self, identity: Identity, portrait: Portrait, whole: bool = True) -> None:
        """Add one look to the evidence about a track with no name. Part of a face never counts against it."""
        identity.whole = whole
        identity.legible = self._recognizer.usable(portrait)
        if identity.legible:
            weight = clamp((portrait.quality - self._recognizer.min_quality) * 10 + 0.3, 0, 1)
            gain = weight * (self._scores(portrait) - self._recognizer.known)
            gain = gain if whole else np.maximum(gain, 0)
            identity.evidence = np.clip(
                gain if identity.evidence is None else identity.evidence + gain, GUEST, MOST
            )
            if identity.evidence.max() >= NAMED:
                identity.name, identity.verdict = self.roster.names[identity.evidence.argmax()], Verdict.SAME
                self._remember(identity.name, portrait)

    def judge(self, name: str, portrait: Portrait, contested: bool) -> Verdict:
        """Whether a face is still the named person's. Where two could claim it, the bar is higher."""
        if not self._recognizer.usable(portrait):
            return Verdict.UNSURE
        scores = self._scores(portrait)
        score = scores[self.roster.names.index(name)]
        if score < scores.max() >= self._recognizer.known:
            return Verdict.OTHER
        if score >= (self._recognizer.known if contested else self._recognizer.same):
            if not contested:
                self._remember(name, portrait)
            return Verdict.SAME
        return Verdict.OTHER if score < UNLIKE and portrait.quality >= CLEAR_QUALITY else Verdict.UNSURE

    def _scores(self, portrait: Portrait) -> Array:
        scores = self.roster.scores(portrait)
        for name, looks in self._today.items():
            person = self.roster.names.index(name)
            if scores[person] >= UNLIKE:
                scores[person] = max(scores[person], max(map(portrait.likeness, looks)) - TODAY_HANDICAP)
        return scores

    def _remember(self, name: str, portrait: Portrait) -> None:
        if portrait.quality >= CLEAR_QUALITY and self.roster.score(portrait, name) >= self._recognizer.known:
            looks = self._today.setdefault(name, deque(maxlen=LOOKS_KEPT))
            if all(portrait.likeness(look) < NOVEL for look in looks):
                looks.append(portrait)
