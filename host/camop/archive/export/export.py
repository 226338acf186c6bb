"""Write appearances to a file, in the format that its name asks for."""

import csv
import html
import io
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from camop.archive.database import Database
from camop.archive.export.times import clock
from camop.archive.query import Appearance
from camop.core.storage import write_whole
from camop.errors import CamopError

SUFFIXES = (".html", ".csv", ".vtt", ".edl", ".otio")
FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r", "\n")


def export(db: Database, title: str, found: Sequence[Appearance], target: Path) -> list[Path]:
    """The files written. Subtitles belong to one video, so several videos get a file each."""
    if target.suffix.lower() == ".vtt" and (videos := by_video(found)):
        names = (f"{target.stem}-{n}-{each[0].file.path.stem[:40]}.vtt" for n, each in enumerate(videos, 1))
        texts = {
            target.with_name(name) if videos[1:] else target: _subtitles(title, each)
            for name, each in zip(names, videos, strict=True)
        }
    else:
        texts = {target: rendered(db, title, found, target.suffix.lower(), target.absolute().parent)}
    for path, text in texts.items():
        if not path.parent.is_dir():
            raise CamopError(f"{path}: its folder does not exist. Make it first.")
        write_whole(path, text.encode(errors="replace"))
    return list(texts)


def rendered(db: Database, title: str, found: Sequence[Appearance], suffix: str, folder: Path) -> str:
    """`folder` is where the text will be kept."""
    if suffix == ".csv":
        return _table(title, found)
    if suffix == ".vtt":
        return _subtitles(title, [it for video in by_video(found) for it in video])
    if suffix == ".html":
        from camop.archive.export.report import report

        return report(db, title, found, folder)
    if suffix in (".edl", ".otio"):
        from camop.archive.export.edit_lists import edit_list

        return edit_list(title, [it for video in by_video(found) for it in video], suffix)
    raise CamopError(f"There is no format {suffix!r}. Choose from {', '.join(SUFFIXES)}.")


def by_video(found: Sequence[Appearance]) -> list[list[Appearance]]:
    """In order of path and time, and without the photos."""
    ordered = sorted((it for it in found if it.file.rate), key=lambda it: (it.file.place, it.start))
    return [list(each) for _, each in groupby(ordered, lambda it: it.file)]


def _table(title: str, found: Sequence[Appearance]) -> str:
    def inert(text: str) -> str:
        return "'" * text.startswith(FORMULA_MARKS) + text

    table = csv.writer(text := io.StringIO())
    table.writerow(("name", "file", "start", "end", "score"))
    for it in found:
        table.writerow(
            (inert(title), inert(it.file.given), *(f"{n:.3f}" for n in (it.start, it.end, it.score)))
        )
    return "\ufeff" + text.getvalue()  # without the mark, Excel misreads any name that is not ASCII


def _subtitles(title: str, found: Sequence[Appearance]) -> str:
    label = html.escape(" ".join(title.split()), quote=False)
    return "WEBVTT\n" + "".join(f"\n{clock(it.start, 3)} --> {clock(it.end, 3)}\n{label}\n" for it in found)
