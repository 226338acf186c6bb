"""Commands that run the simulated studio."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from camop.cli.common import Json, StyleName, Threads, report, say

if TYPE_CHECKING:
    from camop.sim.trial import Trial

app = typer.Typer()
Material = Annotated[Path | None, typer.Option(metavar="PATH", help="A photo, a folder or a video.")]
Seed = Annotated[int, typer.Option(min=0, metavar="N")]


class Motors(StrEnum):
    servo = "servo"
    stepper = "stepper"


def _check(value: str, choices: Iterable[str], option: str) -> None:
    if value not in choices:
        raise typer.BadParameter(f"{value!r} is not one of {', '.join(choices)}.", param_hint=option)


def _play(trial: "Trial", video: Path | None, tell: Callable[[str], object] | None = None) -> None:
    from camop.follow.outputs import outputs
    from camop.follow.status import Reporter

    reporter = told = None
    with outputs(video, None, trial.plan.style) as write:
        for shot in trial.shots():
            write(shot.frame.image, shot.scene, shot.view, trial.director.ignored)
            reporter = reporter or Reporter(trial.director, trial.mount.reach)
            if tell and (status := reporter.status(shot)) is not told:
                tell(f"{trial.log.rows[-1].time:5.1f} s  {(told := status)}")


def _report(trial: "Trial", as_json: bool) -> None:
    scores: dict[str, object] = {"scenario": trial.plan.scenario, "seed": trial.plan.seed}
    for key, value in trial.log.scores().items():
        scores[key] = value and round(value, 2 if key in ("travel_deg", "overshoot_deg") else 4)
    scores["detector"] = "neural"
    scores["firmware"] = "MicroPython" if trial.rig.board.micropython else "CPython"
    report(
        as_json, scores, "\n".join(f"{key:15} {value}" for key, value in scores.items() if value is not None)
    )


@app.command()
def sim(
    scenario: str,
    presenter: Material = None,
    enroll: Material = None,
    guest: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="Repeat it for each guest.")
    ] = None,
    controller: Annotated[str, typer.Option(metavar="NAME", help="camop, paper, pid or none.")] = "camop",
    style: StyleName = StyleName.normal,
    motors: Motors = Motors.servo,
    seed: Seed = 0,
    latency: Annotated[float, typer.Option(min=20, max=500, metavar="MS", help="Exposure to delivery.")] = 80,
    fps: Annotated[float, typer.Option(min=5, max=60, metavar="N")] = 30,
    slowdown: Annotated[
        float, typer.Option(min=0, max=50, metavar="N", help="A computer N times slower.")
    ] = 1,
    trace: Annotated[Path | None, typer.Option(metavar="OUT.csv", help="Write the true angles.")] = None,
    record: Annotated[Path | None, typer.Option(metavar="OUT.mp4", help="Write what the camera saw.")] = None,
    threads: Threads = 1,
    as_json: Json = False,
) -> None:
    """Score a scenario of the simulated studio.

    SCENARIO is still, step, walk, crossing, turn-away, leave-return, poster, screen, lectern, lights,
    hall or guests-only.
    """
    from camop.sim.camera import Hardware
    from camop.sim.cast import Cast
    from camop.sim.report import write_trace
    from camop.sim.scenarios import SCENARIOS
    from camop.sim.trial import SIM_CONTROLLERS, Plan, Trial

    _check(scenario, SCENARIOS, "SCENARIO")
    _check(controller, SIM_CONTROLLERS, "--controller")
    plan = Plan(
        scenario, seed, SIM_CONTROLLERS[controller], style, Hardware(motors, fps, latency / 1000), slowdown
    )
    trial = Trial(plan, Cast.load(presenter, enroll, guest or (), threads, say))
    with ExitStack() as stack:
        table = trace and stack.enter_context(trace.open("w"))
        _play(trial, record)
        if table:
            write_trace(trial.log, table)
    _report(trial, as_json)


@app.command()
def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the video and the plot go.")] = Path(
        "camop-demo"
    ),
    forever: Annotated[
        bool, typer.Option("--forever", help="Play scene after scene, and write nothing.")
    ] = False,
    motors: Motors = Motors.servo,
    seed: Seed = 0,
    threads: Threads = 1,
    as_json: Json = False,
) -> None:
    """Watch a simulated head pick the presenter out from guests and follow her, in real time."""
    from dataclasses import replace

    from camop.sim.camera import Hardware
    from camop.sim.cast import Cast
    from camop.sim.report import plot_aim
    from camop.sim.trial import Plan, Trial

    cast = Cast.load(threads=threads, note=say)
    plan = Plan("crossing", seed, hardware=Hardware(motors))
    if not forever:
        out.mkdir(parents=True, exist_ok=True)
    say(f"The head calibrates itself (9 s), then follows {cast.roster.names[0]} among guests (30 s).")
    while True:
        trial = Trial(plan, cast, live=True)
        _play(trial, None if forever else out / "camera.mp4", say)
        _report(trial, as_json)
        if not forever:
            plot_aim({"camera": trial.log}, out / "aim.png")
            say(f"Wrote {out / 'camera.mp4'} and {out / 'aim.png'}.")
            return
        plan = replace(plan, seed=plan.seed + 1, calibration=trial.mount.calibration)
