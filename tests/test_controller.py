"""How the head moves, on detections alone, through the real firmware."""

import numpy as np
import pytest

from camop.core.geometry import Box
from camop.core.optics import Angles
from camop.follow.digital_ptz import MOST_ZOOM, DigitalPtz
from camop.ptz.mount import Calibration
from camop.sim.camera import Hardware
from camop.sim.detections import DetectionsOnly
from camop.sim.runner import SIM_CONTROLLERS, Plan
from camop.sim.scenarios import SCENARIOS, Script
from camop.sim.walking import Walker
from camop.tracking.scene import Scene, Sighting

CALIBRATIONS = {"servo": Calibration(backlash=(1.7, 1.7), motor_lag=0.04), "stepper": Calibration()}


def run(cast, scenario, motors="servo", controller="camop", seed=0, style="normal", **timing):
    hardware = Hardware(motors, **timing)
    plan = Plan(
        scenario, seed, SIM_CONTROLLERS[controller], style, hardware, calibration=CALIBRATIONS[motors]
    )
    return DetectionsOnly(plan, cast).run()


@pytest.mark.parametrize("motors", CALIBRATIONS)
@pytest.mark.parametrize(("latency", "fps"), [(0.04, 30), (0.2, 10)])
def test_a_step_settles_soon_and_never_overshoots(cast, motors, latency, fps):
    scores = run(cast, "step", motors, latency=latency, fps=fps).scores()
    assert scores["settle_s"] < 1.25 * (latency + 0.45) + 1 / fps
    assert scores["overshoot_deg"] == 0


@pytest.mark.parametrize("motors", CALIBRATIONS)
@pytest.mark.parametrize("seed", range(3))
def test_swaying_moves_nothing(cast, motors, seed):
    assert run(cast, "still", motors, seed=seed).scores()["travel_deg"] < 0.005


def test_a_walk_is_framed_better_than_by_either_baseline(cast):
    error = {name: run(cast, "walk", controller=name).scores()["error_rms_px"] for name in SIM_CONTROLLERS}
    assert 2 * error["camop"] < error["pid"] < error["none"] / 4
    assert error["camop"] < error["paper"] < error["none"] / 4


def test_lively_trades_smoothness_for_closeness(cast):
    normal, lively = (run(cast, "walk", "stepper", style=style).scores() for style in ("normal", "lively"))
    assert normal["jerk_rms"] < lively["jerk_rms"]
    assert normal["error_rms_px"] > lively["error_rms_px"]


@pytest.mark.parametrize(("style", "moves"), [("calm", False), ("normal", True), ("lively", True)])
def test_only_calm_lets_a_shuffle_pass(cast, monkeypatch, style, moves):
    def shuffle(random):
        return Script(8, Walker(random, 0, 3, 0.2, sway=0).stand(2).go(7, 0.2))

    monkeypatch.setitem(SCENARIOS, "shuffle", shuffle)
    assert (run(cast, "shuffle", "stepper", style=style).scores()["travel_deg"] > 0) == moves


def test_when_the_presenter_vanishes_it_holds_sweeps_and_goes_home(cast, monkeypatch):
    def vanish(random):
        return Script(30, Walker(random, 15, 3, 0.2, sway=0).stand(3).appear(179).stand(1))

    monkeypatch.setitem(SCENARIOS, "vanish", vanish)
    times, pans = np.array([(row.time, row.pose.pan) for row in run(cast, "vanish", "stepper").rows]).T
    assert np.abs(pans[(times > 2) & (times < 6)] - 15).max() < 1.5
    assert pans.max() > 55
    assert pans.min() < -55
    assert pans.argmax() < pans.argmin()
    assert abs(pans[-1]) < 0.2


PICTURE = Box(0, 0, 1280, 720)


def crops(xs, size=60):
    crop = DigitalPtz(slack=1)
    faces = [Sighting(1, Box.around((x, 300), size, size), Angles(x / 20, 0), size / 20) for x in xs]
    return [crop.frame(Scene(i / 30, (face,), face), PICTURE) for i, face in enumerate(faces)]


def test_the_crop_rests_for_a_sway_and_enlarges_only_so_far():
    boxes = crops(700 + 25 * np.sin(np.arange(600) / 20))
    assert np.ptp([box.x for box in boxes[300:]]) < 0.5
    assert boxes[-1].h == pytest.approx(720 / MOST_ZOOM, rel=0.03)
    assert all(box.h >= 720 / MOST_ZOOM - 1e-6 and box.share_inside(PICTURE) > 0.9999 for box in boxes)


def test_the_crop_keeps_the_shot_size():
    assert [crops([640] * 300, size)[-1].h / size for size in (90, 110)] == pytest.approx([6, 6], rel=0.04)


def test_the_crop_follows_a_walk_smoothly_and_leaves_room_ahead():
    xs = np.concatenate([np.full(200, 430), np.arange(430, 770, 5)])
    boxes = crops(xs, size=30)
    assert np.abs(np.diff([box.x for box in boxes[200:]], 2)).max() < 1.5
    assert xs[-1] < boxes[-1].centre[0]
