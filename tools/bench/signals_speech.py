"""Who is speaking, in panels and in the simulated studio."""

from pathlib import Path
from typing import Any

import numpy as np

from camop.sim.actors import Actors
from camop.sim.runner import Plan, Runner
from tools.bench.shell import camop, heading, row
from tools.bench.signals_panels import WIDTH, Speech, panel
from tools.dataset import dataset

SCORED, TUNED = "s26", "s1"
VIDEOS, ROUNDS = 4, 10
PANELS = {
    "all three move their lips": ("mouth", "face"),
    "one talks, two listen": ("listen", "face"),
    "one talks, two chew": ("chew", "face"),
    "no sound: one talks, two listen": ("listen", "nothing"),
    "no sound: one talks, two chew": ("chew", "nothing"),
    "off screen: all listen": ("listen", "wings"),
    "off screen: all chew": ("chew", "wings"),
    "off screen: all smile": ("smile", "wings"),
    "off screen: all mouth other sentences": ("mouth", "wings"),
}


def outcomes(speeches: list[Speech], stretches: list[Any]) -> list[tuple[bool, bool]]:
    """For every 10 ms of speech: whether the answer is right, and whether a wrong face is named."""
    found = []
    for speech in speeches:
        for time in np.arange(speech.start, speech.end, 0.01):
            boxes = (it["box"] for it in stretches if it["start"] <= time <= it["end"])
            seats = {int((x + w / 2) // WIDTH) for x, _, w, _ in boxes}
            found.append((seats == {speech.seat} - {None}, bool(seats - {speech.seat})))
    return found


def speakers(scratch: Path, speaker: str = SCORED, videos: int = VIDEOS) -> None:
    """Panels of three clips of the GRID speaker that the weights were not fitted to, 40 sentences each."""
    heading("panel", "right, % of speaking time", "a wrong face, %")
    for label, kind in PANELS.items():
        random, found = np.random.default_rng(1000), []
        for _ in range(videos):
            speeches = panel(path := scratch / "panel.mp4", speaker, *kind, ROUNDS, random)
            found += outcomes(speeches, camop("speakers", path).lines)
        row(label, 100 * np.mean(found, axis=0), 1)


def turning(scratch: Path) -> None:
    """The `panel` scenario, with the two GRID speakers' own clips and voices."""
    first, second = (dataset(f"grid/{speaker}") for speaker in (SCORED, TUNED))
    cast = Actors.load(first, first, [second, first])
    logs = [Runner(Plan("panel", seed), cast).run() for seed in range(1000, 1004)]
    heading("to", "changes", "median, s", "longest, s", "within 1 s, %")
    for speaker, offset in ((SCORED, 1), (TUNED, 0)):
        delays = np.concatenate([log.turn_delays()[offset::2] for log in logs])
        row(f"{speaker} | {len(delays)}", (np.median(delays), delays.max(), 100 * (delays <= 1).mean()), 2)
    wrong, whole = (sum(log.scores()[key] or 0 for log in logs) for key in ("wrong_person_s", "seconds"))
    print(f"On the wrong person, past the first second of a turn: {wrong:.1f} s of {whole:.0f}.")
