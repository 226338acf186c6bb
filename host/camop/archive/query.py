"""When is this person on screen? The index holds no enrolled names, so enrolling needs no indexing."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np

from camop.archive.clusters import EMBEDDING, TOTAL, Clusters, unpacked
from camop.archive.database import AMONG, Database, index_path, listed, open_index
from camop.archive.files import File, files_holding
from camop.archive.groups import group_numbered
from camop.archive.reembed import adopt, method_of, recognizer_called
from camop.archive.spans import Span, merged, shared
from camop.core.geometry import Array
from camop.errors import CamopError
from camop.people.gallery import FILE as GALLERY
from camop.people.gallery import LONGEST_NAME, Gallery, key_of
from camop.people.matcher import Matcher
from camop.people.thresholds import threshold

GAP = 0.5  # seconds between two tracks that still make one appearance
STRANGERS = 0.1  # the share of searches that may turn one up, however many the index holds
MOST_PROBES = 6  # of a person's faces, with their mean, by which looks are shortlisted
VOUCHING = 0.05  # a look that is this far above the threshold vouches for its weaker tracks
BATCH = 4096


class Hit(NamedTuple):
    content: int
    span: Span


class Appearance(NamedTuple):
    file: File
    start: float
    end: float
    score: float
    track: int


class ScreenTime(NamedTuple):
    name: str
    seconds: float
    appearances: int
    files: int


@contextmanager
def finder(
    method: str | None = None,
    detector: str | None = None,
    note: Callable[[str], object] = lambda _: None,
    home: Path | None = None,
) -> Iterator["Finder"]:
    """`method` is by default the index's own. `detector` is for the photos that are searched by."""
    if not index_path(home).exists():
        raise CamopError("Nothing is indexed yet. Run `camop index FOLDER` first.")
    with open_index(home) as db:
        recognizer = recognizer_called(method or method_of(db))
        adopt(db, recognizer, note)
        gallery = Gallery(home and home / GALLERY)
        yield Finder(db, Matcher.load(gallery, recognizer), detector)


class Finder:
    def __init__(self, db: Database, matcher: Matcher, detector: str | None = None) -> None:
        self.db, self.matcher, self._detector = db, matcher, detector
        self.min_score: float | None = None  # in place of the threshold that suits the index's size
        self._enrolled = {key_of(name): name for name in matcher.names}

    @cached_property
    def _looks(self) -> Clusters:
        return Clusters(self.db, self.matcher.recognizer)

    def find(
        self, people: Sequence[str], gap: float = GAP, speaking: bool = False, photos: bool = True
    ) -> list[Appearance]:
        """When all of them are on screen, best first. With `speaking`, only while the first one speaks.

        Without `photos`, no text is taken for a path: a remote caller must not read this computer's files.
        """
        hits = [self.hits(who, photos) for who in people]
        if speaking:
            hits[0] = self._spoken(hits[0])
        timelines = [_timelines(each, gap) for each in hits]
        contents = set(timelines[0]).intersection(*timelines[1:])
        found = [
            Appearance(file, *span)
            for file in files_holding(self.db, contents)
            for span in reduce(shared, (timeline[file.content] for timeline in timelines))
        ]
        return sorted(found, key=lambda it: (-round(it.score, 3), it.file.place, it.start))

    def screen_time(self, people: Sequence[str] = ()) -> list[ScreenTime]:
        """By default of everyone who has a name and appears. Copies of a file count once."""
        times = []
        for who in people or self.names():
            timelines = _timelines(self.hits(who) if people else self.named(who), GAP).values()
            spans = [span for timeline in timelines for span in timeline]
            times.append(ScreenTime(who, sum(s.end - s.start for s in spans), len(spans), len(timelines)))
        return sorted((it for it in times if people or it.files), key=lambda it: (-it.seconds, -it.files))

    def names(self) -> list[str]:
        named = dict(self.db.execute("SELECT key, name FROM looks WHERE key NOT NULL"))
        return list((named | self._enrolled).values())

    def hits(self, who: str, photos: bool = True) -> list[Hit]:
        """`who` is a name, a group as `group:7`, or a photo."""
        if number := group_numbered(self.db, who):
            return self._members("number", number)
        if photos and os.path.isfile(who) and who not in self.names():  # noqa: PTH113  Path raises if too long
            return self._like_photo(who)
        if len(who) > LONGEST_NAME or key_of(who) not in map(key_of, self.names()):
            raise CamopError(f"{who!r} is neither a photo nor a name. See `camop people` and `camop groups`.")
        return self.named(who)

    def named(self, name: str, leniency: float = 0.0) -> list[Hit]:
        key, hits = key_of(name), []
        if enrolled := self._enrolled.get(key):
            person = self.matcher.names.index(enrolled)

            def theirs(embeddings: Array) -> Array:
                scores = self.matcher.scores_of(embeddings)
                return np.where(scores.argmax(axis=1) == person, scores[:, person], -1)

            hits = self._matches(self.matcher.faces_of(enrolled), theirs, key, leniency)
        matched = {hit.span.track for hit in hits}
        members = [hit for hit in self._members("looks.key", key) if hit.span.track not in matched]
        return hits + members + self._witnessed(key)

    def _like_photo(self, file: str) -> list[Hit]:
        from camop.vision.engine import FaceEngine
        from camop.vision.registry import detector_called

        photos = FaceEngine(detector=detector_called(self._detector) if self._detector else None)
        photos.recognizer = recognizer = self.matcher.recognizer
        if not recognizer.usable(face := photos.subject(file)):
            raise CamopError(f"{file}: the face is too poor to search by. Use a larger or sharper picture.")
        hits = self._matches(
            face.embedding[None], lambda them: recognizer.similarity_to(face.embedding[None])(them)[:, 0]
        )
        name = self.matcher.identify(face).name
        return hits + (self._witnessed(key_of(name)) if name else [])

    def _matches(
        self, faces: Array, score: Callable[[Array], Array], key: str | None = None, leniency: float = 0.0
    ) -> list[Hit]:
        """Sketches shortlist the looks, their means thin them out, and only then are tracks read.

        A look that the user has named as someone other than `key` is not theirs, however alike.
        """
        recognizer = self.matcher.recognizer
        usual = max(recognizer.known, threshold(recognizer, len(self._looks) * len(faces), STRANGERS))
        needed = (self.min_score or usual) - leniency
        probes = faces[:: -max(len(faces) // MOST_PROBES, 1)]
        query = f"SELECT id, total FROM looks WHERE id {AMONG} AND coalesce(key = ?, 1)"
        looks = self.db.execute(query, (listed(self._looks.near(probes, needed - VOUCHING)), key)).fetchall()
        if not looks:
            return []
        means = unpacked([total for _, total in looks], TOTAL)
        (kept,) = ((means @ faces.T).max(axis=1) >= min(recognizer.same, needed) - 2 * VOUCHING).nonzero()
        if not len(kept):
            return []
        lenient = min(self.min_score or recognizer.same, needed)
        bars = np.where(score(means[kept]) >= needed + VOUCHING, lenient, needed)
        bar_of = {looks[i][0]: float(bar) for i, bar in zip(kept, bars, strict=True)}
        return [hit for look, hit in self._scored(list(bar_of), score) if hit.span.score >= bar_of[look]]

    def _members(self, column: str, value: object) -> list[Hit]:
        """Each scores by its similarity to the group's mean."""
        looks = self.db.execute(f"SELECT id, total FROM looks WHERE {column} = ?", (value,)).fetchall()
        if not looks:
            return []
        means = unpacked([total for _, total in looks], TOTAL)
        return [
            hit for _, hit in self._scored([row[0] for row in looks], lambda it: (it @ means.T).max(axis=1))
        ]

    def _scored(self, looks: list[int], score: Callable[[Array], Array]) -> Iterator[tuple[int, Hit]]:
        query = f"SELECT look, content, start, end, id, embedding FROM tracks WHERE look {AMONG}"
        cursor = self.db.execute(query, (listed(looks),))
        while rows := cursor.fetchmany(BATCH):
            scores = np.minimum(score(unpacked([row[5] for row in rows], EMBEDDING)), 1)
            for (look, content, start, end, track, _), value in zip(rows, map(float, scores), strict=True):
                yield look, Hit(content, Span(start, end, value, track))

    def _witnessed(self, key: str) -> list[Hit]:
        rows = self.db.execute("SELECT content, start, end, id FROM tracks WHERE key = ?", (key,))
        return [Hit(content, Span(start, end, 1.0, track)) for content, start, end, track in rows]

    def _spoken(self, hits: list[Hit]) -> list[Hit]:
        by_track = {hit.span.track: hit for hit in hits}
        rows = self.db.execute(
            f"SELECT track, start, end FROM speech WHERE track {AMONG}", (listed(by_track),)
        )
        return [
            Hit(by_track[track].content, by_track[track].span._replace(start=start, end=end))
            for track, start, end in rows
        ]


def _timelines(hits: list[Hit], gap: float) -> dict[int, list[Span]]:
    spans = defaultdict(list)
    for content, span in hits:
        spans[content].append(span)
    return {content: merged(each, gap) for content, each in spans.items()}
