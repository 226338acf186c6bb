"""Read a table of mean skin colours: t, r, g, b."""

from collections.abc import Iterator
from itertools import chain, groupby, islice
from math import isfinite
from pathlib import Path
from unicodedata import normalize

import numpy as np

from camop.core.csv_input import read_table
from camop.errors import CamopError
from camop.signals.pulse.skin import Sample

SUFFIXES = {".csv", ".tsv", ".txt"}
SYNONYMS = {"time": "t", "seconds": "t", "red": "r", "green": "g", "blue": "b"}
MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
BRIGHTEST = 255


def is_trace(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_trace(path: Path) -> Iterator[Sample]:
    """Timed from its first row. Rows of one time are averaged, and one with an empty cell is a lost frame."""
    rows = _rows(path)
    if not (first := list(islice(rows, 20))):
        raise CamopError(f"{path}: has no row with all four numbers. Give t, r, g and b for each frame.")
    if len(first) > 1 and np.median(np.diff([row[0] for row in first])) >= 1:
        raise CamopError(f"{path}: its times are a second or more apart. Give t in seconds, for every frame.")
    for time, group in groupby(chain(first, rows), lambda row: row[0]):
        colours = [row[1:] for row in group]
        yield Sample(time - first[0][0], np.array(colours).sum(axis=0) / len(colours))


def _rows(path: Path) -> Iterator[list[float]]:
    last = None
    for line, named, _ in read_table(path, "trgb", SYNONYMS):
        cells = [named[column] for column in "trgb"]
        if any(cell.lower() in MISSING for cell in cells):
            continue
        row = [_number(cell, f"{path}, line {line}") for cell in cells]
        if last is not None and row[0] < last:
            raise CamopError(f"{path}, line {line}: the time {cells[0]} goes back. Sort the rows by time.")
        if not 0 <= min(row[1:]) <= max(row[1:]) <= BRIGHTEST:
            raise CamopError(f"{path}, line {line}: a colour is out of range. Give them as 0 to 255.")
        last = row[0]
        yield row


def _number(cell: str, where: str) -> float:
    try:
        # No value is large enough to group its digits, so a comma is a decimal one.
        if isfinite(number := float(normalize("NFKC", cell).replace(",", "."))):
            return number
    except ValueError:
        pass
    raise CamopError(f"{where}: {cell!r} is not a number. Correct it, or leave the cell empty.")
