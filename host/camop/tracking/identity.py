"""Who a track is: evidence gathered over time, and checked again whenever there is doubt."""

from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np

from camop.core.geometry import Array, clamp
from camop.people.matcher import Matcher
from camop.tracking.change_gate import ChangeGate
from camop.vision.recognizer import AlignedFace

# Evidence is the sum of each look's score above or below the matcher's `known` threshold.
NAMED, GUEST, MOST = 0.06, -0.15, 0.3
CLEAR_QUALITY = 0.82  # only a face this good can prove that it is someone else
UNLIKE = 0.2  # this far under the `known` threshold, a face is nothing like the person

# Today's look: faces that the gallery itself has confirmed. They vouch for a face, but never for each other.
LOOKS_KEPT, TODAY_HANDICAP, NOVEL = 12, 0.15, 0.85
# Faces seen beside a person are not that person, however alike. One this much more like them is them again.
BYSTANDERS_KEPT, BYSTANDER_MARGIN = 48, 0.1
CONTESTED_DROP = 0.3  # the most that a contested face may score below the track's usual


class Verdict(Enum):
    SAME = auto()
    UNSURE = auto()
    OTHER = auto()


@dataclass(slots=True)
class Identity:
    """What is known of one track."""

    name: str | None = None
    evidence: Array | None = None  # for each person of the matcher
    checked_at: float = -np.inf
    checks: int = 0
    verdict: Verdict = Verdict.UNSURE  # of the last check
    legible: bool = True
    whole: bool = True  # the face at the last check was neither cut off nor covered
    usual: float = 0.0  # the score of its confirmed faces
    portrait: AlignedFace | None = None  # the last clear one while it has no name, until that is put to use
    glimpses: ChangeGate = field(default_factory=ChangeGate)

    @property
    def guest(self) -> bool:
        return self.evidence is not None and self.evidence.max() <= GUEST


class Identifier:
    def __init__(self, matcher: Matcher) -> None:
        self.matcher, self._recognizer = matcher, matcher.recognizer
        self._today: dict[str, deque[AlignedFace]] = {}
        self._bystanders: dict[str, deque[AlignedFace]] = {}
        self.confirmed: deque[tuple[str, AlignedFace]] = deque(maxlen=LOOKS_KEPT)  # the latest, clear or not

    @property
    def _unlike(self) -> float:
        return self.matcher.known - UNLIKE

    def adopt(self, matcher: Matcher) -> None:
        """Today's faces still count, if the same model embedded them."""
        kept = matcher.names if matcher.recognizer.hash == self._recognizer.hash else []
        self.matcher, self._recognizer = matcher, matcher.recognizer
        self.confirmed = deque((look for look in self.confirmed if look[0] in kept), LOOKS_KEPT)
        self._today = {name: looks for name, looks in self._today.items() if name in kept}
        self._bystanders = {name: looks for name, looks in self._bystanders.items() if name in kept}

    def learn(self, identity: Identity, portrait: AlignedFace, whole: bool = True) -> None:
        """Add one look to the evidence about a track with no name. Part of a face never counts against it."""
        identity.whole = whole
        identity.legible = self._recognizer.usable(portrait)
        if identity.legible:
            weight = clamp((portrait.quality - self._recognizer.min_quality) * 10 + 0.3, 0, 1)
            scores = self._scores(portrait)
            gain = weight * (scores - self.matcher.known)
            gain = gain if whole else np.maximum(gain, 0)
            identity.evidence = np.clip(
                gain if identity.evidence is None else identity.evidence + gain, GUEST, MOST
            )
            if identity.evidence.max() >= NAMED:
                identity.name, identity.verdict = self.matcher.names[identity.evidence.argmax()], Verdict.SAME
                identity.usual, identity.portrait = float(scores[identity.evidence.argmax()]), None
                self._remember(identity.name, portrait)
            elif whole and portrait.quality >= CLEAR_QUALITY:
                identity.portrait = portrait

    def seen_beside(self, name: str, identity: Identity) -> None:
        """Note that an unnamed track is in view together with the named person."""
        portrait, identity.portrait = identity.portrait, None
        if portrait and self.matcher.score(portrait, name) < self.matcher.known + NAMED:
            _keep(self._bystanders.setdefault(name, deque(maxlen=BYSTANDERS_KEPT)), portrait)

    def judge(self, identity: Identity, portrait: AlignedFace, contested: bool) -> Verdict:
        """Whether a face is still the named person's. Where two could claim it, the bar is higher."""
        name, known = str(identity.name), self.matcher.known
        if not self._recognizer.usable(portrait):
            return Verdict.UNSURE
        scores = self._scores(portrait)
        score = scores[self.matcher.names.index(name)]
        if score < scores.max() >= known:
            return Verdict.OTHER
        if score >= (max(known, identity.usual - CONTESTED_DROP) if contested else self._recognizer.same):
            if not contested:
                identity.usual += 0.3 * (float(score) - identity.usual)
                self._remember(name, portrait)
            return Verdict.SAME
        return Verdict.OTHER if score < self._unlike and portrait.quality >= CLEAR_QUALITY else Verdict.UNSURE

    def _scores(self, portrait: AlignedFace) -> Array:
        scores = self.matcher.scores(portrait)
        for name, looks in self._today.items():
            person = self.matcher.names.index(name)
            if scores[person] >= self._unlike:
                scores[person] = max(scores[person], max(map(portrait.similarity, looks)) - TODAY_HANDICAP)
        for name, others in self._bystanders.items():
            person = self.matcher.names.index(name)
            if (
                scores[person] >= self._unlike
                and max(map(portrait.similarity, others))
                > max(scores[person], self.matcher.known) + BYSTANDER_MARGIN
            ):
                scores[person] = 0
        return scores

    def _remember(self, name: str, portrait: AlignedFace) -> None:
        if self.matcher.score(portrait, name) >= self.matcher.known:
            self.confirmed.append((name, portrait))
            if portrait.quality >= CLEAR_QUALITY:
                _keep(self._today.setdefault(name, deque(maxlen=LOOKS_KEPT)), portrait)


def _keep(looks: deque[AlignedFace], portrait: AlignedFace) -> None:
    if all(portrait.similarity(look) < NOVEL for look in looks):
        looks.append(portrait)
