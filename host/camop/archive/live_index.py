"""Index the appliance's recordings from what it saw as it made them: names and times, and no faces."""

from collections import deque
from pathlib import Path

from camop.archive.database import Database, index_path, open_index, writing
from camop.archive.files import files_under, put_file, remove_files
from camop.people.gallery import FILE as GALLERY
from camop.people.gallery import Gallery, key_of

BRIDGED = 0.5  # seconds unseen that do not end a track
TIMEOUT = 2.0  # seconds to wait for another writer


class LiveIndex:
    def __init__(
        self, home: Path, recording: Path, start: float, rate: float, casts: deque[tuple[float, set[str]]]
    ) -> None:
        """It uses up `casts`: each picture's time, on the same clock as `start`, and who is in it."""
        self._home, self._recording, self._start, self._rate, self._casts = (
            home,
            recording,
            start,
            rate,
            casts,
        )
        self._spans: dict[str, list[list[float]]] = {}  # not yet stored, or still growing
        self._seconds = 0.0

    def _note(self, time: float, names: set[str]) -> None:
        self._seconds = end = time + 1 / self._rate
        for name in names:
            spans = self._spans.setdefault(name, [])
            if spans and time - spans[-1][1] <= BRIDGED:
                spans[-1][1] = end
            else:
                spans.append([time, end])

    def store(self) -> None:
        """Whoever has been forgotten meanwhile is left out."""
        while self._casts:
            time, names = self._casts.popleft()
            if time >= self._start:
                self._note(time - self._start, names)
        with open_index(self._home, create=True, timeout=TIMEOUT) as db, writing(db):
            ((content,),) = db.execute(
                "INSERT INTO contents (fingerprint, seconds, rate) VALUES (?, ?, ?)"
                " ON CONFLICT (fingerprint) DO UPDATE SET seconds = excluded.seconds RETURNING id",
                (_fingerprint(self._recording), self._seconds, self._rate),
            ).fetchall()
            put_file(db, self._recording, str(self._recording), "", content)
            for name in filter(Gallery(self._home / GALLERY).spelling, self._spans):
                for start, end in self._spans[name]:
                    values = end, content, key_of(name), start
                    lengthen = "UPDATE tracks SET end = ? WHERE content = ? AND key = ? AND start = ?"
                    if not db.execute(lengthen, values).rowcount:
                        db.execute(
                            "INSERT INTO tracks (end, content, key, start) VALUES (?, ?, ?, ?)", values
                        )
        self._spans = {
            n: spans[-1:] for n, spans in self._spans.items() if self._seconds - spans[-1][1] <= BRIDGED
        }


def witnessed_as(db: Database, path: Path) -> str | None:
    """The fingerprint, if this is a recording that the appliance saw, or a part of one."""
    names = _fingerprint(path), _fingerprint(path.parent if path.match("part-*.ts") else path)
    row = db.execute("SELECT fingerprint FROM contents WHERE fingerprint IN (?, ?)", names).fetchone()
    return row and str(row[0])


def replaced(home: Path, recording: Path, by: Path | None) -> None:
    """A recording has been joined into one file, or deleted."""
    if index_path(home).exists():
        with open_index(home, timeout=TIMEOUT) as db, writing(db):
            for file in files_under(db, recording):
                if by and file.path == recording:
                    put_file(db, by, str(by), "", file.content)
            remove_files(db, files_under(db, recording))


def _fingerprint(recording: Path) -> str:
    """Its name is unique, and stays the same while its content grows and is joined."""
    return f"recording {recording.stem!a}"
