"""Commands that run the simulated studio."""

from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from camop.cli.common import Json, Listen, StyleName, Threads, report, say

if TYPE_CHECKING:
    from camop.follow.pipeline import Pipeline
    from camop.sim.metrics import Log
    from camop.sim.runner import Plan

app = typer.Typer()
Material = Annotated[Path | None, typer.Option(metavar="PATH", help="A photo, a folder or a video.")]
Seed = Annotated[int, typer.Option(min=0, metavar="N")]


class Motors(StrEnum):
    servo = "servo"
    stepper = "stepper"


def _check(value: str, choices: Iterable[str], option: str) -> None:
    if value not in choices:
        raise typer.BadParameter(f"{value!r} is not one of {', '.join(choices)}.", param_hint=option)


def _report(log: "Log", plan: "Plan", pipeline: "Pipeline", micropython: bool, as_json: bool) -> None:
    scores: dict[str, object] = {"scenario": plan.scenario, "seed": plan.seed}
    for key, value in log.scores().items():
        scores[key] = value and round(value, 2 if key in ("travel_deg", "overshoot_deg") else 4)
    scores["detector"], scores["recognizer"] = pipeline.detector.name, pipeline.recognizer.name
    scores["firmware"] = "MicroPython" if micropython else "CPython"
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
    video: Annotated[Path | None, typer.Option(metavar="PATH", help="For `footage`: a real clip.")] = None,
    labels: Annotated[Path | None, typer.Option(metavar="CSV", help="Its bodies.")] = None,
    person: Annotated[int | None, typer.Option(metavar="N", help="Which of them to follow.")] = None,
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

    SCENARIO is still, step, walk, crossing, turn-away, leave-return, poster, screen, slide, lectern,
    lights, hall, guests-only or panel; or footage, which steers a window over a real clip.
    """
    from camop.follow.video_export import outputs
    from camop.sim.actors import Actors
    from camop.sim.camera import Hardware
    from camop.sim.report import write_trace
    from camop.sim.runner import SIM_CONTROLLERS, Plan, Runner
    from camop.sim.scenarios import SCENARIOS

    _check(scenario, [*SCENARIOS, "footage"], "SCENARIO")
    if any((it is None) == (scenario == "footage") for it in (video, labels, person)):
        raise typer.BadParameter(
            "`footage` takes --video, --labels and --person, and no other scenario does."
        )
    _check(controller, SIM_CONTROLLERS, "--controller")
    plan = Plan(
        scenario,
        seed,
        SIM_CONTROLLERS[controller],
        style,
        Hardware(motors.value, fps, latency / 1000),
        slowdown,
    )
    if video and labels and person is not None:
        from camop.sim.footage import Footage, FootageRunner
        from camop.sim.labels import Labels

        footage = Footage(video, Labels.read(labels), person)
        cast = Actors.load(None, enroll, (), threads, say, shown=False)
        runner: Runner = FootageRunner(plan, cast, footage, enroll is not None, say)
    else:
        runner = Runner(plan, Actors.load(presenter, enroll, guest or (), threads, say), say)
    with ExitStack() as stack:
        table = trace and stack.enter_context(trace.open("w"))
        write = stack.enter_context(outputs(record, None, style, source=video))
        for shot in runner.shots():
            write(shot.frame.image, shot.scene, shot.view, runner.selector.ignored)
        if table:
            write_trace(runner.log, table)
    _report(runner.log, plan, runner.pipeline, runner.rig.board.micropython, as_json)


@app.command()
def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the video and the plot go.")] = Path(
        "camop-demo"
    ),
    forever: Annotated[
        bool, typer.Option("--forever", help="Keep the console open, scene after scene.")
    ] = False,
    listen: Listen = "127.0.0.1",
    motors: Motors = Motors.servo,
    seed: Seed = 0,
    threads: Threads = 1,
    as_json: Json = False,
) -> None:
    """Run the appliance and its console in a simulated studio."""
    from itertools import count

    from camop.cli.run import console_at, interrupt_between_frames, open_console
    from camop.core.paths import home
    from camop.follow.video_export import outputs
    from camop.sim.camera import Hardware
    from camop.sim.demo import Demo
    from camop.sim.report import plot_aim
    from camop.sim.runner import Plan

    if not forever:
        out.mkdir(parents=True, exist_ok=True)
    hardware, video = Hardware(motors.value), None if forever else out / "camera.mp4"
    with (
        suppress(KeyboardInterrupt),
        closing(Demo(hardware, seed, threads, say)) as show,
        closing(open_console(show.appliance, console_at(listen), home())),
        outputs(video, None, "normal") as write,
    ):
        interrupt_between_frames(show.appliance)
        for number in count(seed) if forever else [seed]:
            plan = Plan("crossing", number)
            for shot in show.play(plan.script()):
                write(shot.frame.image, shot.scene, shot.view, show.appliance.selector.ignored)
            assert show.appliance.pipeline
            _report(show.log, plan, show.appliance.pipeline, show.studio.board.micropython, as_json)
        plot_aim({"camera": show.log}, out / "aim.png")
        say(f"Wrote {video} and {out / 'aim.png'}. `camop demo --forever` keeps the console open.")
