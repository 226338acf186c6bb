"""The gallery in memory, and the open-set decision: one of these people, nobody we know, or no telling."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from camop.core.geometry import Array, Image, clamp
from camop.people.gallery import Gallery
from camop.people.serialization import bring_up_to_date, from_png
from camop.people.thresholds import USUAL_RATE, naming_threshold
from camop.vision.classifier import Classifier
from camop.vision.face import Face
from camop.vision.recognizer import AlignedFace, Recognizer

Crops = Callable[[], Iterable[tuple[str, Image]]]

TIE = 0.02  # two people who both match, this closely, cannot be told apart
HEAD_REACH, HEAD_STEP = 0.06, 0.02  # how far a trained head may move a score; how far for each logit


class Match(NamedTuple):
    name: str | None
    score: float
    clear: bool = True  # if not, there is no telling who it is


class Matcher:
    def __init__(
        self,
        recognizer: Recognizer,
        people: Mapping[str, Sequence[Array]],
        crops: Crops = tuple,
        heads: Mapping[str, Classifier] | None = None,
        rate: float = USUAL_RATE,
    ) -> None:
        """`crops` gives the same people's faces, should another recognizer have to stand in."""
        self.recognizer, self.crops = recognizer, crops
        self.names, self._people, self._heads, self._rate = list(people), people, heads or {}, rate
        # A person's average face is one more to match: it often beats every single one.
        groups = [
            [*faces, (mean := np.sum(faces, axis=0)) / np.linalg.norm(mean)] for faces in people.values()
        ]
        self._starts = np.cumsum([0] + [len(group) for group in groups])
        self._faces = np.array([face for group in groups for face in group], np.float32)
        self._similarity = recognizer.similarity_to(self._faces) if people else np.asarray
        self.known = naming_threshold(recognizer, len(self._faces), rate)

    @classmethod
    def embedding(cls, recognizer: Recognizer, crops: Crops, rate: float = USUAL_RATE) -> "Matcher":
        people = _by_name((name, recognizer.embed(crop).embedding) for name, crop in crops())
        return cls(recognizer, people, crops, rate=rate)

    @classmethod
    def load(cls, gallery: Gallery, recognizer: Recognizer, rate: float = USUAL_RATE) -> "Matcher":
        """`rate` is the share of strangers who may be given a name."""

        def crops() -> Iterable[tuple[str, Image]]:
            return ((name, from_png(png)) for name, png in gallery.crops())

        if not recognizer.stored:
            return cls.embedding(recognizer, crops, rate)
        bring_up_to_date(gallery, recognizer)
        rows = gallery.embeddings(recognizer.hash)
        people = _by_name((row.name, np.frombuffer(row.embedding, "<f4")) for row in rows)
        heads = {
            head.name: Classifier(head.network) for head in gallery.heads() if head.model == recognizer.hash
        }
        return cls(recognizer, people, crops, {name: heads[name] for name in people if name in heads}, rate)

    def joined_by(self, visitors: Mapping[str, Sequence[Image]]) -> "Matcher":
        """With more people, from their aligned faces."""
        if not visitors:
            return self
        crops = [(name, crop) for name, theirs in visitors.items() for crop in theirs]
        people = {
            **self._people,
            **_by_name((name, self.recognizer.embed(crop).embedding) for name, crop in crops),
        }
        return Matcher(self.recognizer, people, lambda: [*self.crops(), *crops], self._heads, self._rate)

    def only(self, name: str) -> "Matcher":
        """For a claim to be that person: the size of the gallery has no bearing on it."""
        heads = {name: self._heads[name]} if name in self._heads else {}
        return Matcher(self.recognizer, {name: self._people[name]}, heads=heads, rate=self._rate)

    def faces_of(self, name: str) -> Array:
        """Their embeddings, and last of all the mean."""
        person = self.names.index(name)
        return self._faces[self._starts[person] : self._starts[person + 1]]

    def scores_of(self, embeddings: Array) -> Array:
        """The similarity of each embedding to each of `names`, with no say for the heads."""
        if not self.names:
            return np.empty((*embeddings.shape[:-1], 0), np.float32)
        return np.asarray(np.maximum.reduceat(self._similarity(embeddings), self._starts[:-1], axis=-1))

    def scores(self, portrait: AlignedFace) -> Array:
        """The similarity to each of `names`. A person's trained head sways the close calls."""
        scores = self.scores_of(portrait.embedding)
        for name, head in self._heads.items():
            if abs(scores[person := self.names.index(name)] - self.known) < HEAD_REACH:
                guest, presenter = head(portrait.embedding)
                scores[person] += clamp(HEAD_STEP * (presenter - guest), -HEAD_REACH, HEAD_REACH)
        return scores

    def score(self, portrait: AlignedFace, name: str) -> float:
        return float(self.scores(portrait)[self.names.index(name)])

    def match(self, image: Image, face: Face) -> Match:
        return self.identify(self.recognizer.portrait(image, face))

    def identify(self, portrait: AlignedFace) -> Match:
        if not self.names:
            return Match(None, 0.0, self.recognizer.usable(portrait))
        scores = self.scores(portrait)
        score = float(scores[best := int(scores.argmax())])
        tie = np.count_nonzero(scores >= max(self.known, score - TIE)) > 1
        same = None if tie else self.recognizer.verdict(score, self.known, portrait)
        return Match(self.names[best] if same else None, score, same is not None)


def _by_name(faces: Iterable[tuple[str, Array]]) -> dict[str, list[Array]]:
    people: dict[str, list[Array]] = {}
    for name, embedding in faces:
        people.setdefault(name, []).append(embedding)
    return people
