"""It can always say why it is not following."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from pictures import COLLINS, HOPPER, scene

from camop.core.optics import Lens, View
from camop.core.zones import Zone
from camop.follow.pipeline import Pipeline
from camop.follow.status import Reporter, Status
from camop.follow.step import FrameResult
from camop.follow.target_selector import Mode, TargetSelector
from camop.media.frame import Frame
from camop.ptz.mount import Calibration
from camop.sim.camera import Hardware
from camop.sim.runner import Plan, Runner


@pytest.mark.parametrize(
    ("image", "options", "status"),
    [
        (scene((COLLINS, 320, 200)), {}, Status.FOLLOWING),
        (scene((COLLINS, 320, 200)), {"presenters": []}, Status.NOBODY_ENROLLED),
        (scene((COLLINS, 320, 200)), {"ignore": [Zone(-9, 9, -9, 9)]}, Status.IGNORED),
        (scene((COLLINS, 560, 200)), {}, Status.OUT_OF_REACH),
        (scene((COLLINS, 320, 200)) // 100, {}, Status.TOO_DARK),
        (scene((HOPPER, 320, 200), face=14), {}, Status.TOO_FAR),
        (scene((HOPPER, 320, 200)), {}, Status.ONLY_GUESTS),
        (scene(), {}, Status.NOBODY_IN_VIEW),
    ],
    ids=lambda value: value.name if isinstance(value, Status) else "",
)
def test_the_reason_is_given(cast, image, options, status):
    selector = TargetSelector(Mode.PRESENTER, **({"presenters": cast.matcher.names} | options))
    frame, view = Frame(image, 0), View(Lens(640, 480))
    shot = FrameResult(
        frame, view, Pipeline(cast.detector, cast.bodies, cast.matcher, selector).see(frame, 0, view), 0
    )
    assert Reporter(selector, Zone(-10, 10, -10, 10)).status(shot) is status


def statuses(cast, mishap, seconds):
    runner = Runner(Plan("walk", 1, hardware=Hardware("stepper", fps=15), calibration=Calibration()), cast)
    reporter, seen = None, set()
    for index, shot in enumerate(runner.shots()):
        reporter = reporter or Reporter(runner.selector, runner.mount.reach)
        seen.add(reporter.status(shot))
        if index == 15:
            mishap(runner.rig.board.motors)
        if index == 15 * seconds:
            break
    return seen


def test_ordinary_following_raises_no_alarm(cast):
    assert statuses(cast, lambda motors: None, 15) == {Status.FOLLOWING}


def test_a_stalled_motor_is_noticed(cast):
    assert Status.STALLED in statuses(cast, lambda motors: setattr(motors[0], "jammed", True), 5)


def test_a_bumped_tripod_is_noticed(cast):
    assert Status.BUMPED in statuses(cast, lambda motors: setattr(motors[1], "angle", motors[1].angle + 4), 2)


@pytest.mark.parametrize(("gap", "bumped"), [(0.3, True), (3, False)])
def test_a_picture_that_comes_after_an_outage_is_no_bump(cast, gap, bumped):
    runner = Runner(Plan("still", 1, calibration=Calibration()), cast)
    (shot,) = islice(runner.shots(), 5, 6)
    moved = replace(shot.frame, image=np.roll(shot.frame.image, 40, axis=1))
    later = replace(shot, frame=moved, scene=replace(shot.scene, time=shot.scene.time + gap))
    reporter = Reporter(runner.selector, runner.mount.reach)
    assert [reporter.status(it) is Status.BUMPED for it in (shot, later)] == [False, bumped]
