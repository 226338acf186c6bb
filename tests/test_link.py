import os
import pty
import random
import tty
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from camop.core.optics import Angles, Goal
from camop.errors import CamopError
from camop.ptz.pico.clock import BoardClock
from camop.ptz.pico.framing import TICK_PERIOD, seal
from camop.ptz.pico.link import Link
from camop.sim.camera import Hardware
from camop.sim.hardware import VirtualHardware


@given(st.integers(0, TICK_PERIOD - 1), st.floats(-200e-6, 200e-6), st.integers())
def test_the_clock_is_learnt_through_jitter_drift_and_wrap(first_tick, drift, seed):
    clock, chance = BoardClock(), random.Random(seed)
    for step in range(1500):
        sent = 1000 + step * 0.05
        stamped = sent + chance.uniform(0.0003, 0.01)
        ticks = round(first_tick + (stamped - 1000) * (1 + drift) * 1e6) % TICK_PERIOD
        board_time = clock.observe(sent, ticks, stamped + 0.0003 + chance.expovariate(1000))
    assert clock.board_time(stamped) == pytest.approx(board_time, abs=0.001)
    assert clock.drift == pytest.approx(-drift, abs=30e-6)


@pytest.mark.parametrize("jump", [0.2, 300])
def test_a_jump_of_either_clock_is_followed_at_once(jump):
    clock = BoardClock()
    for step in range(1000):
        clock.observe(step * 0.05, step * 50_000, step * 0.05 + 0.001)
    board_time = clock.observe(50 + jump, 50_000_000, 50.002 + jump)
    assert clock.board_time(50.001 + jump) == pytest.approx(board_time, abs=0.002)


def drive(rig, seconds, speed):
    start, origin = rig.now(), rig.link.pose_at(rig.now()).pan
    while rig.now() - start < seconds:
        rig.link.aim(Goal(rig.now(), Angles(origin + speed * (rig.now() - start), 0), Angles(speed, 0)))
        rig.spend(0.033)


def test_the_pose_at_a_past_moment_is_the_true_one():
    with closing(VirtualHardware(Hardware("stepper"), seed=1)) as rig:
        for speed in (40, -40) * 5:  # long enough for the board's ticks to wrap
            drive(rig, 1, speed)
            then = rig.now() - 0.08
            assert rig.link.pose_at(then).pan == pytest.approx(rig.board.angles_at(then).pan, abs=0.2)


def test_after_a_reset_the_head_carries_on_from_where_it_was():
    with closing(VirtualHardware(Hardware("servo"), seed=1)) as rig:
        drive(rig, 1, 30)
        rig.link.aim(None)
        rig.spend(1)
        before = rig.board.motors[0].angle
        rig.board.reset()
        for _ in range(100):
            rig.spend(0.01)
            assert rig.board.motors[0].angle == pytest.approx(before, abs=0.1)
        drive(rig, 1, 10)
        assert rig.board.motors[0].angle > before + 7


def test_the_heartbeat_does_not_keep_an_old_target_alive():
    with closing(VirtualHardware(Hardware("stepper"), seed=1)) as rig:
        rig.link.aim(Goal(rig.now(), Angles(0, 0), Angles(20, 0)))
        rig.spend(3)
        assert 6 < rig.board.motors[0].angle < 10


@pytest.fixture
def far_end():
    far, near = pty.openpty()
    tty.setraw(near)
    time = [0.0]
    with closing(Link(os.ttyname(near), lambda: time[0])) as link, os.fdopen(far, "wb", 0) as device:
        yield link, device, time
    os.close(near)


def test_a_silent_device_is_reported(far_end):
    link, _, time = far_end
    with pytest.raises(CamopError, match="No answer"):
        link.connect(lambda: time.insert(0, time[0] + 0.1))


def test_a_board_that_reads_nothing_never_holds_the_host_up(far_end):
    link, _, time = far_end
    with suppress(BlockingIOError):
        while True:
            os.write(link._port.fileno(), bytes(1000))
    with pytest.raises(CamopError, match="No answer"):
        link.connect(lambda: time.insert(0, time[0] + 0.1))


def test_other_firmware_is_reported(far_end):
    link, device, _ = far_end
    device.write(seal(1, "CAMOP 7 whatever"))
    with pytest.raises(CamopError, match="protocol 7"):
        link.connect(link.wait)


def test_an_unplugged_board_is_reported(far_end):
    link, device, _ = far_end
    device.close()
    with pytest.raises(CamopError, match="Lost the board"):
        link.service()


def test_bad_board_settings_are_reported(make_board):
    board = make_board(speed=0)
    with closing(Link(board.port, lambda: board.time)) as link, pytest.raises(CamopError, match="`speed`"):
        link.connect(board.step)
