"""The people of the index, named or not, and the user's corrections to them."""

from collections.abc import Sequence
from typing import NamedTuple

from camop.archive.clusters import TOTAL, new_look, recount, unpacked
from camop.archive.database import AMONG, Database, listed, writing
from camop.errors import CamopError
from camop.people.gallery import LONGEST_NAME, key_of, tidy_name
from camop.people.matcher import Matcher

GROUP = "group:"
LARGEST = 2**63  # of SQLite's integers


class Group(NamedTuple):
    number: int
    name: str | None  # the user's, or else that of the enrolled person whom it matches
    seconds: float
    tracks: int
    files: int
    cover: int  # the track with its best face


class Member(NamedTuple):
    track: int
    content: int
    start: float
    end: float


def groups(db: Database, matcher: Matcher, most: int, dismissed: bool = False) -> list[Group]:
    """Those with most screen time first."""
    rows = db.execute(
        "SELECT number, sum(end - start) AS seconds, count(*) AS tracks, count(DISTINCT content) FROM looks"
        " JOIN tracks ON look = looks.id WHERE dismissed = ? GROUP BY number"
        " ORDER BY seconds DESC, tracks DESC, number LIMIT ?",
        (dismissed, most),
    ).fetchall()
    return [
        Group(number, _name(db, number, matcher), seconds, tracks, files, _cover(db, number))
        for number, seconds, tracks, files in rows
    ]


def members(db: Database, number: int) -> list[Member]:
    query = "SELECT tracks.id, content, start, end FROM looks JOIN tracks ON look = looks.id WHERE number = ?"
    return [
        Member(*row) for row in db.execute(f"{query} ORDER BY content, start", (group_exists(db, number),))
    ]


def face_of(db: Database, track: int) -> bytes | None:
    """The best one, as a JPEG. The appliance's own tracks have none."""
    row = db.execute("SELECT jpeg FROM crops WHERE track = ? ORDER BY rowid", (track,)).fetchone()
    return row and bytes(row[0])


def best_faces(db: Database, number: int, most: int) -> list[bytes]:
    query = (
        "SELECT tracks.id FROM looks JOIN tracks ON look = looks.id WHERE number = ? ORDER BY quality DESC"
    )
    tracks = db.execute(f"{query} LIMIT ?", (number, most)).fetchall()
    return [jpeg for (track,) in tracks if (jpeg := face_of(db, track))]


def group_numbered(db: Database, who: str) -> int | None:
    """None unless `who` is written as `group:7`."""
    written = who.startswith(GROUP) and who[len(GROUP) :].isdecimal()
    return group_exists(db, int(who[len(GROUP) :])) if written else None


def group_called(db: Database, who: str) -> int | None:
    """By its number, or by the name that the user gave it."""
    if (number := group_numbered(db, who)) or len(who) > LONGEST_NAME:
        return number
    row = db.execute("SELECT number FROM looks WHERE key = ?", (key_of(who),)).fetchone()
    return row and int(row[0])


def name(db: Database, number: int, called: str | None) -> None:
    """A group that has the name already is merged into this one. None takes the name away."""
    key = None if called is None else key_of(called)
    with writing(db):
        values = group_exists(db, number), called and tidy_name(called), key
        db.execute(
            "UPDATE looks SET number = ?1, name = ?2, key = ?3, edited = 1, dismissed = 0"
            " WHERE number = ?1 OR key = ?3",
            values,
        )


def merge(db: Database, numbers: Sequence[int]) -> None:
    """Into the first. It takes the first name that any of them has."""
    with writing(db):
        query = "SELECT name, key FROM looks WHERE number = ?"
        names = [db.execute(query, (group_exists(db, number),)).fetchone() for number in numbers]
        called = next((row for row in names if row[0]), names[0])
        db.execute(
            f"UPDATE looks SET number = ?, name = ?, key = ?, edited = 1, dismissed = 0 WHERE number {AMONG}",
            (numbers[0], *called, listed(numbers)),
        )


def split(db: Database, number: int, tracks: Sequence[int]) -> int:
    """Move some of a group's tracks into a new group, and give its number."""
    with writing(db):
        held = {member.track for member in members(db, number)}
        if not tracks or not set(tracks) < held:
            raise CamopError(
                f"Give some, but not all, of the tracks that `camop groups show {number}` lists."
            )
        left = [
            row[0]
            for row in db.execute(f"SELECT DISTINCT look FROM tracks WHERE id {AMONG}", (listed(tracks),))
        ]
        look = new_look(db)
        db.execute(f"UPDATE tracks SET look = ? WHERE id {AMONG}", (look, listed(tracks)))
        db.execute("UPDATE looks SET edited = 1 WHERE number IN (?, ?)", (number, look))
        recount(db, [look, *left], keep_edited=False)
        return look


def dismiss(db: Database, numbers: Sequence[int], dismissed: bool = True) -> None:
    """It is no longer listed, and nor are the faces that join it later."""
    with writing(db):
        chosen = listed(group_exists(db, number) for number in numbers)
        db.execute(f"UPDATE looks SET dismissed = ?, edited = 1 WHERE number {AMONG}", (dismissed, chosen))


def group_exists(db: Database, number: int) -> int:
    if abs(number) < LARGEST and db.execute("SELECT 1 FROM looks WHERE number = ?", (number,)).fetchone():
        return number
    raise CamopError(f"There is no group {number}. See `camop groups`.")


def _name(db: Database, number: int, matcher: Matcher) -> str | None:
    looks = db.execute("SELECT name, total FROM looks WHERE number = ?", (number,)).fetchall()
    if looks[0][0] or not matcher.names:
        return looks[0][0] and str(looks[0][0])
    scores = matcher.scores_of(unpacked([total for _, total in looks], TOTAL)).max(axis=0)
    return matcher.names[scores.argmax()] if scores.max() >= matcher.known else None


def _cover(db: Database, number: int) -> int:
    some = "SELECT tracks.id, quality FROM looks JOIN tracks ON look = looks.id WHERE number = ? LIMIT 100"
    return int(db.execute(f"SELECT id FROM ({some}) ORDER BY quality DESC", (number,)).fetchone()[0])
