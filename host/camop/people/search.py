"""Search the enrolled faces by similarity, by description, or both."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from camop.core.geometry import Array
from camop.people.gallery import Gallery
from camop.people.serialization import bring_up_to_date, from_png
from camop.vision.attributes import AttributeModel, Description
from camop.vision.recognizer import AlignedFace, Recognizer

PLAIN = 0.8  # a guess this sure counts as certain
FIRST = 256  # so many of the best are put in order before the rest, which is seldom needed


class Wanted(NamedTuple):
    gender: str | None = None
    age: tuple[int, int] | None = None
    smile: bool = False

    def fit(self, look: Description) -> float:
        """From a half to 1 for a face that fits, by how plainly it does; 0 for one that does not."""
        fits = [1.0, look.smile if self.smile else 1.0]
        if self.gender:
            fits.append(look.female if self.gender == "female" else 1 - look.female)
        if self.age:
            low, high = self.age
            inside = min(round(look.age) - low, high - round(look.age))
            fits.append(0.5 + min(inside / 10, 0.5))
        return 0.0 if min(fits) < 0.5 else 1.0 if min(fits) >= PLAIN else min(fits)


class Hit(NamedTuple):
    name: str
    file: str
    score: float
    description: Description | None = None


class Search:
    def __init__(
        self, gallery: Gallery, recognizer: Recognizer, describer: AttributeModel | None = None
    ) -> None:
        """Without `describer` it searches by similarity alone."""
        bring_up_to_date(gallery, recognizer)
        self._recognizer = recognizer
        self._gallery, self._describer, self._rows = gallery, describer, gallery.embeddings(recognizer.hash)

    def like(self, portrait: AlignedFace, wanted: Wanted = Wanted()) -> Iterator[Hit]:  # noqa: B008
        """Best first. Faces are described only as far down as the caller reads."""
        if not self._rows:
            return
        scores = self._similarity(portrait.embedding)
        bar = np.partition(scores, -min(FIRST, len(scores)))[-min(FIRST, len(scores))]
        for part in (scores >= bar, scores < bar):
            (rows,) = part.nonzero()
            for i in rows[np.argsort(-scores[rows], kind="stable")]:
                row = self._rows[i]
                look = self._describe(row.face) if any(wanted) else None
                if look is None or wanted.fit(look):
                    yield Hit(row.name, row.source, float(scores[i]), look)

    def fitting(self, wanted: Wanted) -> Iterator[Hit]:
        """Best first. A plain fit cannot be bettered, so it comes before the rest are described."""
        doubtful = []
        for row in self._rows:
            hit = Hit(row.name, row.source, wanted.fit(look := self._describe(row.face)), look)
            if hit.score == 1:
                yield hit
            elif hit.score:
                doubtful.append(hit)
        yield from sorted(doubtful, key=lambda hit: -hit.score)

    def remember(self) -> None:
        """Store every face's description, so that later searches need not work it out."""
        assert self._describer
        fresh = {row.face: self._describe(row.face) for row in self._rows if row.face not in self._remembered}
        self._gallery.store_descriptions(self._describer.hash, fresh)

    @cached_property
    def _similarity(self) -> Callable[[Array], Array]:
        packed = b"".join(row.embedding for row in self._rows)
        return self._recognizer.similarity_to(np.frombuffer(packed, "<f4").reshape(len(self._rows), -1))

    @cached_property
    def _remembered(self) -> dict[int, Description]:
        assert self._describer
        stored = self._gallery.descriptions(self._describer.hash)
        return {face: Description(*values) for face, *values in stored}

    def _describe(self, face: int) -> Description:
        assert self._describer
        if face in self._remembered:
            return self._remembered[face]
        return self._describer(self._describer.recognizer.embed(from_png(self._gallery.crop(face))))
