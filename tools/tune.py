"""Search for a controller's gains, on detections only: python -m tools.tune camop|paper|pid

One set of gains serves every condition. Each set tried is recorded in docs/tuning/. The seeds here
are never scored on.
"""

import csv
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from multiprocessing import Pool
from pathlib import Path

import numpy as np

from camop.follow.aim import STYLES, Aim, Controller
from camop.follow.mount import Calibration, Mount
from camop.follow.paper import Paper
from camop.geometry import Array
from camop.sim.baselines import Pid
from camop.sim.cast import Cast
from camop.sim.detections import DetectionsOnly
from camop.sim.trial import Plan, Trial
from tools.bench.conditions import CONDITIONS

RECORDS = Path(__file__).parents[1] / "docs" / "tuning"
FIRST_SEED = 1000
STARTS = {
    "paper": {"pan_step": 1.5, "tilt_step": 0.5},
    "pid": {"kp": 0.08, "ki": 0.6, "kd": 0.002},
    "camop": {"agility": 300, "pull": 7.0, "softness": 0.16, "daring": 0.6, "memory": 0.13, "trail": 0.03},
}
TRIES = 40
SAMPLE = (1, 2, 4, 5, 7, 10, 11, 13)  # of the conditions: every timing, and the hardest with both motors


def controller(name: str, gains: Sequence[float], mount: Mount) -> Controller:
    if name == "paper":
        return Paper(mount.reach, gains[0], gains[1])
    if name == "pid":
        return Pid(gains[0], gains[1], gains[2])
    style = replace(STYLES["normal"], **dict(zip(STARTS[name], gains, strict=True)))
    return Aim(style, mount)


@cache
def set_up(motors: str) -> tuple[Cast, Calibration]:
    cast = Cast.load()
    trial = Trial(Plan("step", FIRST_SEED, hardware=CONDITIONS[0]._replace(motors=motors).hardware), cast)
    trial.run()
    return cast, trial.mount.calibration


def walk(name: str, gains: Sequence[float], index: int) -> tuple[float | None, float | None]:
    condition = CONDITIONS[index]
    cast, calibration = set_up(condition.motors)
    plan = Plan(
        "walk", FIRST_SEED + index, lambda mount, _: controller(name, gains, mount), calibration=calibration
    )
    scores = (
        DetectionsOnly(replace(plan, hardware=condition.hardware, slowdown=condition.slowdown), cast)
        .run()
        .scores()
    )
    return scores["error_rms_px"], scores["jerk_rms"]


def main(name: str) -> None:
    """A baseline seeks the least error. camop seeks the widest margin over the PID where it is least."""
    with Pool() as pool, (RECORDS / f"{name}.csv").open("w", buffering=1) as file:

        def measure(name: str, gains: Sequence[float]) -> Array:
            return np.array(pool.starmap(walk, [(name, gains, index) for index in SAMPLE]))

        pid = Pid()
        bar = measure("pid", (pid.kp, pid.ki, pid.kd)) * (0.5, 1) if name == "camop" else None
        record = csv.writer(file, lineterminator="\n")
        record.writerow([*STARTS[name], "error_rms_px", "jerk_rms", "objective"])
        random, gains = np.random.default_rng(0), list(STARTS[name].values())
        best = (np.inf, gains)
        for attempt in range(TRIES):
            scores = measure(name, gains)
            error, jerk = np.exp(np.log(scores).mean(axis=0))
            objective = error if bar is None else ((scores / bar) ** 8).mean() ** (1 / 8)
            record.writerow([*gains, f"{error:.2f}", f"{jerk:.0f}", f"{objective:.3f}"])
            best = min(best, (objective, gains))
            stride = (0.3 if name == "camop" else 0.6) * 0.2 ** (attempt / TRIES)
            gains = [float(f"{gain * np.exp(random.normal(0, stride)):.3g}") for gain in best[1]]
    print(name, dict(zip(STARTS[name], best[1], strict=True)))


if __name__ == "__main__":
    main(sys.argv[1])
