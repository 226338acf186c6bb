"""An index holds one recognizer's embeddings. Another recognizer makes them again from the crops."""

from collections.abc import Callable

from camop.archive.clusters import EMBEDDING, Clusters, recount, unpacked
from camop.archive.crops import blend, from_jpeg
from camop.archive.database import Database, writing
from camop.vision.eigenfaces import Eigenfaces
from camop.vision.recognizer import NeuralRecognizer, Recognizer


def recognizer_called(method: str) -> Recognizer:
    return Eigenfaces() if method == Eigenfaces.name else NeuralRecognizer()


def method_of(db: Database) -> str:
    return str((db.execute("SELECT method FROM recognizer").fetchone() or (NeuralRecognizer.name,))[0])


def adopt(db: Database, recognizer: Recognizer, note: Callable[[str], object] = lambda _: None) -> None:
    """Looks that the user has edited keep their tracks. The other tracks are sorted afresh."""
    if is_current(db, recognizer):
        return
    with writing(db):
        query = "SELECT tracks.id, look, edited FROM tracks JOIN looks ON look = looks.id ORDER BY tracks.id"
        if tracks := db.execute(query).fetchall():
            note(f"The recognizer has changed, so {len(tracks)} tracks are embedded again.")
        db.execute("UPDATE tracks SET look = NULL WHERE look IN (SELECT id FROM looks WHERE NOT edited)")
        for track, _, _ in tracks:
            _embed(db, track, recognizer)
        recount(db, [row[0] for row in db.execute("SELECT id FROM looks").fetchall()], keep_edited=False)
        looks = Clusters(db, recognizer)
        for track in (track for track, _, edited in tracks if not edited):
            blob, quality = db.execute(
                "SELECT embedding, quality FROM tracks WHERE id = ?", (track,)
            ).fetchone()
            look = looks.place(unpacked([blob], EMBEDDING)[0], quality)
            db.execute("UPDATE tracks SET look = ? WHERE id = ?", (look, track))
        db.execute("DELETE FROM recognizer")
        db.execute("INSERT INTO recognizer VALUES (?, ?)", (recognizer.name, recognizer.hash))


def is_current(db: Database, recognizer: Recognizer) -> bool:
    return bool(db.execute("SELECT model FROM recognizer").fetchone() == (recognizer.hash,))


def _embed(db: Database, track: int, recognizer: Recognizer) -> None:
    crops = db.execute("SELECT jpeg FROM crops WHERE track = ?", (track,)).fetchall()
    faces = [recognizer.embed(from_jpeg(jpeg)) for (jpeg,) in crops]
    values = blend(faces).astype(EMBEDDING).tobytes(), max(face.quality for face in faces), track
    db.execute("UPDATE tracks SET embedding = ?, quality = ? WHERE id = ?", values)
