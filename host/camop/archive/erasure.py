"""Take one person out of the index for good."""

from pathlib import Path

from camop.archive.clusters import TOTAL, delete_tracks, unpacked
from camop.archive.database import Database, index_path, open_index, writing
from camop.archive.files import files_holding
from camop.archive.query import Finder
from camop.archive.reembed import adopt
from camop.people.gallery import key_of
from camop.people.matcher import Matcher

LENIENCY = 0.05  # a face that is only nearly theirs goes too


def erase(name: str, matcher: Matcher, home: Path | None = None) -> list[Path]:
    """Their tracks, faces and speech, and any group of that name. Returns the files that they were in."""
    if not index_path(home).exists():
        return []
    with open_index(home) as db:
        adopt(db, matcher.recognizer)
        with writing(db):
            before, contents = db.total_changes, set[int]()
            # Each round changes the means, and so may bring more of their tracks to light.
            while hits := Finder(db, matcher).named(name, LENIENCY):
                contents.update(hit.content for hit in hits)
                delete_tracks(db, "id", [hit.span.track for hit in hits], keep_edited=False)
            _delete_empty_looks(db, name, matcher)
        if db.total_changes > before:
            db.execute(
                "VACUUM"
            )  # deleted rows are zeroed, but not the copies left when pages were reshuffled
        return [file.path for file in files_holding(db, contents)]


def knows(name: str, home: Path | None = None) -> bool:
    """Whether a group has that name, or the appliance gave it to a track."""
    with open_index(home) as db:
        query = "SELECT 1 FROM looks WHERE key = ?1 UNION ALL SELECT 1 FROM tracks WHERE key = ?1"
        return bool(db.execute(query, (key_of(name),)).fetchone())


def _delete_empty_looks(db: Database, name: str, matcher: Matcher) -> None:
    """Those that the user edited have outlived their files, and a mean is still a face's embedding."""
    key, keys = key_of(name), [key_of(enrolled) for enrolled in matcher.names]
    empty = "edited AND NOT EXISTS (SELECT 1 FROM tracks WHERE look = looks.id)"
    for look, called, total in db.execute(f"SELECT id, key, total FROM looks WHERE {empty}").fetchall():
        alike = (
            key in keys and matcher.scores_of(unpacked([total], TOTAL))[0, keys.index(key)] >= matcher.known
        )
        if called == key or (alike and not called):
            db.execute("DELETE FROM looks WHERE id = ?", (look,))
