"""`camop track` in real rooms: whether the target is the right person."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from os import cpu_count
from pathlib import Path
from typing import Any

from camop.core.geometry import Box, Point
from camop.sim.labels import COLUMNS, Label
from tools.bench.footage_scores import Score, picks, score, total
from tools.bench.footage_variants import VARIANTS, Clip, plain, varied
from tools.bench.shell import camop, heading

CROWDS = ("mall", "campus", "square")
Row = Callable[[Clip], dict[str, str]]


def _targets(lines: Iterable[Any]) -> list[Point | None]:
    return [
        next((Box(*face["box"]).centre for face in line["faces"] if face["track"] == line["target"]), None)
        for line in lines
    ]


def picked(clip: Clip, label: Label) -> Score:
    """A pick that finds nobody fails, and counts as all missed."""
    pick = "{:.0f},{:.0f},{:.3f}".format(*label.body.centre, label.frame / clip.rate)
    targets = _targets(camop("track", clip.video, "--pick", pick, "--threads", 1, tolerant=True).lines)
    return score(clip, label.person, targets + [None] * (max(clip.labels.frames) + 1), label.frame)


def _in_frames(result: Score, timed: bool = False) -> str:
    return f"{result.held / result.clear:.0%} / {result.wrong}" + timed * f" / {result.back:.1f} s"


def _enrolled(clip: Clip) -> dict[str, str]:
    result = score(clip, 1, _targets(camop("track", clip.video, "--follow", "Man", "--threads", 1).lines))
    return {"enrolled": _in_frames(result, timed=True)}


def _each_picked(clip: Clip) -> dict[str, str]:
    return {f"picked {label.person}": _in_frames(picked(clip, label), timed=True) for label in picks(clip)}


def _all_picked(clip: Clip) -> dict[str, str]:
    return {"each picked": _in_frames(total(picked(clip, label) for label in picks(clip)))}


def _anyone(clip: Clip) -> dict[str, str]:
    """Held; targets in the empty room; people who were given the track of the one before."""
    lines = camop("track", clip.video, "--threads", 1).lines
    targets, firsts = _targets(lines), sorted(picks(clip))
    held = total(score(clip, label.person, targets) for label in firsts)
    empty = sum(targets[frame] is not None for frame in clip.labels.frames if not clip.labels.about(frame))
    tracks = [{lines[it.frame]["target"] for it in clip.labels.clear_of(first.person)} for first in firsts]
    mistaken = sum(bool(one & other - {None}) for one, other in pairwise(tracks))
    return {"anyone": f"{held.held / held.clear:.0%} / {empty} / {mistaken}"}


def _crowd(clip: Clip) -> dict[str, str]:
    """Constants were set on the odd-numbered people."""
    results = {label.person: picked(clip, label) for label in picks(clip)}
    even = [result for person, result in results.items() if person % 2 == 0]
    return {"all": str(total(results.values())), "even": str(total(even)) if even else ""}


def _table(scratch: Path, rows: dict[str, list[Row]]) -> None:
    def column(name: str, variant: str) -> dict[str, str]:
        clip = varied(name, variant, scratch)
        return {key: cell for row in rows[name] for key, cell in row(clip).items()} if clip else {}

    heading("Clip", *VARIANTS)
    with ThreadPoolExecutor(cpu_count()) as pool:
        for name, columns in [(name, pool.map(partial(column, name), VARIANTS)) for name in rows]:
            cells = list(columns)
            for key in cells[0]:
                print(f"| `{name}`, {key} |", *(f"{cell.get(key, '')} |" for cell in cells), flush=True)


def rooms(scratch: Path) -> None:
    """Clear frames held / labelled frames on another / the wait after a return."""
    camop("enroll", "Man", plain("one-man").video)
    men: list[Row] = [_enrolled, _each_picked]
    _table(scratch, {"three-men": men, "one-man": men, "one-by-one": [_anyone, _all_picked]})


def crowds(scratch: Path) -> None:
    """Each walker picked in turn: clear frames held / targets wrong."""
    _table(scratch, {name: [_crowd] for name in CROWDS})


def _windowed(clip: Clip, folder: Path) -> dict[str, str]:
    labels = folder / f"{clip.name} {clip.variant}.csv"
    rows = [(it.frame, it.person, *it.body, int(it.clear)) for it in clip.labels.all]
    labels.write_text("\n".join(",".join(map(str, row)) for row in [COLUMNS, *rows]))
    cells = {}
    for person in (label.person for label in picks(clip)):
        enrolled = ["--enroll", plain("one-man").video] * (person == 1 and clip.name != "one-by-one")
        options = "--video", clip.video, "--labels", labels, "--person", person, *enrolled
        for scores in camop("sim", "footage", *options, tolerant=True).lines:
            cells[f"{'enrolled' if enrolled else 'picked'} {person}"] = (
                "{wrong_person_s:.1f} s / {in_frame:.2f}".format(**scores)
            )
    return cells


def windows(scratch: Path) -> None:
    """`camop sim footage`: `wrong_person_s` / `in_frame`."""
    _table(
        scratch,
        {name: [partial(_windowed, folder=scratch)] for name in ("three-men", "one-man", "one-by-one")},
    )


BENCHMARKS = (rooms, crowds, windows)
