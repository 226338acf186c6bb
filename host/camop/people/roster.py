"""The gallery in memory, and the open-set decision: one of these people, or nobody we know."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from camop.faces.eigenfaces import Eigenfaces
from camop.faces.recognizer import Portrait, Recognizer
from camop.geometry import Array, Image
from camop.people.gallery import DamagedError, Gallery, StoredFace

Crops = Callable[[], Iterable[tuple[str, Image]]]


class Match(NamedTuple):
    name: str | None
    score: float


def to_stored(portrait: Portrait, source: str, recognizer: Recognizer) -> StoredFace:
    png = cv2.imencode(".png", cv2.cvtColor(portrait.crop, cv2.COLOR_RGB2BGR))[1].tobytes()
    source = source.encode(errors="replace").decode()  # a file's name need not be text
    return StoredFace(source, recognizer.hash, _packed(portrait), png)


def _packed(portrait: Portrait) -> bytes:
    return portrait.embedding.astype("<f4").tobytes()


def _unpacked(png: bytes) -> Image:
    if (crop := cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR_RGB)) is None:
        raise DamagedError(
            "A face in the gallery is damaged. Restore the file, or move it aside and enrol again."
        )
    return np.asarray(crop)


class Roster:
    def __init__(
        self, recognizer: Recognizer, people: Mapping[str, Sequence[Array]], crops: Crops = tuple
    ) -> None:
        """`crops` gives the same people's faces, should another recognizer have to stand in."""
        self.recognizer, self.crops = recognizer, crops
        self.names, self._people = list(people), people
        # A person's average face is one more to match: it often beats every single one.
        groups = [
            [*faces, (mean := np.sum(faces, axis=0)) / np.linalg.norm(mean)] for faces in people.values()
        ]
        self._starts = np.cumsum([0] + [len(group) for group in groups[:-1]])
        self._faces = np.array([face for group in groups for face in group], np.float32)

    @classmethod
    def embedding(cls, recognizer: Recognizer, crops: Crops) -> "Roster":
        people: dict[str, list[Array]] = {}
        for name, crop in crops():
            people.setdefault(name, []).append(recognizer.embed(crop).embedding)
        return cls(recognizer, people, crops)

    @classmethod
    def load(cls, gallery: Gallery, recognizer: Recognizer) -> "Roster":
        """Faces that another model embedded are embedded afresh. A stand-in's embeddings are not stored."""

        def crops() -> Iterable[tuple[str, Image]]:
            return ((name, _unpacked(png)) for name, _, png in gallery.crops())

        if isinstance(recognizer, Eigenfaces):
            return cls.embedding(recognizer, crops)
        while stale := gallery.crops_not_from(recognizer.hash, 200):
            fresh = {face: _packed(recognizer.embed(_unpacked(png))) for face, png in stale}
            gallery.replace_embeddings(recognizer.hash, fresh)
        people: dict[str, list[Array]] = {}
        for name, embedding in gallery.embeddings(recognizer.hash):
            people.setdefault(name, []).append(np.frombuffer(embedding, "<f4"))
        return cls(recognizer, people, crops)

    def joined_by(self, name: str, portrait: Portrait) -> "Roster":
        return Roster(self.recognizer, {**self._people, name: [portrait.embedding]}, self.crops)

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
