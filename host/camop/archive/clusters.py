"""Sort tracks into looks: each joins the one whose mean it is most like, or begins another."""

import json
from collections.abc import Iterable, Sequence

import numpy as np

from camop.archive.database import AMONG, Database, listed
from camop.archive.simhash import BITS, shortlist, sketch
from camop.archive.tracklet import CLEAR_QUALITY
from camop.core.geometry import Array
from camop.vision.recognizer import Recognizer

# Above the similarity that earns a name, since means score higher and every look is a chance to go wrong.
MARGIN = {"neural": 0.08, "eigenfaces": 0.05}
POOR_MARGIN = 0.2  # more again for a poor face: those resemble each other
EMBEDDING, TOTAL = "<f2", "<f4"


def unpacked(blobs: Sequence[bytes], kind: str) -> Array:
    """Rows of length 1."""
    rows = np.frombuffer(b"".join(blobs), kind).reshape(len(blobs), -1).astype(np.float32)
    return np.asarray(rows / np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-9)[:, None])


class Clusters:
    def __init__(self, db: Database, recognizer: Recognizer) -> None:
        self._db, self._recognizer = db, recognizer
        # As one row, since a row for each would take longer than the search.
        columns = "json_group_array(id), CAST(group_concat(sketch, '') AS BLOB)"
        ids, sketches = db.execute(f"SELECT {columns} FROM looks INDEXED BY sketches").fetchone()
        self._ids: list[int] = json.loads(ids)
        self._sketches = bytearray(sketches or b"")

    def __len__(self) -> int:
        return len(self._ids)

    def near(self, vectors: Iterable[Array], similarity: float) -> list[int]:
        places = {place for vector in vectors for place in shortlist(self._sketches, vector, similarity)}
        return [self._ids[place] for place in places]

    def place(self, embedding: Array, quality: float) -> int:
        needed = (
            self._recognizer.known + MARGIN[self._recognizer.name] + POOR_MARGIN * (quality < CLEAR_QUALITY)
        )
        places = shortlist(self._sketches, embedding, needed)
        tried = {self._ids[place]: place for place in places}
        rows = self._db.execute(f"SELECT id, total FROM looks WHERE id {AMONG}", (listed(tried),)).fetchall()
        similarity = self._recognizer.similarity_to(embedding[None])
        if rows and (scores := similarity(unpacked([row[1] for row in rows], TOTAL))).max() >= needed:
            look, total = rows[scores.argmax()]
            at = tried[look] * BITS // 8
            self._sketches[at : at + BITS // 8] = set_total(
                self._db, look, np.frombuffer(total, TOTAL) + embedding
            )
            return int(look)
        self._ids.append(look := new_look(self._db))
        self._sketches += set_total(self._db, look, embedding)
        return look


def new_look(db: Database) -> int:
    look = db.execute("INSERT INTO looks (sketch, total) VALUES (x'', x'')").lastrowid
    db.execute("UPDATE looks SET number = id WHERE id = ?", (look,))
    return int(look or 0)


def recount(db: Database, looks: Iterable[int], keep_edited: bool = True) -> None:
    """After tracks have left. An empty look that the user has edited waits for its person to come back."""
    for look in looks:
        if blobs := [row[0] for row in db.execute("SELECT embedding FROM tracks WHERE look = ?", (look,))]:
            set_total(db, look, unpacked(blobs, EMBEDDING).sum(axis=0))
        else:
            db.execute("DELETE FROM looks WHERE id = ? AND NOT (edited AND ?)", (look, keep_edited))


def delete_tracks(db: Database, column: str, values: Iterable[int], keep_edited: bool = True) -> None:
    where, chosen = f"FROM tracks WHERE {column} {AMONG}", (listed(values),)
    looks = [row[0] for row in db.execute(f"SELECT DISTINCT look {where} AND look NOT NULL", chosen)]
    db.execute(f"DELETE {where}", chosen)
    recount(db, looks, keep_edited)


def set_total(db: Database, look: int, total: Array) -> bytes:
    bits = sketch(total)
    db.execute(
        "UPDATE looks SET total = ?, sketch = ? WHERE id = ?", (total.astype(TOTAL).tobytes(), bits, look)
    )
    return bits
