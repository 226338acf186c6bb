"""One HTML file that needs no server: it holds the faces, and plays the videos from where they lie."""

import base64
import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader

from camop.archive.database import Database
from camop.archive.export.timelines import timelines
from camop.archive.groups import face_of
from camop.archive.query import Appearance
from camop.core.paths import PACKAGE

PAGES = PACKAGE / "service" / "remote" / "page"
MOST_FACES = 2000  # at 6 kB each. Lesser appearances are listed without one


def report(db: Database, title: str, found: Sequence[Appearance], folder: Path) -> str:
    """Its links are relative to `folder`, so that it can move together with the videos."""
    crops = ((it.track, face_of(db, it.track)) for it in found[:MOST_FACES])
    faces = {
        track: "data:image/jpeg;base64," + base64.b64encode(jpeg).decode() for track, jpeg in crops if jpeg
    }
    links = {it.file.id: quote(os.fsencode(os.path.relpath(it.file.place, folder.resolve()))) for it in found}
    pages = Environment(loader=FileSystemLoader(PAGES), autoescape=True)
    data = {"files": timelines(db, found), "faces": faces, "links": links}
    return pages.get_template("archive-report.html").render(title=title, data=data)
