"""A run's log as a table or as a plot."""

import csv
from pathlib import Path
from typing import TextIO

import numpy as np

from camop.follow.framing import dead_zone, pose_framing
from camop.sim.metrics import Log


def write_trace(log: Log, file: TextIO) -> None:
    table = csv.writer(file, lineterminator="\n")
    table.writerow(["t", "pan", "tilt", "presenter_pan", "presenter_tilt", "target"])
    for row in log.rows:
        presenter = [f"{angle:.4f}" for angle in row.truth.angles] if row.truth else ["", ""]
        table.writerow([*(f"{value:.4f}" for value in (row.time, *row.pose)), *presenter, row.target])


def plot_aim(logs: dict[str, Log], path: Path) -> None:
    """Each log's aim against the truth of the first."""
    from matplotlib.figure import Figure  # slow to import

    first = next(iter(logs.values()))
    times = [row.time for row in first.rows]
    ideal = np.array(
        [pose_framing(r.truth.angles, first.lens) if r.truth else (np.nan, np.nan) for r in first.rows]
    )
    half = first.lens.degrees(dead_zone(first.lens).w / 2)
    figure = Figure(figsize=(9, 6), layout="constrained")
    pan, tilt, miss = figure.subplots(3, sharex=True, height_ratios=(3, 1, 1.5))
    for axis, (axes, name) in enumerate(((pan, "pan"), (tilt, "tilt"))):
        axes.fill_between(
            times,
            ideal[:, axis] - half,
            ideal[:, axis] + half,
            color="0.8",
            label="presenter, with dead zone",
        )
        axes.set_ylabel(f"{name}, degrees")
        for label, log in logs.items():
            axes.plot(
                [row.time for row in log.rows], [row.pose[axis] for row in log.rows], lw=1.2, label=label
            )
    for log in logs.values():
        miss.plot(
            [row.time for row in log.rows], [row.miss[0] if row.truth else np.nan for row in log.rows], lw=1.2
        )
    miss.axhspan(-18, 18, color="0.8")
    miss.set(ylabel="off centre, px of 640", xlabel="seconds")
    lost = [row.target != "presenter" for row in first.rows]
    pan.fill_between(
        times,
        0,
        1,
        where=lost,
        transform=pan.get_xaxis_transform(),
        color="orange",
        alpha=0.2,
        lw=0,
        label="not the target",
    )
    pan.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=5, frameon=False)
    figure.savefig(path, dpi=100)
