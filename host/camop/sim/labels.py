"""Who is where in real footage: a table of `frame,person,x,y,w,h,clear`, a body a row."""

from collections.abc import Iterable
from math import gcd, isfinite
from pathlib import Path
from typing import Literal, NamedTuple

from camop.core.csv_input import read_table
from camop.core.geometry import Box, Point
from camop.errors import CamopError

COLUMNS = ("frame", "person", "x", "y", "w", "h", "clear")
IGNORED = 0  # the number of anyone who counts neither way
Target = Literal["presenter", "other", "none"]


class Label(NamedTuple):
    frame: int
    person: int
    body: Box
    clear: bool  # well enough in view to count

    def bears(self, point: Point) -> bool:
        """Whether a target there is on this person: in the upper half of the box, widened by a tenth."""
        x, y, w, h = self.body
        return Box(x - 0.1 * w, y - 0.05 * h, 1.2 * w, 0.55 * h).holds(point)


class Labels:
    def __init__(self, labels: Iterable[Label]) -> None:
        self.all = sorted(labels)
        first, last = self.all[0].frame, self.all[-1].frame
        self._step = step = gcd(*(label.frame - first for label in self.all)) or 1
        # A labelled frame of an empty room has no row.
        self.frames: dict[int, list[Label]] = {frame: [] for frame in range(first % step, last + 1, step)}
        for label in self.all:
            self.frames[label.frame].append(label)

    @classmethod
    def read(cls, path: Path) -> "Labels":
        labels = []
        for row in read_table(path, COLUMNS, {}):
            if not any(row.cells.values()):
                continue
            try:
                frame, person, x, y, w, h, clear = (float(row.cells[c].replace(",", ".")) for c in COLUMNS)
                if not (0 <= frame < 1e7 and min(w, h) > 0 and isfinite(person + x + y + w + h)):
                    raise ValueError
            except ValueError:
                cure = "Give a frame's number, a person's, a box with a size, and 0 or 1."
                raise CamopError(f"{path}, line {row.line}: is no label. {cure}") from None
            labels.append(Label(int(frame), int(person), Box(x, y, w, h), bool(clear)))
        if not labels:
            raise CamopError(f"{path}: has no rows. Give one for each body in each labelled frame.")
        return cls(labels)

    def clear_of(self, person: int) -> list[Label]:
        return [label for label in self.all if label.person == person and label.clear]

    def judge(self, frame: int, person: int, target: Point | None) -> Target:
        """A target on nobody is a mere miss while the person is there, and wrong once they have gone."""
        if target is None:
            return "none"
        under = {label.person for label in self.frames[frame] if label.bears(target)}
        if person in under:
            return "presenter"
        return "other" if under - {IGNORED} or not (under or person in self.about(frame)) else "none"

    def about(self, frame: int) -> set[int]:
        """Who is labelled in that frame or the next to it, since labels begin late and end early."""
        return {
            it.person for near in (-self._step, 0, self._step) for it in self.frames.get(frame + near, ())
        }
