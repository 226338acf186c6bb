"""Read a table as spreadsheets save it: any usual delimiter, with a mark, a title or units."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from camop.errors import CamopError


class Row(NamedTuple):
    line: int
    cells: dict[str, str]  # by column, in lower case
    delimiter: str


def read_table(path: Path, columns: Collection[str], synonyms: Mapping[str, str]) -> Iterator[Row]:
    """The rows under the first line that names all `columns`. Of two with one name, the first counts."""
    cure = f"Give a table with the columns {', '.join(columns)}."

    def names_in(heading: list[str]) -> list[str]:
        words = (re.sub(r"\(.*\)|\W", "", cell).lower() for cell in heading)
        return [synonyms.get(word, word) for word in words]

    try:
        # Headings and numbers are the same in every 8-bit encoding, and a file's name keeps its bytes.
        with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
            for above, text in enumerate(file, 1):
                if "\0" in text:
                    raise CamopError(f"{path}: is not UTF-8 text. Save it as CSV UTF-8.")
                for delimiter in ",;\t|":
                    if set(columns) <= set(names := names_in(text.split(delimiter))):
                        table = csv.reader(file, delimiter=delimiter, skipinitialspace=delimiter != "\t")
                        for row in (row for row in table if names_in(row) != names):
                            cells = list(zip_longest(names, map(str.strip, row), fillvalue=""))
                            yield Row(above + table.line_num, dict(reversed(cells)), delimiter)
                        return
    except csv.Error as error:
        raise CamopError(f"{path}: {error}. {cure}") from error
    raise CamopError(f"{path}: has no heading that names every column. {cure}")
