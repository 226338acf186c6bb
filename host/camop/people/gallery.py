"""The enrolled people and their faces, in one SQLite file."""

import secrets
import shutil
import sqlite3
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from camop.core.paths import home
from camop.core.storage import ensure_private, replacing, spare_of, sweep
from camop.errors import CamopError

FILE, FORMAT = "gallery.sqlite", 2
LONGEST_NAME, PLAIN_SIDE = 100, 64
# Each format has only added to the one before, so this also migrates.
SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS people (id INTEGER PRIMARY KEY, name TEXT NOT NULL, key TEXT NOT NULL UNIQUE);
    CREATE TABLE IF NOT EXISTS faces (
        id INTEGER PRIMARY KEY,
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        source TEXT NOT NULL,
        model TEXT NOT NULL,  -- the hash of the recognizer that made the embedding
        embedding BLOB NOT NULL,  -- 512 little-endian float32
        crop BLOB NOT NULL  -- the aligned face as a PNG, so that a new model needs no new enrolment
    );
    CREATE INDEX IF NOT EXISTS faces_of_person ON faces (person);
    CREATE INDEX IF NOT EXISTS faces_of_model ON faces (model);
    CREATE TABLE IF NOT EXISTS plain (  -- a picture that came cropped, as it came
        face INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE, png BLOB NOT NULL
    );
    CREATE TABLE IF NOT EXISTS descriptions (  -- only if the user asks
        face INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE,
        model TEXT NOT NULL, age REAL NOT NULL, female REAL NOT NULL, smile REAL NOT NULL
    );
    CREATE TABLE IF NOT EXISTS heads (  -- an int8 TFLite file, and the hash of the recognizer beneath it
        person INTEGER PRIMARY KEY REFERENCES people ON DELETE CASCADE,
        model TEXT NOT NULL, network BLOB NOT NULL
    );
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""


class DamagedError(CamopError):
    """The gallery's file is no longer a sound database."""


class StoredFace(NamedTuple):
    source: str
    model: str
    embedding: bytes
    crop: bytes
    plain: bytes | None = None


class Embedded(NamedTuple):
    face: int
    name: str
    source: str
    embedding: bytes


class StoredHead(NamedTuple):
    name: str
    model: str
    network: bytes


def tidy_name(name: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= LONGEST_NAME or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise CamopError(f"That name cannot be used. Give 1 to {LONGEST_NAME} printable characters.")
    return name


def key_of(name: str) -> str:
    """Names that differ only in case or spacing are one person."""
    return tidy_name(name).casefold()


class Gallery:
    """Each call is a transaction of its own, so several programs can share the file."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path or home() / FILE
        self._spare = spare_of(self.path)

    def people(self) -> dict[str, int]:
        """How many faces each person has, in order of enrolment."""
        with self._open() as db:
            query = (
                "SELECT name, (SELECT count(*) FROM faces WHERE person = people.id) FROM people ORDER BY id"
            )
            return dict(db.execute(query))

    def spelling(self, name: str) -> str | None:
        """The name as it was enrolled, if it was."""
        with self._open() as db:
            row = db.execute("SELECT name FROM people WHERE key = ?", (key_of(name),)).fetchone()
        return row[0] if row else None

    def enrolled(self, name: str) -> str:
        """As `spelling`, but an error if there is no such person."""
        if found := self.spelling(name):
            return found
        raise CamopError(f"Nobody called {name!r} is enrolled. See `camop people`, or use `camop enroll`.")

    def add(self, name: str, faces: Sequence[StoredFace]) -> int:
        """Returns how many of the crops the person did not have yet."""
        with self._open(create=True) as db:
            db.execute(
                "INSERT OR IGNORE INTO people (name, key) VALUES (?, ?)", (tidy_name(name), key_of(name))
            )
            (person,) = db.execute("SELECT id FROM people WHERE key = ?", (key_of(name),)).fetchone()
            had = {crop for (crop,) in db.execute("SELECT crop FROM faces WHERE person = ?", (person,))}
            fresh = [face for face in faces if face.crop not in had]
            for *columns, plain in fresh:
                query = "INSERT INTO faces (person, source, model, embedding, crop) VALUES (?, ?, ?, ?, ?)"
                face = db.execute(query, (person, *columns)).lastrowid
                if plain:
                    db.execute("INSERT INTO plain VALUES (?, ?)", (face, plain))
        return len(fresh)

    def forget(self, name: str) -> str:
        """Overwrite all that is theirs: in the spare first, so that a failure can be tried again."""
        name = self.enrolled(name)
        try:
            Gallery(self._spare)._delete(name)
        except DamagedError:
            self._spare.unlink()
        self._delete(name)
        sweep(self.path.parent, f".{self.path.stem}.*")
        return name

    def embeddings(self, model: str) -> list[Embedded]:
        """Of every face, person by person in order of enrolment."""
        with self._open() as db:
            query = """SELECT faces.id, name, source, embedding FROM people CROSS JOIN faces
                ON person = people.id WHERE +model = ? ORDER BY people.id"""  # so written, it needs no sort
            return list(map(Embedded._make, db.execute(query, (model,))))

    def crops(self) -> Iterator[tuple[str, bytes]]:
        """Name and PNG of every face."""
        with self._open() as db:
            query = "SELECT name, crop FROM people JOIN faces ON person = people.id ORDER BY people.id"
            yield from db.execute(query)

    def crop(self, face: int) -> bytes:
        with self._open() as db:
            return bytes(db.execute("SELECT crop FROM faces WHERE id = ?", (face,)).fetchone()[0])

    def faces_of(self, name: str) -> list[StoredFace]:
        with self._open() as db:
            query = """SELECT source, model, embedding, crop, png FROM people JOIN faces ON person = people.id
                LEFT JOIN plain ON face = faces.id WHERE key = ? ORDER BY faces.id"""
            return list(map(StoredFace._make, db.execute(query, (key_of(name),))))

    def heads(self) -> list[StoredHead]:
        with self._open() as db:
            query = "SELECT name, model, network FROM heads JOIN people ON person = people.id"
            return list(map(StoredHead._make, db.execute(query)))

    def set_head(self, head: StoredHead) -> None:
        with self._open() as db:
            query = "INSERT OR REPLACE INTO heads SELECT id, ?, ? FROM people WHERE key = ?"
            db.execute(query, (head.model, head.network, key_of(head.name)))

    def drop_head(self, name: str) -> None:
        with self._open() as db:
            db.execute(
                "DELETE FROM heads WHERE person = (SELECT id FROM people WHERE key = ?)", (key_of(name),)
            )

    def descriptions(self, model: str) -> list[tuple[int, float, float, float]]:
        with self._open() as db:
            query = "SELECT face, age, female, smile FROM descriptions WHERE model = ?"
            return db.execute(query, (model,)).fetchall()

    def store_descriptions(self, model: str, descriptions: Mapping[int, Sequence[float]]) -> None:
        with self._open() as db:
            rows = [(face, model, *values) for face, values in descriptions.items()]
            db.executemany("INSERT OR REPLACE INTO descriptions VALUES (?, ?, ?, ?, ?)", rows)

    def keep_spare(self) -> None:
        """Copy the file, if it is sound. A gallery that the user has deleted takes its spare with it."""
        if not self.path.exists():
            return self._spare.unlink(missing_ok=True)
        with self._open() as db, replacing(self._spare) as draft, closing(sqlite3.connect(draft)) as copy:
            db.backup(copy)
            if copy.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise sqlite3.DatabaseError
        return None

    def restore_spare(self) -> bool:
        """Set a damaged file aside, and put the spare in its place, if there is one."""
        if not self._spare.exists():
            return False
        with replacing(self.path) as draft:
            shutil.copyfile(self._spare, draft)
            with replacing(self.path.with_suffix(f".damaged-{secrets.token_hex(2)}.sqlite")) as aside:
                shutil.copyfile(self.path, aside)
            Path(f"{self.path}-journal").unlink(missing_ok=True)
        return True

    def set_aside(self) -> list[Path]:
        """Damaged files that are still kept. They may hold anyone's face."""
        return sorted(self.path.parent.glob(f"{self.path.stem}.damaged-*.sqlite"))

    def crops_not_from(self, model: str) -> Iterator[list[tuple[int, bytes]]]:
        """In batches, for as long as there are any: the caller replaces their embeddings."""
        while True:
            with self._open() as db:
                query = (
                    "SELECT id, crop FROM faces WHERE model < :it OR model > :it LIMIT 200"  # by the index
                )
                batch = db.execute(query, {"it": model}).fetchall()
            if not batch:
                return
            yield batch

    def replace_embeddings(self, model: str, embeddings: dict[int, bytes]) -> None:
        with self._open() as db:
            rows = [(model, embedding, face) for face, embedding in embeddings.items()]
            db.executemany("UPDATE faces SET model = ?, embedding = ? WHERE id = ?", rows)

    def _delete(self, name: str) -> None:
        with self._open() as db:
            db.execute("DELETE FROM people WHERE key = ?", (key_of(name),))

    @contextmanager
    def _open(self, create: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            if create and not self.path.exists():
                self._spare.unlink(missing_ok=True)
                ensure_private(self.path)
            with closing(sqlite3.connect(self.path if self.path.exists() else ":memory:", timeout=20)) as db:
                (found,) = db.execute("PRAGMA user_version").fetchone()
                if found > FORMAT:
                    raise CamopError(f"The gallery {self.path} was written by a newer camop. Upgrade camop.")
                if not found and self.path.exists() and self._spare.exists():
                    raise sqlite3.DatabaseError  # it was cut down to nothing
                if found < FORMAT:
                    db.executescript(SCHEMA)
                db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
                with db:
                    yield db
        except (sqlite3.OperationalError, OSError) as error:
            raise CamopError(
                f"The gallery {self.path} cannot be used ({error}). Check permissions and disk space."
            ) from error
        except sqlite3.DatabaseError as error:
            raise DamagedError(
                f"The gallery {self.path} is damaged. Restore it, or move it aside and enrol again."
            ) from error
