"""The whole job in the rendered studio."""

import csv
from contextlib import closing

import pytest
from pictures import COLLINS, HOPPER

from camop.core.optics import STILL, Lens, View
from camop.follow.step import FrameResult
from camop.media.stills import read_image
from camop.media.video import read_video
from camop.ptz.mount import Calibration
from camop.sim.camera import Hardware
from camop.sim.ground_truth import face_box
from camop.sim.metrics import Log
from camop.sim.runner import Plan, Runner
from camop.sim.scenarios import SCENARIOS
from camop.tracking.scene import Scene, Sighting

KEYS = {"following", "wrong_person_s", "in_frame", "error_rms_px", "settle_s", "overshoot_deg", "reacquire_s"}
KEYS |= {"travel_deg", "jerk_rms", "seconds", "detector"}


def test_crossing_follows_the_presenter_and_a_head_that_never_moves_fails(camop, tmp_path):
    (scores,) = camop("sim", "crossing", "--seed", 1, "--trace", "trace.csv", "--json").lines
    assert scores.keys() >= KEYS
    assert (scores["wrong_person_s"], scores["firmware"]) == (0, "MicroPython")
    assert scores["following"] >= 0.95
    assert scores["in_frame"] >= 0.99
    rows = list(csv.DictReader((tmp_path / "trace.csv").read_text().splitlines()))
    assert list(rows[0]) == ["t", "pan", "tilt", "presenter_pan", "presenter_tilt", "target"]
    assert max(abs(float(row["pan"]) - float(row["presenter_pan"])) for row in rows) < 28
    (idle,) = camop("sim", "crossing", "--seed", 1, "--controller", "none", "--fps", 5, "--json").lines
    assert idle["in_frame"] < 0.9


def test_a_seed_fixes_the_outcome_and_a_slow_computer_costs_time(camop):
    step = ("sim", "step", "--motors", "stepper", "--json", "--slowdown")
    first, again, slow = (camop(*step, slowdown).lines[0] for slowdown in (1, 1, 10))
    assert first == again
    assert first["settle_s"] < slow["settle_s"] < 1.2


def test_someone_else_is_not_followed_in_the_presenters_part(camop):
    (scores,) = camop("sim", "step", "--presenter", HOPPER, "--enroll", COLLINS, "--json").lines
    assert (scores["following"], scores["settle_s"]) == (0, None)


@pytest.mark.parametrize(
    "scenario", ["turn-away", "leave-return", "poster", "screen", "slide", "lights", "guests-only"]
)
def test_the_hard_scenarios_never_fool_it(cast, scenario):
    plan = Plan(scenario, 2, hardware=Hardware("stepper", fps=15), calibration=Calibration())
    scores = Runner(plan, cast).run().scores()
    assert scores["wrong_person_s"] == 0
    assert scores["following"] is None if scenario == "guests-only" else scores["following"] > 0.9


def test_the_presenter_is_found_among_forty_in_a_hall(cast):
    runner = Runner(Plan("hall", calibration=Calibration()), cast)
    with closing(runner.shots()) as shots:
        last = [next(shots) for _ in range(60)][-1]
    assert len(last.scene.faces) > 15
    assert runner.log.rows[-1].target == "presenter"


def test_a_head_wired_backwards_and_crosswise_follows_once_it_has_calibrated(cast):
    hardware = Hardware(stamped=False, mounting=Calibration(swapped=True, signs=(-1, 1), roll=5))
    assert Runner(Plan("step", hardware=hardware), cast).run().scores()["settle_s"] < 1


def test_the_score_counts_a_guest_as_the_wrong_person():
    script, view = Plan("crossing").script(), View(Lens(1280, 720))
    log = Log(script, view.lens, None, 0, lambda _: STILL)
    for walker in (script.presenter, script.guests[0]):
        target = Sighting(1, face_box(walker.at(0), view), STILL, 3, "presenter")
        log.add(FrameResult(None, view, Scene(0, (target,), target), 0), 0)
    assert [row.target for row in log.rows] == ["presenter", "other"]


def test_a_wrong_name_is_a_usage_error_that_lists_the_choices(camop):
    result = camop("sim", "dance")
    assert result.status == 2
    assert all(name in result.err for name in SCENARIOS)


def test_the_demo_ends_by_itself_with_a_video_a_plot_and_scores(camop, tmp_path, home):
    result = camop("demo", "--json")
    assert result.status == 0, result.err
    assert "few" in result.err
    assert result.lines[0]["following"] > 0.5  # it runs by the wall clock, on a machine that may be busy
    assert next(read_video(tmp_path / "camop-demo" / "camera.mp4")).image.shape == (720, 1280, 3)
    assert read_image(tmp_path / "camop-demo" / "aim.png").size
    assert "Console: http://127.0.0.1:" in result.err
    assert [path.name for path in home.iterdir()] == ["secret"]
