"""Manual control and the hand back, in virtual time with the real firmware."""

from contextlib import closing
from functools import partial

import numpy as np
import pytest

from camop.core.geometry import Box
from camop.core.optics import Angles, Lens, View
from camop.core.zones import Zone
from camop.follow.arbiter import Arbiter
from camop.follow.controllers import CONTROLLERS
from camop.ptz.mount import Calibration, Mount
from camop.sim.camera import Hardware
from camop.sim.hardware import VirtualHardware
from camop.tracking.scene import Scene, Sighting


class Flight:
    def __init__(self, rig):
        self.rig, self.arbiter = rig, Arbiter(rig.now)
        self.mount = Mount(rig.link, Calibration(), Zone(-30, 30, -20, 20))
        self.arbiter.take(self.mount, partial(CONTROLLERS["camop"], self.mount, "normal"))

    def pans(self, seconds, presenter=0):
        pans = []
        for _ in range(round(30 * seconds)):
            now = self.rig.now()
            face = (
                None
                if presenter is None
                else Sighting(1, Box(0, 0, 40, 40), Angles(presenter, 3.9), 4, "Ada")
            )
            self.arbiter.direct(Scene(now, (), face), View(Lens(640, 360), self.mount.pose_at(now)), now)
            self.rig.spend(1 / 30)
            pans.append(self.rig.board.motors[0].angle)
        return np.array(pans)


@pytest.fixture
def flight():
    with closing(VirtualHardware(Hardware("stepper"), 0)) as rig:
        (flight := Flight(rig)).pans(1)
        yield flight


def test_a_hand_moves_the_head_at_once_without_waiting_for_a_frame(flight):
    flight.arbiter.drive(Angles(30, 0), 0.4)
    flight.rig.spend(0.08)
    assert flight.rig.board.motors[0].angle > 0


def test_it_stays_where_it_was_put_and_then_goes_back_gently(flight):
    flight.arbiter.drive(Angles(25, 0), 1)
    assert flight.pans(1.4)[-1] == pytest.approx(25, abs=1.5)
    assert np.ptp(flight.pans(1.4)) == 0
    back = flight.pans(5)
    assert back[-1] == pytest.approx(0, abs=1.8)
    assert np.abs(np.diff(back)).max() * 30 < 30


def test_the_first_shot_is_framed_at_once_and_after_a_break_it_glides():
    with closing(VirtualHardware(Hardware("stepper"), 0)) as rig:
        flight = Flight(rig)
        assert flight.pans(0.6, presenter=20)[-1] == pytest.approx(20, abs=1.8)
        flight.pans(1, presenter=20)
        rig.spend(1)
        assert np.abs(np.diff(flight.pans(3, presenter=-10))).max() * 30 < 30


def test_with_nobody_in_view_it_stays_for_long(flight):
    flight.arbiter.drive(Angles(-25, 0), 1)
    pans = flight.pans(36, presenter=None)
    assert (np.ptp(pans[60:900]), round(pans[-1])) == (0, 0)


def test_neither_a_hand_nor_a_preset_passes_the_limits(flight):
    flight.arbiter.drive(Angles(999, 0), 4)
    assert 29.5 < flight.pans(4).max() <= 30
    flight.arbiter.go_to(Angles(-70, 0))
    assert -30 <= flight.pans(5).min() < -29.9


def test_a_preset_is_reached_exactly_and_kept_until_following_is_on_again(flight):
    flight.arbiter.go_to(Angles(20, 0))
    pans = flight.pans(8)
    assert (pans.max(), pans[-1], flight.arbiter.travelling) == (
        pytest.approx(20, abs=0.3),
        pytest.approx(20, abs=0.06),
        False,
    )
    flight.arbiter.follow(True)
    assert flight.pans(4)[-1] == pytest.approx(0, abs=1.8)
