"""Score an index of the assembled film against what is known of it."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from camop.archive.database import open_index
from camop.core.geometry import Array
from tools.bench.archive_film import RATE, Film
from tools.bench.shell import camop

TICKS = 300  # a second
EDGE = 0.5  # seconds


def enrol(film: Film) -> list[str]:
    people = [person for person in film.people if person.enrolled]
    for person in people:
        camop("enroll", person.name, *person.enrolled)
    return [person.name for person in people]


def score_search(film: Film, names: list[str]) -> dict[str, float]:
    """An appearance that is missed altogether counts as two edges that are not within 0.5 s."""
    seconds, edges, configure = Counter[str](), list[float](), list[bool]()
    length = max(it.after for it in film.showings) / RATE + 10
    for name in names:
        truth = _marked([it.seconds for it in film.showings if it.name == name], length)
        found = _marked([(line["start"], line["end"]) for line in camop("find", name).lines], length)
        seconds.update(true=truth.sum(), found=found.sum(), both=(truth & found).sum())
        for start, end in _runs(truth):
            meeting = [run for run in _runs(found) if run[0] < end and run[1] > start]
            errors = (meeting[0][0] - start, meeting[-1][1] - end) if meeting else (np.inf, np.inf)
            edges += [abs(error) / TICKS for error in errors]
            configure += [bool(meeting)] * (end - start < 1.3 * TICKS)
    return {
        "precision": seconds["both"] / max(seconds["found"], 1),
        "recall": seconds["both"] / seconds["true"],
        "appearances": len(edges) / 2,
        "edges within 0.5 s": float(np.mean(np.less_equal(edges, EDGE))),
        "worst edge of those found, s": max((edge for edge in edges if edge < np.inf), default=np.inf),
        "one-second appearances": len(configure),
        "of which found": sum(configure),
    }


def score_groups(film: Film) -> dict[str, float]:
    """A track is whoever was shown longest in its place. Purity is the share in their group's majority."""
    members = defaultdict[int, Counter[str]](Counter)
    with open_index() as db:
        query = "SELECT number, start, end, places FROM tracks JOIN looks ON look = looks.id"
        for number, start, end, places in db.execute(query):
            _, x, y, w, h = np.frombuffer(places, "<f4")[:5].tolist()
            there = (it for it in film.showings if it.place.holds((x + w / 2, y + h / 2)))
            shown = max(
                there, key=lambda it: min(end, it.seconds[1]) - max(start, it.seconds[0]), default=None
            )
            members[number][shown.name if shown else "nobody"] += 1
        cuts = np.array([row[0] for row in db.execute("SELECT time FROM cuts")])
    tracks = sum(group.total() for group in members.values())
    largest = Counter[str]()
    for group in members.values():
        largest |= group
    apart = np.abs(cuts[:, None] - np.array(film.cuts)) < 0.2
    return {
        "tracks": tracks,
        "groups": len(members),
        "people": len({it.name for it in film.showings}),
        "purity": sum(max(group.values()) for group in members.values()) / tracks,
        "tracks in their person's largest group": largest.total() / tracks,
        "cuts found": float(apart.any(axis=0).mean()),
        "cuts that are true": float(apart.any(axis=1).mean()),
    }


def _marked(spans: list[tuple[float, float]], seconds: float) -> Array:
    ticks = np.zeros(round(seconds * TICKS), bool)
    for start, end in spans:
        ticks[round(start * TICKS) : round(end * TICKS)] = True
    return ticks


def _runs(ticks: Array) -> Any:
    return np.flatnonzero(np.diff(ticks, prepend=False, append=False)).reshape(-1, 2).tolist()
