"""The index's files. Tracks belong to a content, which any number of paths may hold."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from camop.archive.clusters import delete_tracks
from camop.archive.database import AMONG, Database, listed

READ_WHOLE, SAMPLES, SAMPLE = 32 << 20, 64, 64 << 10  # bytes


class File(NamedTuple):
    id: int
    content: int
    given: str
    place: str  # its absolute path
    seconds: float
    rate: float | None  # a photo has none
    timecode: str | None

    @property
    def path(self) -> Path:
        return Path(self.place)

    @property
    def online(self) -> bool:
        return os.path.exists(self.place)  # noqa: PTH110  Path.exists raises for a pulled drive


def located(given: str | Path) -> Path:
    return Path(os.path.abspath(given))  # noqa: PTH100  it also folds `..`, and follows no links


def stamp_of(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"


def fingerprint_of(path: Path) -> str:
    """A large file is known by its size and by samples from end to end: reading it all takes too long."""
    size = path.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        if size <= READ_WHOLE:
            digest.update(file.read())
        else:
            for number in range(SAMPLES):
                file.seek((size - SAMPLE) * number // (SAMPLES - 1))
                digest.update(file.read(SAMPLE))
    return digest.hexdigest()


def files_where(db: Database, condition: str = "1", *values: object) -> list[File]:
    query = "SELECT files.id, content, given, path, seconds, rate, timecode FROM files JOIN contents"
    rows = db.execute(f"{query} ON content = contents.id WHERE {condition} ORDER BY files.id", values)
    return [File(row[0], row[1], os.fsdecode(row[2]), os.fsdecode(row[3]), *row[4:]) for row in rows]


def files_holding(db: Database, contents: Iterable[int]) -> list[File]:
    return files_where(db, f"content {AMONG}", listed(contents))


def files_under(db: Database, path: Path) -> list[File]:
    place = os.fsencode(path).rstrip(b"/")
    return files_where(db, "path = ? OR path > ? AND path < ?", place, place + b"/", place + b"0")


def put_file(db: Database, path: Path, given: str, stamp: str, content: int) -> bool:
    """Whether the content has moved here from a path that is now empty."""
    place = os.fsencode(path)
    known = db.execute("SELECT 1 FROM files WHERE path = ? AND content = ?", (place, content)).fetchone()
    left = None if known else next((f for f in files_holding(db, [content]) if not f.online), None)
    if left:
        db.execute("UPDATE OR REPLACE files SET path = ? WHERE id = ?", (place, left.id))
    values = os.fsencode(given), stamp, content, place
    if not db.execute("UPDATE files SET given = ?, stamp = ?, content = ? WHERE path = ?", values).rowcount:
        db.execute("INSERT INTO files (given, stamp, content, path) VALUES (?, ?, ?, ?)", values)
    return left is not None


def remove_files(db: Database, files: Iterable[File] = ()) -> None:
    """With them goes every content that no file holds any longer."""
    db.execute(f"DELETE FROM files WHERE id {AMONG}", (listed(file.id for file in files),))
    unheld = "FROM contents WHERE NOT EXISTS (SELECT 1 FROM files WHERE content = contents.id)"
    delete_tracks(db, "content", [row[0] for row in db.execute(f"SELECT id {unheld}")])
    db.execute(f"DELETE {unheld}")
