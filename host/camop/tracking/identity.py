"""Who each track is: for each name, one sum of log odds from faces, clothes and the track's own past."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import inf

from camop.core.geometry import Array
from camop.people.matcher import Matcher
from camop.tracking.belief import CLOTHES_SETTLE, KEPT, MOST, NAMED, TELLING, VOUCHED, Belief, LastSeen, prior
from camop.tracking.face_evidence import CLEAR, PICKED, FaceEvidence
from camop.tracking.outfit import Outfit
from camop.tracking.track import Track
from camop.vision.recognizer import AlignedFace

SURE_LINK = 3.0  # a link with a smaller margin may be a swap, so the past counts for no more than that margin
SWAPPED = 1.0  # the margin between two people who may have changed places unseen
UNCOVERED = 0.5  # the most of a body that may be hidden while its clothes are learnt
FIRST_IMPRESSION = 1.5  # seconds of views that are learnt on less assurance
TOGETHER = 0.45  # seconds within which two people count as seen at once
MOST_OUTFITS = 16


@dataclass(slots=True)
class Identity:
    """What is known of one track."""

    beliefs: defaultdict[str, Belief] = field(default_factory=lambda: defaultdict(Belief))
    name: str | None = None
    picked: bool = False
    legible: bool = False  # a face of theirs could be read
    face: AlignedFace | None = None  # the last clear one, until it is put to use
    dressed_at: float = -inf  # when the clothes were last looked at


class Identifier:
    """In each frame: `link` every track that was found, `see_face` for some, and then `settle`."""

    def __init__(self, matcher: Matcher) -> None:
        self.faces = FaceEvidence(matcher)
        self.identities: defaultdict[Track, Identity] = defaultdict(Identity)
        self._outfits: dict[str, Outfit] = {}
        self._last_seen: dict[str, LastSeen] = {}
        self._names: set[str] = set()  # that some track has borne

    @property
    def has_candidates(self) -> bool:
        """Whether there is anybody for a face to be."""
        return bool(self._names or self.faces.matcher.names)

    def adopt(self, matcher: Matcher) -> None:
        """Whoever is still enrolled keeps their name."""
        for name in {name for it in self.identities.values() for name in it.beliefs} | self._names:
            if name != PICKED and name not in matcher.names:
                self.forget(name)
        self.faces.adopt(matcher)

    def pick(self, track: Track) -> None:
        self.forget(PICKED)
        self._names.add(PICKED)
        identity = self.identities[track]
        identity.beliefs[PICKED], identity.picked = Belief(MOST, held=True), True
        if track.appearance is not None:
            self._outfits[PICKED] = Outfit(track.appearance, _height(track))

    def forget(self, name: str) -> None:
        self._names.discard(name)
        self._outfits.pop(name, None)
        self._last_seen.pop(name, None)
        self.faces.forget(name)
        for identity in self.identities.values():
            identity.beliefs.pop(name, None)

    def link(self, track: Track) -> None:
        """Carry a track's past over to its latest detection, and weigh the clothes there."""
        identity, appearance = self.identities[track], track.detection.appearance
        if track.finds == 1:
            for name, last in self._last_seen.items():
                strangers = self._outfits[name].bystanders.people if name in self._outfits else 0
                identity.beliefs[name].past = prior(track, last, strangers)
        if track.margin < SURE_LINK:
            for belief in identity.beliefs.values():
                belief.doubt(max(track.margin, 0))
        if appearance is not None:
            seconds = _seconds(track, identity)
            for name, outfit in self._outfits.items():
                identity.beliefs[name].see_clothes(outfit.log_odds(appearance, _height(track)), seconds)

    def see_face(self, track: Track, face: AlignedFace, shown: float, whole: bool) -> bool:
        """Whether it proves that the track has changed hands. Part of a face never counts against a name."""
        identity, legibility = self.identities[track], self.faces.legibility(face, shown)
        if not legibility:
            return False
        identity.legible, changed = True, False
        identity.face = face if whole and legibility >= CLEAR else None
        for name, odds in self.faces.log_odds(face, legibility, self._names).items():
            belief = identity.beliefs[name]
            changed |= belief.see_face(odds if whole else max(odds, 0))
            sure = belief.past >= VOUCHED if name == PICKED else belief.odds >= NAMED
            if odds >= 0 and sure and track.clear and not track.at_edge:
                self.faces.remember(name, face, legibility)
        return changed

    def settle(self, tracks: Sequence[Track], time: float, followed: Track | None) -> None:
        """Give out the names, and learn from those that are sure."""
        for track in self.identities.keys() - set(tracks):
            del self.identities[track]
        claims: defaultdict[str, list[tuple[Track, Belief]]] = defaultdict(list)
        for track, identity in self.identities.items():
            for name, belief in identity.beliefs.items():
                if belief.held or belief.odds > 0:
                    claims[name].append((track, belief))
        for name, rivals in claims.items():
            bearers = _award(rivals, several=name != PICKED)
            self._names.update([name] * bool(bearers))
            present = [track for track in bearers if not track.missed]
            for track in present[:1]:
                self._last_seen[name] = LastSeen(track.found_at, track.angles, track.size, track.at_edge)
            sole = len(present) == 1 and present[0].lifelike  # a portrait on a slide teaches nothing
            teacher = followed if followed in present else present[0] if sole else None
            strange = name not in self._outfits or self._outfits[name].seconds < FIRST_IMPRESSION
            if teacher and self.identities[teacher].beliefs[name].past >= (NAMED if strange else VOUCHED):
                self._learn(name, teacher, (track for track in tracks if track not in bearers), time)
            elif name in self._outfits:
                self._outfits[name].doubt()
        for track, identity in self.identities.items():
            held = {name: belief.odds for name, belief in identity.beliefs.items() if belief.held}
            identity.picked = held.pop(PICKED, None) is not None
            identity.name = max(held, key=held.__getitem__, default=None)
            if track.embedded_at == time:
                identity.dressed_at = time

    def _learn(self, name: str, teacher: Track, others: Iterable[Track], time: float) -> None:
        if (appearance := _fresh_view(teacher, time)) is not None:
            self._learn_clothes(name, teacher, appearance)
        outfit, own = self._outfits.get(name), teacher.body or teacher.box
        sure = self.identities[teacher].beliefs[name]
        for other in others if time - teacher.found_at < TOGETHER else ():
            # One who overlaps them may be a second track of the same person.
            if other.found_at == time and (other.body or other.box).iou(own) < 0.3:
                identity = self.identities[other]
                belief = identity.beliefs[name]
                if belief.clothes - max(sure.clothes, 0) > TELLING and sure.faces < VOUCHED:
                    # They are dressed more like that person, so the two may have changed places unseen.
                    for either in (sure, belief):
                        either.doubt(SWAPPED)
                    return
                belief.see_beside_them()
                if outfit and (appearance := _fresh_view(other, time)) is not None:
                    outfit.bystanders.add(appearance, other.number)
                if identity.face and belief.faces < VOUCHED:
                    self.faces.remember_bystander(name, identity.face)
                    identity.face = None

    def _learn_clothes(self, name: str, teacher: Track, appearance: Array) -> None:
        identity, outfit = self.identities[teacher], self._outfits.pop(name, None)
        belief = identity.beliefs[name]
        if outfit is None or (belief.clothes < -TELLING and belief.faces >= MOST and teacher.face):
            # A jacket has come off, or the light has changed.
            outfit, belief.clothes = Outfit(appearance, _height(teacher)), 0.0
        elif belief.clothes > -TELLING and (outfit.seconds < FIRST_IMPRESSION or not teacher.at_edge):
            # Whoever walks out may leave their track on someone who stands at the side.
            outfit.learn(teacher.found_at, appearance, _height(teacher), _seconds(teacher, identity))
        outfit.bystanders.drop(teacher.number)
        self._outfits[name] = outfit  # last in the order, as the latest seen
        if len(self._outfits) > MOST_OUTFITS:
            self.forget(next(other for other in self._outfits if other != PICKED))


def _height(track: Track) -> float:
    return (track.body or track.box).h


def _seconds(track: Track, identity: Identity) -> float:
    """What the latest look at the clothes is worth."""
    return min(track.found_at - identity.dressed_at, CLOTHES_SETTLE) * (1 - track.cover) ** 2


def _fresh_view(track: Track, time: float) -> Array | None:
    return track.detection.appearance if track.embedded_at == time and track.cover < UNCOVERED else None


def _award(claims: Sequence[tuple[Track, Belief]], several: bool) -> list[Track]:
    """A name goes to whoever is well ahead, and to neither of two who cannot be told apart.

    If `several` may bear it, faces alone can add others, as for a poster. Which is real is settled later.
    """
    for track, belief in claims:
        present = (other.odds for rival, other in claims if rival is not track and not rival.missed)
        rival = 0.0 if several and belief.faces >= VOUCHED else max([0.0, *present])
        belied = track.face and belief.faces < 0
        glimpsed = track.finds == 1 and belief.faces < NAMED  # one detection may be of nobody
        belief.held = belief.odds - rival >= (KEPT if belief.held else NAMED) and (
            belief.held or not (belied or glimpsed)
        )
    return [track for track, belief in claims if belief.held]
