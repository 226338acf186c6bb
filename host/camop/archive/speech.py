"""Keep who speaks when, beside the tracks of a video that is indexed."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

import numpy as np

from camop.archive.database import Database, index_path, open_index, writing
from camop.archive.files import located, stamp_of
from camop.core.geometry import Box
from camop.people.gallery import key_of

OVERLAP, NEARBY = 0.3, 1.5  # the least IoU of the speaker's box with the track's, within so many seconds


class Stretch(Protocol):
    @property
    def box(self) -> Box: ...
    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...
    @property
    def name(self) -> str | None: ...


def store_speech(video: Path, stretches: Iterable[Stretch]) -> bool:
    """It replaces the video's speech. False, with nothing done, if the video as it is now is not indexed."""
    if not (index_path().exists() and video.is_file()):
        return False
    with open_index() as db, writing(db):
        query = "SELECT content FROM files WHERE path = ? AND stamp IN (?, '')"
        if not (row := db.execute(query, (os.fsencode(located(video)), stamp_of(video))).fetchone()):
            return False
        db.execute("DELETE FROM speech WHERE track IN (SELECT id FROM tracks WHERE content = ?)", row)
        for stretch in stretches:
            db.executemany("INSERT INTO speech VALUES (?, ?, ?)", _spoken(db, row[0], stretch))
    return True


def _spoken(db: Database, content: int, stretch: Stretch) -> list[tuple[int, float, float]]:
    """A stretch may run through several tracks, one after another."""
    query = "SELECT id, start, end, key, places FROM tracks WHERE content = ? AND start < ? AND end > ?"
    return [
        (track, max(start, stretch.start), min(end, stretch.end))
        for track, start, end, key, places in db.execute(query, (content, stretch.end, stretch.start))
        if (_passes(places, stretch) if places else stretch.name and key == key_of(stretch.name))
    ]


def _passes(places: bytes, stretch: Stretch) -> bool:
    rows = np.frombuffer(places, "<f4").reshape(-1, 5)
    distance = np.maximum(stretch.start - rows[:, 0], rows[:, 0] - stretch.end)
    during = rows[distance <= max(distance.min(), NEARBY)]
    return any(Box(*row[1:]).iou(Box(*stretch.box)) >= OVERLAP for row in during.tolist())
