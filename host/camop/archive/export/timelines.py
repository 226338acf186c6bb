"""Appearances file by file, as the report and the console draw them."""

from collections.abc import Sequence
from typing import Any

from camop.archive.database import Database
from camop.archive.query import Appearance

MOST_CUTS = 200  # on one timeline; more would only grey it


def timelines(db: Database, found: Sequence[Appearance]) -> list[dict[str, Any]]:
    """The file with the best appearance comes first."""
    files: dict[int, dict[str, Any]] = {}
    for file, start, end, score, track in found:
        if file.id not in files:
            query = "SELECT round(time, 2) FROM cuts WHERE content = ? LIMIT ?"
            cuts = [row[0] for row in db.execute(query, (file.content, MOST_CUTS + 1))]
            files[file.id] = {
                "id": file.id,
                "name": file.given.encode(errors="replace").decode(),
                "photo": not file.rate,
                "online": file.online,
                "seconds": file.seconds,
                "cuts": cuts if len(cuts) <= MOST_CUTS else [],
                "appearances": [],
            }
        files[file.id]["appearances"].append({"start": start, "end": end, "score": score, "track": track})
    return list(files.values())
