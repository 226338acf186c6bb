"""The index's SQLite file."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from camop.core.paths import home
from camop.core.storage import ensure_private
from camop.errors import CamopError

FILE, FORMAT = "index.sqlite", 1
AMONG = "IN (SELECT value FROM json_each(?))"  # takes `listed(...)`, however long
SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS recognizer (method TEXT NOT NULL, model TEXT NOT NULL);  -- of every embedding
    CREATE TABLE IF NOT EXISTS contents (
        id INTEGER PRIMARY KEY,
        fingerprint TEXT NOT NULL UNIQUE,
        detector TEXT,  -- null: the appliance saw it as it recorded
        seconds REAL NOT NULL DEFAULT 0,
        rate REAL,  -- null: a photo
        timecode TEXT,
        pieces_done INTEGER NOT NULL DEFAULT 0,
        complete INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE IF NOT EXISTS files (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        path BLOB NOT NULL UNIQUE,
        given BLOB NOT NULL,
        stamp TEXT NOT NULL,  -- size and time of change
        content INTEGER NOT NULL REFERENCES contents ON DELETE CASCADE
    );
    CREATE TABLE IF NOT EXISTS cuts (
        content INTEGER NOT NULL REFERENCES contents ON DELETE CASCADE, time REAL NOT NULL
    );
    CREATE TABLE IF NOT EXISTS looks (  -- tracks that are alike. A group is one look, or those merged with it
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        number INTEGER,  -- of the group
        name TEXT,
        key TEXT,
        dismissed INTEGER NOT NULL DEFAULT 0,
        edited INTEGER NOT NULL DEFAULT 0,  -- by the user, so it outlives its tracks
        sketch BLOB NOT NULL,
        total BLOB NOT NULL  -- the sum of the embeddings, as little-endian float32
    );
    CREATE TABLE IF NOT EXISTS tracks (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        content INTEGER NOT NULL REFERENCES contents ON DELETE CASCADE,
        start REAL NOT NULL,
        end REAL NOT NULL,
        key TEXT,  -- the name that the appliance gave it. Such a track has nothing more
        look INTEGER REFERENCES looks,
        quality REAL,
        embedding BLOB,  -- little-endian float16
        places BLOB  -- rows of time, x, y, w, h, as little-endian float32
    );
    CREATE TABLE IF NOT EXISTS crops (track INTEGER NOT NULL REFERENCES tracks ON DELETE CASCADE, jpeg BLOB);
    CREATE TABLE IF NOT EXISTS speech (
        track INTEGER NOT NULL REFERENCES tracks ON DELETE CASCADE, start REAL NOT NULL, end REAL NOT NULL
    );
    CREATE INDEX IF NOT EXISTS files_of_content ON files (content);
    CREATE INDEX IF NOT EXISTS cuts_of_content ON cuts (content);
    CREATE INDEX IF NOT EXISTS sketches ON looks (sketch);  -- so that a search reads nothing else
    CREATE INDEX IF NOT EXISTS looks_of_group ON looks (number, dismissed);
    CREATE INDEX IF NOT EXISTS looks_by_name ON looks (key) WHERE key NOT NULL;
    CREATE INDEX IF NOT EXISTS tracks_of_content ON tracks (content);
    CREATE INDEX IF NOT EXISTS tracks_of_look ON tracks (look, content, start, end);
    CREATE INDEX IF NOT EXISTS tracks_by_name ON tracks (key) WHERE key NOT NULL;
    CREATE INDEX IF NOT EXISTS crops_of_track ON crops (track);
    CREATE INDEX IF NOT EXISTS speech_of_track ON speech (track);
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""

Database = sqlite3.Connection


def index_path(folder: Path | None = None) -> Path:
    return (folder or home()) / FILE


@contextmanager
def open_index(folder: Path | None = None, create: bool = False, timeout: float = 60) -> Iterator[Database]:
    """With no file it is empty. Its journal is deleted at each commit, so no erased face lingers in one."""
    path = index_path(folder)
    if create:
        ensure_private(path)
    try:
        source = path if path.exists() else ":memory:"
        with closing(sqlite3.connect(source, timeout=timeout, isolation_level=None)) as db:
            (found,) = db.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise CamopError(f"The index {path} was written by a newer camop. Upgrade camop.")
            if not found:
                db.executescript(SCHEMA)
            db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
            yield db
    except sqlite3.OperationalError as error:
        cure = "Check permissions and disk space, and try again."
        raise CamopError(f"The index {path} cannot be used ({error}). {cure}") from error
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise
        raise CamopError(f"The index {path} is damaged. Move it aside, and index again.") from error


@contextmanager
def writing(db: Database) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def listed(numbers: Iterable[int]) -> str:
    return json.dumps(list(numbers))
