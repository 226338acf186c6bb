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

from camop.core.geometry import Array
from camop.follow.controller import STYLES, Controller, PredictiveController
from camop.follow.step_controller import StepController
from camop.ptz.mount import Calibration, Mount
from camop.sim.actors import Actors
from camop.sim.baselines import Pid
from camop.sim.detections import DetectionsOnly
from camop.sim.runner import Plan, Runner
from tools.bench.conditions import CONDITIONS

RECORDS = Path(__file__).parents[1] / "docs" / "tuning"
FIRST_SEED = 1000
STARTS = {
    "paper": {"pan_step": 1.0, "tilt_step": 0.5},
    "pid": {"kp": 0.06, "ki": 0.75, "kd": 0.002},
    "camop": {
        "agility": 250,
        "pull": 7.0,
        "softness": 0.22,
        "accel_gain": 0.7,
        "memory": 0.13,
        "trail": 0.07,
    },
}
TRIES = 40
SAMPLE = (1, 2, 4, 5, 7, 10, 11, 13)  # of the conditions: every timing, and the hardest with both motors


def controller(name: str, gains: Sequence[float], mount: Mount) -> Controller:
    if name == "paper":
        return StepController(mount.reach, gains[0], gains[1])
    if name == "pid":
        return Pid(gains[0], gains[1], gains[2])
    style = replace(STYLES["normal"], **dict(zip(STARTS[name], gains, strict=True)))
    return PredictiveController(style, mount)


@cache
def set_up(motors: str) -> tuple[Actors, Calibration]:
    cast = Actors.load()
    runner = Runner(Plan("step", FIRST_SEED, hardware=CONDITIONS[0]._replace(motors=motors).hardware), cast)
    runner.run()
    return cast, runner.mount.calibration


def attempt(name: str, gains: Sequence[float], index: int) -> list[float | None]:
    """The error and the jerk of a walk, and the error of a step."""
    condition = CONDITIONS[index]
    cast, calibration = set_up(condition.motors)
    walk, step = (
        DetectionsOnly(
            Plan(
                scenario,
                FIRST_SEED + index,
                lambda mount, _: controller(name, gains, mount),
                "normal",
                condition.hardware,
                condition.slowdown,
                calibration,
            ),
            cast,
        )
        .run()
        .scores()
        for scenario in ("walk", "step")
    )
    return [walk["error_rms_px"], walk["jerk_rms"], step["error_rms_px"]]


def main(name: str) -> None:
    """A baseline seeks the least error, walks and steps alike. camop seeks its widest margin over the PID."""
    with Pool() as pool, (RECORDS / f"{name}.csv").open("w", buffering=1) as file:

        def measure(name: str, gains: Sequence[float]) -> Array:
            return np.array(pool.starmap(attempt, [(name, gains, index) for index in SAMPLE]))

        pid = Pid()
        bar = measure("pid", (pid.kp, pid.ki, pid.kd))[:, :2] * (0.5, 1) if name == "camop" else None
        record = csv.writer(file, lineterminator="\n")
        record.writerow([*STARTS[name], "walk_error", "walk_jerk", "step_error", "objective"])
        random, gains = np.random.default_rng(0), list(STARTS[name].values())
        best = (np.inf, gains)
        for tried in range(TRIES):
            scores = measure(name, gains)
            error, jerk, step_error = np.exp(np.log(scores).mean(axis=0))
            objective = (
                (error * step_error) ** 0.5 if bar is None else ((scores[:, :2] / bar) ** 8).mean() ** (1 / 8)
            )
            record.writerow([*gains, f"{error:.2f}", f"{jerk:.0f}", f"{step_error:.2f}", f"{objective:.3f}"])
            best = min(best, (objective, gains))
            stride = (0.3 if name == "camop" else 0.6) * 0.2 ** (tried / TRIES)
            gains = [float(f"{gain * np.exp(random.normal(0, stride)):.3g}") for gain in best[1]]
    print(name, dict(zip(STARTS[name], best[1], strict=True)))


if __name__ == "__main__":
    main(sys.argv[1])
