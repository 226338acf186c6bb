"""Store what the workers found. A piece is stored whole or not at all, so a run can stop at any moment."""

from collections.abc import Sequence

from camop.archive.clusters import EMBEDDING, Clusters, delete_tracks
from camop.archive.database import Database, writing
from camop.archive.files import put_file
from camop.archive.planning import Plan
from camop.archive.reembed import is_current
from camop.archive.types import Findings, Outcome, Trace
from camop.errors import CamopError
from camop.vision.recognizer import Recognizer

SHORT = 5.0  # seconds by which the pictures may end before the header says


class Writer:
    def __init__(self, db: Database, recognizer: Recognizer, detector: str) -> None:
        self._db, self._recognizer, self._detector = db, recognizer, detector
        self._looks = Clusters(db, recognizer)
        self._finished = self.bytes_done = 0.0

    def store(self, results: Sequence[tuple[Plan, Findings | str | None]]) -> list[Outcome]:
        """Each is a plan's next piece, or why that failed; or None if the plan has no pieces."""
        outcomes = []
        with writing(self._db):
            if not is_current(self._db, self._recognizer):
                raise CamopError("Another camop has changed the index's recognizer. Index again.")
            for plan, result in results:
                if isinstance(result, str):
                    plan.fault = plan.fault or result
                elif result and not plan.fault:
                    self._piece(plan, result)
                plan.done += result is not None
                if plan.done >= len(plan.pieces):
                    outcomes.append(self._finish(plan))
                    self._finished = self.bytes_done = self._finished + plan.source.size
                else:
                    self.bytes_done = self._finished + plan.source.size * plan.done / len(plan.pieces)
        return outcomes

    def _piece(self, plan: Plan, findings: Findings) -> None:
        db = self._db
        if plan.anew and not plan.done:
            self._begin(plan)
        rows = db.execute(
            "UPDATE contents SET pieces_done = pieces_done + 1, complete = :last,"
            " seconds = max(seconds, :reached)"
            " WHERE fingerprint = :fingerprint AND pieces_done = :done RETURNING id",
            {"fingerprint": plan.fingerprint, "done": plan.done, "reached": findings.reached}
            | {"last": plan.done + 1 == len(plan.pieces)},
        )
        for (content,) in rows.fetchall():  # none, if another camop has stored this piece meanwhile
            put_file(db, plan.source.path, plan.source.given, plan.stamp, content)
            db.executemany("INSERT INTO cuts VALUES (?, ?)", [(content, time) for time in findings.cuts])
            for trace in findings.traces:
                self._add(content, trace)
            plan.tracks += len(findings.traces)

    def _begin(self, plan: Plan) -> None:
        db, footage = self._db, plan.footage
        facts = (footage.rate, footage.timecode) if footage else (None, None)
        ((content,),) = db.execute(
            "INSERT INTO contents (fingerprint, detector, rate, timecode) VALUES (?, ?, ?, ?)"
            " ON CONFLICT (fingerprint) DO UPDATE SET detector = excluded.detector, pieces_done = 0"
            " RETURNING id",
            (plan.fingerprint, self._detector, *facts),
        ).fetchall()
        db.execute("DELETE FROM cuts WHERE content = ?", (content,))
        delete_tracks(db, "content", [content])

    def _add(self, content: int, trace: Trace) -> None:
        look = self._looks.place(trace.embedding, trace.quality)
        blobs = trace.embedding.astype(EMBEDDING).tobytes(), trace.places.astype("<f4").tobytes()
        track = self._db.execute(
            "INSERT INTO tracks (content, start, end, look, quality, embedding, places)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            (content, trace.start, trace.end, look, trace.quality, *blobs),
        ).lastrowid
        self._db.executemany("INSERT INTO crops VALUES (?, ?)", [(track, crop) for crop in trace.crops])

    def _finish(self, plan: Plan) -> Outcome:
        given, path, _ = plan.source
        query = "SELECT id, seconds FROM contents WHERE fingerprint = ? AND (complete OR detector IS NULL)"
        content = self._db.execute(query, (plan.fingerprint,)).fetchone()
        if plan.fault or not content:
            fault = plan.fault or f"{given}: is a copy of a file that could not be indexed."
            return Outcome(given, "failed", fault.replace(str(path), given))
        part = plan.state == "witnessed" and path.suffix == ".ts"  # its recording's folder stands for it
        moved = not part and put_file(self._db, path, given, plan.stamp, content[0])
        return Outcome(
            given, "moved" if moved else plan.state, _shortfall(plan, content[1]), content[1], plan.tracks
        )


def _shortfall(plan: Plan, seconds: float) -> str | None:
    if plan.footage and plan.footage.seekable and seconds < (claimed := plan.footage.seconds) - SHORT:
        cure = "If it was cut short, copy it again."
        return f"{plan.source.given}: its pictures end after {seconds:.0f} s of {claimed:.0f}. {cure}"
    return None
