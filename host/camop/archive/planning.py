"""What each file needs: nothing, a new path for a known content, or some pieces scanned."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from pathlib import Path
from typing import NamedTuple

from camop.archive.database import Database
from camop.archive.files import fingerprint_of, located, stamp_of
from camop.archive.live_index import witnessed_as
from camop.archive.types import Piece, Recipe
from camop.core.geometry import clamp
from camop.errors import CamopError, explained
from camop.media.sparse_decode import Footage, probe
from camop.media.stills import files_in, is_still
from camop.media.video import is_video

# A video's pieces depend on its length alone, so that every run and every cluster gives the same index.
PIECES, SHORTEST, LONGEST = 16, 20.0, 120.0  # seconds
MOST_PIECES = 1000  # a broken clock can make a few pictures last for months


class Source(NamedTuple):
    given: str
    path: Path
    size: int


@dataclass(slots=True, eq=False)
class Plan:
    source: Source
    stamp: str = ""
    fingerprint: str = ""
    footage: Footage | None = None
    pieces: list[Piece] = field(default_factory=list)
    done: int = 0  # of the pieces
    anew: bool = False  # whatever the index has of this content is to be replaced
    state: str = "indexed"
    fault: str | None = None
    tracks: int = 0


def sources_of(paths: Sequence[str], fail: Callable[[str, str], object]) -> list[Source]:
    """A file that is named is always tried. In a folder, only photos and videos count."""
    sources: dict[Path, Source] = {}
    for given in paths:
        try:
            for name in _names(given):
                sources.setdefault(path := located(name), Source(name, path, Path(name).stat().st_size))
        except (CamopError, OSError) as error:
            fail(given, explained(error))
    return list(sources.values())


def _names(given: str) -> Iterator[str]:
    if not (path := Path(given)).is_dir():
        if path.exists() and not path.is_file():
            raise CamopError(f"{given}: not an ordinary file. Give videos, photos or folders.")
        yield given
        return
    os.scandir(path).close()  # a walk passes over a folder that it may not read
    for file in files_in(path):
        if is_still(file) or is_video(file):
            yield os.path.join(given, file.relative_to(path))  # noqa: PTH118  it keeps the user's spelling


class Planner:
    def __init__(self, db: Database, recipe: Recipe, afresh: bool, threads: int) -> None:
        self._db, self._recipe, self._afresh, self._threads = db, recipe, afresh, threads
        self._planned: set[str] = set()

    def plan(self, source: Source) -> Plan:
        plan = Plan(source)
        try:
            self._fill(plan)
        except (CamopError, OSError) as error:
            plan.fault = explained(error)
        return plan

    def _fill(self, plan: Plan) -> None:
        path, plan.stamp = plan.source.path, stamp_of(plan.source.path)
        query = "SELECT fingerprint FROM files JOIN contents ON content = contents.id"
        query += " WHERE path = ? AND stamp = ?"
        unchanged = self._db.execute(query, (os.fsencode(path), plan.stamp)).fetchone()
        if not self._afresh and (seen := witnessed_as(self._db, path)):
            plan.fingerprint, plan.state = seen, "witnessed"
            return
        plan.fingerprint = unchanged[0] if unchanged and not self._afresh else fingerprint_of(path)
        query = "SELECT pieces_done, complete FROM contents WHERE fingerprint = ? AND detector = ?"
        stored = self._db.execute(query, (plan.fingerprint, self._recipe.detector)).fetchone()
        plan.anew = self._afresh or not stored
        if plan.fingerprint in self._planned or (not plan.anew and stored[1]):
            plan.state, plan.anew = "unchanged" if unchanged else "known", False
            return
        plan.done = 0 if plan.anew else stored[0]
        plan.footage = None if is_still(path) else probe(path)
        plan.pieces = self._pieces(path, plan.footage)
        self._planned.add(plan.fingerprint)

    def _pieces(self, path: Path, footage: Footage | None) -> list[Piece]:
        if footage is None:
            return [Piece(path, self._recipe)]
        if not (footage.seekable and footage.seconds):  # it cannot be split, so its decoder gets the cores
            short = 0 < footage.seconds < SHORTEST
            return [Piece(path, self._recipe, footage.origin, threads=1 if short else self._threads)]
        length = clamp(footage.seconds / PIECES, SHORTEST, LONGEST)
        count = round(clamp(footage.seconds / length, 1, MOST_PIECES))
        edges = [footage.seconds * number / count for number in range(count)]
        ends = [*edges[1:], inf]
        return [Piece(path, self._recipe, footage.origin, *span) for span in zip(edges, ends, strict=True)]
