"""The gallery in memory, and the open-set decision: one of these people, or nobody we know."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from camop.faces.recognizer import Portrait, Recognizer
from camop.geometry import Array
from camop.people.gallery import Gallery, StoredFace


class Match(NamedTuple):
    name: str | None
    score: float


def to_stored(portrait: Portrait, source: str, recognizer: Recognizer) -> StoredFace:
    png = cv2.imencode(".png", cv2.cvtColor(portrait.crop, cv2.COLOR_RGB2BGR))[1].tobytes()
    source = source.encode(errors="replace").decode()  # a file's name need not be text
    return StoredFace(source, recognizer.hash, _packed(portrait), png)


def _packed(portrait: Portrait) -> bytes:
    return portrait.embedding.astype("<f4").tobytes()


class Roster:
    def __init__(self, recognizer: Recognizer, people: Mapping[str, Sequence[Array]]) -> None:
        self.recognizer = recognizer
        self.names, self._people = list(people), people
        # A person's average face is one more to match: it often beats every single one.
        groups = [
            [*faces, (mean := np.sum(faces, axis=0)) / np.linalg.norm(mean)] for faces in people.values()
        ]
        self._starts = np.cumsum([0] + [len(group) for group in groups[:-1]])
        self._faces = np.array([face for group in groups for face in group], np.float32)

    @classmethod
    def load(cls, gallery: Gallery, recognizer: Recognizer) -> "Roster":
        """Faces that another model embedded are embedded afresh, from their crops."""
        while stale := gallery.crops_not_from(recognizer.hash, 200):
            crops = {
                face: cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR_RGB) for face, png in stale
            }
            fresh = {face: _packed(recognizer.embed(np.asarray(crop))) for face, crop in crops.items()}
            gallery.replace_embeddings(recognizer.hash, fresh)
        people: dict[str, list[Array]] = {}
        for name, embedding in gallery.embeddings(recognizer.hash):
            people.setdefault(name, []).append(np.frombuffer(embedding, "<f4"))
        return cls(recognizer, people)

    def joined_by(self, name: str, portrait: Portrait) -> "Roster":
        return Roster(self.recognizer, {**self._people, name: [portrait.embedding]})

    def scores(self, portrait: Portrait) -> Array:
        """The likeness to each of `names`."""
        return (
            np.maximum.reduceat(self._faces @ portrait.embedding, self._starts) if self.names else np.empty(0)
        )

    def score(self, portrait: Portrait, name: str) -> float:
        return float(self.scores(portrait)[self.names.index(name)])

    def identify(self, portrait: Portrait) -> Match:
        if not self.names:
            return Match(None, 0.0)
        scores = self.scores(portrait)
        best = int(scores.argmax())
        known = scores[best] >= self.recognizer.known and self.recognizer.usable(portrait)
        return Match(self.names[best] if known else None, float(scores[best]))
