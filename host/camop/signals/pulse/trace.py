"""Read a table of mean skin colours: t, r, g, b."""

import csv
import re
from collections.abc import Iterator
from itertools import chain, groupby, islice
from math import isfinite
from pathlib import Path
from unicodedata import normalize

import numpy as np

from camop.errors import CamopError
from camop.signals.pulse.skin import Sample

SUFFIXES = {".csv", ".tsv", ".txt"}
COLUMNS = ({"t", "time", "seconds"}, {"r", "red"}, {"g", "green"}, {"b", "blue"})
MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
BRIGHTEST = 255
CURE = "Give a table with the columns t, r, g and b."


def is_trace(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_trace(path: Path) -> Iterator[Sample]:
    """Timed from its first row. Rows of one time are averaged, and one with an empty cell is a lost frame."""
    rows = _rows(path)
    if not (first := list(islice(rows, 20))):
        raise CamopError(f"{path}: has no row with all four numbers. {CURE}")
    if len(first) > 1 and np.median(np.diff([row[0] for row in first])) >= 1:
        raise CamopError(f"{path}: its times are a second or more apart. Give t in seconds, for every frame.")
    for time, group in groupby(chain(first, rows), lambda row: row[0]):
        colours = [row[1:] for row in group]
        yield Sample(time - first[0][0], np.array(colours).sum(axis=0) / len(colours))


def _rows(path: Path) -> Iterator[list[float]]:
    last = None
    for line, cells in _cells(path):
        if any(cell.lower() in MISSING for cell in cells):
            continue
        row = [_number(cell, f"{path}, line {line}") for cell in cells]
        if last is not None and row[0] < last:
            raise CamopError(f"{path}, line {line}: the time {cells[0]} goes back. Sort the rows by time.")
        if not 0 <= min(row[1:]) <= max(row[1:]) <= BRIGHTEST:
            raise CamopError(f"{path}, line {line}: a colour is out of range. Give them as 0 to 255.")
        last = row[0]
        yield row


def _cells(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The four cells of each row under the heading, with its line number."""
    try:
        # Only the headings and the numbers matter, and they are the same in every 8-bit encoding.
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            for above, text in enumerate(file, 1):
                if "\0" in text:
                    raise CamopError(f"{path}: is not UTF-8 text. Save it as CSV UTF-8.")
                for delimiter in ",;\t|":
                    if places := _places(text, delimiter):
                        table = csv.reader(file, delimiter=delimiter, skipinitialspace=delimiter != "\t")
                        for row in table:
                            if len(row) > max(places) and not _places(delimiter.join(row), delimiter):
                                yield above + table.line_num, [row[place].strip() for place in places]
                        return
    except csv.Error as error:
        raise CamopError(f"{path}: {error}. {CURE}") from error
    raise CamopError(f"{path}: has no heading that names all four columns. {CURE}")


def _places(heading: str, delimiter: str) -> list[int] | None:
    names = [re.sub(r"\(.*\)|\W", "", cell).lower() for cell in heading.split(delimiter)]
    places = [next((i for i, name in enumerate(names) if name in column), -1) for column in COLUMNS]
    return places if min(places) >= 0 else None


def _number(cell: str, where: str) -> float:
    try:
        if isfinite(
            number := float(normalize("NFKC", cell).replace(",", "."))
        ):  # no value is large enough to group its digits
            return number
    except ValueError:
        pass
    raise CamopError(f"{where}: {cell!r} is not a number. Correct it, or leave the cell empty.")
