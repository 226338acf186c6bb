"""Rendered runs of the simulated studio, scored from its truth."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import replace
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from statistics import mean
from typing import Any, TypeVar

import cv2
import numpy as np

from camop.core.optics import Angles, Goal
from camop.ptz.calibrate import calibrate
from camop.ptz.mount import Calibration
from camop.sim.board import firmware_settings
from camop.sim.camera import Hardware
from camop.sim.hardware import VirtualHardware
from camop.sim.metrics import Scores
from camop.sim.renderer import Renderer
from camop.sim.report import plot_aim
from camop.sim.runner import SIM_CONTROLLERS, Plan, Runner
from camop.sim.scenarios import SCENARIOS
from tools.bench.casts import mixed_cast, signers_cast
from tools.bench.conditions import CONDITIONS, Condition

PLOTS = Path(__file__).parents[2] / "docs" / "pictures"
RIVALS = ("camop", "pid", "paper")
CONTEST_SEEDS = (202, 203)
MOTORS = ("servo", "stepper")
Result = TypeVar("Result")


def _on_all_cores(work: Callable[..., Result], jobs: Iterable[tuple[Any, ...]]) -> list[Result]:
    with get_context("spawn").Pool(initializer=cv2.setNumThreads, initargs=(1,)) as pool:
        return pool.starmap(work, jobs, chunksize=1)


def _row(*cells: object) -> None:
    print(
        "| "
        + " | ".join("" if c is None else f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells)
        + " |"
    )


def _known(runs: Iterable[Scores], key: str) -> list[float]:
    return [value for run in runs if (value := run[key]) is not None]


def _summary(name: str, runs: list[Scores]) -> None:
    following = _known(runs, "following")
    worst = [max(_known(runs, key), default=None) for key in ("reacquire_s", "travel_deg")]
    wrong, in_frame = sum(_known(runs, "wrong_person_s")), min(_known(runs, "in_frame"), default=None)
    _row(
        name,
        len(runs),
        wrong,
        mean(following) if following else None,
        min(following, default=None),
        in_frame,
        *worst,
    )


HEADINGS = (
    "scenario",
    "seeds",
    "wrong s",
    "following",
    "least",
    "least in_frame",
    "most reacquire",
    "most travel",
)


def _crossing(seed: int, controller: str) -> Scores:
    return Runner(Plan("crossing", seed, SIM_CONTROLLERS[controller]), signers_cast(seed % 3)).run().scores()


def crossing(_: Path) -> None:
    """`crossing` with the signers, and with a head that never moves."""
    runs = _on_all_cores(_crossing, [*product(range(10, 20), ["camop"]), *product((10, 11), ["none"])])
    _row(*HEADINGS)
    _summary("camop", runs[:10])
    _summary("none", runs[10:])


FOLLOWING = [name for name in SCENARIOS if name != "panel"]  # that one has a benchmark of its own


def _scenario(name: str, seed: int) -> Scores:
    plan = Plan(name, seed, hardware=Hardware(MOTORS[seed // len(FOLLOWING) % 2]))
    scores = Runner(plan, mixed_cast(seed + seed // len(FOLLOWING))).run().scores()
    if scores["wrong_person_s"] or (scores["following"] is not None and scores["following"] < 0.95):
        print(
            f"{name}, seed {seed}: wrong {scores['wrong_person_s']:.2f} s, following {scores['following']}",
            flush=True,
        )
    return scores


def scenarios(_: Path) -> None:
    """Every scenario with a presenter to follow, 100 seeds in all, on both motor kinds."""
    jobs = [(FOLLOWING[seed % len(FOLLOWING)], seed) for seed in range(100, 200)]
    runs = _on_all_cores(_scenario, jobs)
    _row(*HEADINGS)
    for name in FOLLOWING:
        _summary(name, [run for run, (scenario, _) in zip(runs, jobs, strict=True) if scenario == name])


def _shortest_move(degrees: float) -> float:
    """From rest to rest at the board's limits, for a move long enough to reach top speed."""
    board = firmware_settings()
    return float(
        degrees / board["speed"]
        + board["speed"] / board["acceleration"]
        + board["acceleration"] / board["jerk"]
    )


def _contest(condition: Condition, seed: int) -> dict[str, Scores]:
    cast, plan = (
        mixed_cast(seed),
        Plan("step", seed, hardware=condition.hardware, slowdown=condition.slowdown),
    )
    results, walks = {}, {}
    for name in RIVALS:
        step = Runner(replace(plan, controller=SIM_CONTROLLERS[name]), cast)
        stepped = step.run().scores()
        plan = replace(plan, calibration=step.mount.calibration)
        walks[name] = Runner(replace(plan, scenario="walk", controller=SIM_CONTROLLERS[name]), cast).run()
        recognised = next(row.decided for row in step.log.rows if row.target == "presenter")
        results[name] = walks[name].scores() | {key: stepped[key] for key in ("settle_s", "overshoot_deg")}
        results[name]["floor"] = recognised + _shortest_move(20)
    if (condition, seed) == (Condition("servo", 80, 30), CONTEST_SEEDS[0]):
        plot_aim(walks, PLOTS / "walk.png")
    return results


def controllers(_: Path) -> None:
    """`walk` and `step`: camop / pid / paper, each with one setting throughout."""
    seeds = CONTEST_SEEDS
    runs = iter(_on_all_cores(_contest, product(CONDITIONS, seeds)))
    _row("condition", "error_rms_px", "jerk_rms", "settle_s", "floor", "overshoot_deg")
    for condition in CONDITIONS:
        group = [next(runs) for _ in seeds]

        def cell(
            key: str, digits: int, names: Iterable[str] = RIVALS, group: list[dict[str, Scores]] = group
        ) -> str:
            values = (_known((run[name] for run in group), key) for name in names)
            return " / ".join(f"{mean(v):.{digits}f}" if len(v) == len(seeds) else "never" for v in values)

        steps = cell("settle_s", 2), cell("floor", 2, ["camop"]), cell("overshoot_deg", 1)
        _row(condition, cell("error_rms_px", 1), cell("jerk_rms", 0), *steps)


def true_motor_lag(rig: VirtualHardware) -> float:
    """How far the true pan trails the board's report in a steady turn, with the slack taken out."""
    gaps = []
    for speed in (10, 30):
        start, origin = rig.now(), rig.link.pose_at(rig.now()).pan
        samples = []
        while rig.now() - start < 1.2:
            rig.link.aim(Goal(rig.now(), Angles(origin + speed * (rig.now() - start), 0), Angles(speed, 0)))
            rig.spend(0.013)
            samples.append(rig.link.pose_at(rig.now() - 0.1).pan - rig.board.angles_at(rig.now() - 0.1).pan)
        gaps.append(mean(samples[len(samples) // 2 :]))
    return (gaps[1] - gaps[0]) / 20


def _calibration(hardware: Hardware, seed: int) -> tuple[bool, float, float, float, float]:
    truth, cast, script = hardware.mounting, signers_cast(0), Plan("still", seed).script()
    studio = Renderer(script, truth.lens(*script.sensor), cast.presenter, cast.guests, seed)
    with closing(VirtualHardware(hardware, seed)) as rig:
        found = calibrate(rig.film(studio.render, 60), rig.link, rig.now)
        latency = hardware.latency + true_motor_lag(rig)
    scale = found.lens(640, 360).focal / truth.lens(640, 360).focal - 1
    wired = (found.swapped, found.signs) == (truth.swapped, truth.signs)
    return (
        wired,
        scale,
        found.latency - latency,
        found.roll - truth.roll,
        found.field_of_view - truth.field_of_view,
    )


def calibration(_: Path) -> None:
    """All eight wirings, with a swaying presenter in view and a camera that gives no exposure stamps."""
    _row("motors", "lens", "wirings found", "scale %", "latency ms", "roll", "field of view")
    random = np.random.default_rng(0)
    for motors, (field_of_view, bend) in product(MOTORS, ((62, 1), (102, 0.6))):
        wirings = product((False, True), product((1, -1), (1, -1)))
        mountings = [Calibration(*wiring, random.uniform(-8, 8), field_of_view, bend) for wiring in wirings]
        rigs = [
            Hardware(motors, latency=random.uniform(0.04, 0.3), stamped=False, mounting=m) for m in mountings
        ]
        results = np.abs(_on_all_cores(_calibration, zip(rigs, range(300, 308), strict=True)))
        _row(
            motors,
            field_of_view,
            f"{results[:, 0].sum():.0f} of 8",
            *results[:, 1:].max(axis=0) * (100, 1000, 1, 1),
        )


def noise(_: Path) -> None:
    """The jitter of the target's box, which detections-only runs imitate."""
    runner, errors = Runner(Plan("walk", 1000), signers_cast(0)), []
    for shot in runner.shots():
        if (target := shot.scene.target) and (truth := runner.log.rows[-1].truth):
            errors.append(np.subtract(target.box.centre, truth.box.centre) / truth.box.w)
    print(f"{np.std(errors, axis=0).mean():.3f} of a face's width")
