"""Erase a person from everything that camop has stored."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from camop import settings
from camop.archive.erasure import erase, knows
from camop.errors import CamopError
from camop.people import gallery
from camop.people.matcher import Matcher
from camop.service.output.recordings import folders_for, recordings_in
from camop.vision.engine import FaceEngine


class Forgotten(NamedTuple):
    name: str
    recordings: list[Path]  # that may show them; these are the user's to delete
    damaged: list[Path]  # galleries that were set aside, and cannot be edited


def forget_person(name: str, home: Path) -> Forgotten:
    """The gallery comes last: it is what finds them in the index, should this have to be tried again."""
    people = gallery.Gallery(home / gallery.FILE)
    only_indexed = not people.spelling(name) and knows(name, home)
    name = name if only_indexed else people.enrolled(name)
    indexed = erase(name, Matcher.load(people, FaceEngine().accept_eigenfaces().recognizer), home)
    if not only_indexed:
        people.forget(name)
    return Forgotten(name, list(dict.fromkeys(indexed + _recordings(home))), people.set_aside())


def _recordings(home: Path) -> list[Path]:
    chosen = None
    with suppress(CamopError):  # a slip in the settings must not stand in the way
        chosen = settings.load_settings(home / settings.FILE, {}).recording.folder
    return [path for folder in folders_for(home, chosen) for path in recordings_in(folder)]
