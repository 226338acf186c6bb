"""What one face says about who someone is, in log odds."""

from collections import deque

from camop.core.geometry import clamp
from camop.people.matcher import Matcher
from camop.vision.recognizer import AlignedFace

PICKED = ""  # stands for whoever was picked, since no enrolled name is empty
WEIGHT, MOST = 40.0, 12.0  # log odds for each 1 of score beyond the threshold; for one face
# Two poor faces look alike whoever they are, and one person's look unlike. So the poorest must score this
# much above the threshold to count for a name, and this much below to count against it.
POOR_FOR, POOR_AGAINST, LEAST_AGAINST = 0.15, 0.25, 0.03
UNLIKE = 0.2  # this far under the threshold, a face is nothing like the person
CLEAR = 0.6  # the legibility of a face that is worth remembering

# Today's faces: those that the gallery or a pick confirms. They vouch for a face, but never for each other.
FACES_KEPT, TODAY_HANDICAP, NOVEL = 12, 0.15, 0.85
# Faces seen beside a person are not that person, however alike. One this much more like them is them again.
BYSTANDERS_KEPT, BYSTANDER_MARGIN = 48, 0.1


class FaceEvidence:
    def __init__(self, matcher: Matcher) -> None:
        self.matcher = matcher
        self._today: dict[str, deque[AlignedFace]] = {}
        self._bystanders: dict[str, deque[AlignedFace]] = {}
        self.confirmed: deque[tuple[str, AlignedFace]] = deque(maxlen=FACES_KEPT)  # the latest, clear or not

    def adopt(self, matcher: Matcher) -> None:
        """Today's faces still count, if the same model embedded them. A pick has no others to go by."""
        recognizer, picked = matcher.recognizer, self._today.get(PICKED, ())
        kept = {*matcher.names, PICKED} if recognizer.hash == self.matcher.recognizer.hash else set()
        self.matcher = matcher
        self.confirmed = deque((face for face in self.confirmed if face[0] in kept), FACES_KEPT)
        self._today = {name: faces for name, faces in self._today.items() if name in kept}
        self._bystanders = {name: faces for name, faces in self._bystanders.items() if name in kept}
        if picked and not kept:
            self._today[PICKED] = deque((recognizer.embed(face.crop) for face in picked), FACES_KEPT)

    def forget(self, name: str) -> None:
        self._today.pop(name, None)
        self._bystanders.pop(name, None)

    def legibility(self, face: AlignedFace, shown: float) -> float:
        """From 0 to 1. `shown` is that of the face in the picture, by its size and pose."""
        spare = face.quality - self.matcher.recognizer.min_quality
        return shown * clamp(10 * spare + 0.3, 0, 1) * (spare >= 0)

    def log_odds(self, face: AlignedFace, legibility: float, names: set[str]) -> dict[str, float]:
        """For each of `names`, and for whoever of the gallery is likest."""
        enrolled, scores, known = self.matcher.names, self.matcher.scores(face), self.matcher.known
        asked = {name: float(scores[enrolled.index(name)]) for name in names if name != PICKED}
        best = float(scores.max(initial=0))
        if enrolled:
            asked[enrolled[int(scores.argmax())]] = best
        if PICKED in names and PICKED in self._today:
            asked[PICKED] = known - UNLIKE
        poor, odds = 1 - legibility, {}
        for name, score in asked.items():
            today = (
                max(map(face.similarity, self._today.get(name, ())), default=-1)
                if score >= known - UNLIKE
                else -1
            )
            at_least, at_most = (
                max(score, today - TODAY_HANDICAP),
                today if name == PICKED else max(score, today),
            )
            rival = max(map(face.similarity, self._bystanders.get(name, ())), default=-1)
            another = name != PICKED and at_least < best >= known + POOR_FOR * poor
            if another or rival > max(at_most, known + POOR_FOR * poor) + BYSTANDER_MARGIN:
                at_least = at_most = 0
            for_them = max(at_least - known - POOR_FOR * poor, 0)
            against = max(known - LEAST_AGAINST - POOR_AGAINST * poor - at_most, 0)
            odds[name] = clamp(WEIGHT * legibility * (for_them - against), -MOST, MOST)
        return odds

    def remember(self, name: str, face: AlignedFace, legibility: float) -> None:
        """Of someone who is surely that person."""
        if name != PICKED:
            if self.matcher.score(face, name) < self.matcher.known + POOR_FOR * (1 - legibility):
                return
            self.confirmed.append((name, face))
        if legibility >= CLEAR:
            _keep(self._today.setdefault(name, deque(maxlen=FACES_KEPT)), face)

    def remember_bystander(self, name: str, face: AlignedFace) -> None:
        _keep(self._bystanders.setdefault(name, deque(maxlen=BYSTANDERS_KEPT)), face)


def _keep(faces: deque[AlignedFace], face: AlignedFace) -> None:
    if all(face.similarity(other) < NOVEL for other in faces):
        faces.append(face)
