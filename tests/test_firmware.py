"""The files of device/ on real MicroPython, spoken to over a pty."""

import numpy as np
import pytest
import serial

from camop.ptz.pico.firmware import build_of
from camop.ptz.pico.framing import VERSION, seal, unseal
from camop.sim.board import firmware_settings
from tools.rigs.noise import flood

HELLO = f"HELLO {VERSION}"
both_motors = pytest.mark.parametrize("motors", ["servo", "stepper"])


class Wire:
    def __init__(self, board):
        self.board, self.port, self.number = board, serial.Serial(board.port, timeout=0), 0

    def ask(self, text, number=None):
        self.number = self.number + 1 if number is None else number
        self.port.write(seal(self.number, text))
        self.board.step()
        number, words = unseal(self.port.readline().strip())
        assert number == self.number
        return words

    def start(self, pose="0 0"):
        self.ask(HELLO)
        self.ask(f"START {pose}")
        return self

    def pans(self, text, steps):
        """The true pan at each step, with `text` sent at 20 Hz if there is any."""
        pans = []
        for step in range(steps):
            self.ask(text) if text and step % 5 == 0 else self.board.step()
            pans.append(self.board.motors[0].angle)
        return np.array(pans)


def test_the_handshake_gives_version_and_limits(make_board):
    wire = Wire(make_board())
    assert wire.ask("AIM 1 1 0 0 0") == ["ERROR", "hello"]
    build = build_of(firmware_settings())
    assert " ".join(wire.ask(HELLO)) == f"CAMOP 2 servo -80000 80000 -35000 35000 90000 500000 {build}"


def test_a_host_of_another_version_is_not_obeyed(make_board):
    wire = Wire(make_board())
    assert wire.ask("HELLO 7")[:2] == ["CAMOP", "2"]
    assert wire.ask("START 0 0") == ["ERROR", "hello"]


@both_motors
def test_nothing_is_driven_until_the_host_gives_a_pose(make_board, motors):
    wire = Wire(make_board(motors))
    wire.ask(HELLO)
    assert not wire.pans("AIM 30000 0 0 0 0", 50).any()
    assert wire.ask("HOLD")[-1] == "off"


@both_motors
@pytest.mark.parametrize("micropython", [True, False])
def test_the_motors_go_where_they_are_told(make_board, motors, micropython):
    wire = Wire(make_board(motors, micropython)).start()
    wire.pans("AIM 25000 -10000 0 0 0", 150)
    assert wire.ask("HOLD")[2:6] == ["25000", "-10000", "0", "0"]
    slack = 0.9 if motors == "servo" else 0.06
    assert wire.board.angles_at(wire.board.time) == pytest.approx((25, -10), abs=slack)


@both_motors
def test_wild_commands_pass_no_limit(make_board, motors):
    wire = Wire(make_board(motors)).start()
    pans = np.concatenate([wire.pans(f"AIM {side}999999 0 {side}999999 0 0", 250) for side in ("", "-")])
    assert 79 < pans.max() <= 80
    assert -80 <= pans.min() < -79
    assert np.abs(pans[10:] - pans[:-10]).max() * 10 < 91


def test_a_second_start_cannot_jump_the_head(make_board):
    wire = Wire(make_board()).start("5000 0")
    assert wire.ask("START -60000 0")[2] == "5000"


@both_motors
@pytest.mark.parametrize("afterwards", [None, "AIM 80000 0 0 0 400"], ids=["silence", "stale target"])
def test_it_eases_to_a_stop_from_full_speed(make_board, motors, afterwards):
    wire = Wire(make_board(motors)).start()
    assert np.diff(wire.pans("AIM 80000 0 0 0 0", 36))[-4:].mean() > 0.85
    speeds = np.convolve(np.diff(wire.pans(afterwards, 100)), np.ones(4) / 4, "valid") * 100
    assert speeds[50:].max() < 1
    assert np.diff(speeds).min() > -8  # degrees a second, in 10 ms: no slamming
    assert wire.board.motors[0].angle < 60


def test_a_repeated_or_late_line_is_refused(make_board):
    wire = Wire(make_board()).start()
    assert wire.ask("HOLD", 4000)[0] == "POSE"
    assert wire.ask("HOLD", 4000) == wire.ask("HOLD", 3999) == ["ERROR", "order"]
    assert [wire.ask("HOLD", number)[0] for number in (8000, 9999, 0)] == ["POSE"] * 3


@pytest.mark.parametrize("text", ["AIM 1 2", "AIM a 0 0 0 0", "AIM 0 0 0 0 -1", "AIM 9999999 0 0 0 0", "FLY"])
def test_a_malformed_command_is_refused(make_board, text):
    assert Wire(make_board()).start().ask(text) == ["ERROR", "command"]


def test_a_hundred_thousand_damaged_lines_neither_move_nor_crash_it(make_board):
    wire = Wire(make_board("stepper")).start()
    assert flood(wire.board, wire.port, 100_000) == b""
    assert wire.ask("HOLD")[2:] == ["0", "0", "0", "0", "holding"]
    assert (wire.board.resets, wire.board.angles_at(wire.board.time)) == (0, (0, 0))


def test_the_ticks_wrap_without_a_jump(make_board):
    wire = Wire(make_board("stepper")).start("-40000 0")
    poses = [wire.ask(f"AIM {-40000 + 80 * step} 0 8000 0 0") for step in range(1000)]
    ticks, pans = np.array([pose[1:3] for pose in poses], int).T
    assert (np.diff(ticks) < 0).sum() == 1
    assert np.diff(pans)[100:] == pytest.approx(80, abs=1)


def test_the_hosts_fence_holds_at_full_speed_and_with_the_host_gone(make_board):
    wire = Wire(make_board("stepper")).start()
    assert wire.ask("FENCE -10000 30000 0 0")[0] == "FENCED"
    assert (
        29.9 < wire.pans("AIM 0 0 90000 0 390", 1).max() + wire.pans("AIM 99000 0 90000 0 0", 90).max() <= 30
    )
    wire.ask("FENCE -10000 10000 0 0")
    assert np.ptp(wire.pans("AIM 99000 0 0 0 0", 30)) == 0  # outside it now, it is not thrown back in
    assert -10 <= wire.pans("AIM -99000 0 0 0 0", 150).min() < -9.9


@pytest.mark.parametrize("stands", [(60, 30), (-79.5, -34.5), (-20, 5)])
def test_steppers_home_from_anywhere_and_go_to_the_pose_given(make_board, stands):
    wire = Wire(make_board("stepper", switches=True))
    wire.board.motors[0].angle, wire.board.motors[1].angle = stands
    assert wire.start("12000 -4000").ask("AIM 50000 0 0 0 0")[-1] == "homing"
    pans = wire.pans("HOLD", 1100)
    assert wire.ask("HOLD")[2:] == ["12000", "-4000", "0", "0", "holding"]
    assert wire.board.angles_at(wire.board.time) == pytest.approx((12, -4), abs=0.2)
    assert pans.min() >= -80
    assert np.abs(pans[10:] - pans[:-10]).max() * 10 < 41


def test_homing_waits_while_the_host_is_silent(make_board):
    wire = Wire(make_board("stepper", switches=True)).start()
    wire.pans("HOLD", 50)
    assert np.ptp(wire.pans(None, 100)[40:]) == 0
    assert np.ptp(wire.pans("HOLD", 50)) > 5


def test_a_broken_switch_wire_stops_the_homing(make_board):
    wire = Wire(make_board("stepper", switches=True))
    wire.board.motors[0].grounded = lambda: 0
    assert np.ptp(wire.start().pans("HOLD", 400)) < 4.5
    assert wire.ask("AIM 9000 0 0 0 0") == ["ERROR", "switch", "pan"]


def test_the_watchdog_resets_a_hung_board_but_only_once_it_drives(make_board):
    wire = Wire(make_board())
    wire.board.step(late=5)
    assert wire.board.resets == 0
    wire.start().pans("HOLD", 300)
    assert wire.board.resets == 0
    wire.board.step(late=5)
    assert wire.board.resets == 1
    assert wire.ask("HOLD") == ["ERROR", "hello"]


def test_steps_are_not_hurried_after_a_pause(make_board):
    wire = Wire(make_board("stepper")).start()
    wire.pans("AIM 80000 0 0 0 0", 40)
    wire.board.step(late=0.1)
    assert wire.board.next_step - wire.board.time == pytest.approx(0.01, abs=1e-4)


PAN = firmware_settings(switches=True)["pan"]


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        ({"speed": 900}, "speed"),
        ({"speed": "fast"}, "speed"),
        ({"sped": 90}, "sped"),
        ({"jerk": 100}, "jerk"),
        ({"pan": PAN | {"high": 170}}, "pan.high"),
        ({"tilt": PAN}, "tilt.servo.pin"),
        ({"tilt": PAN | {"servo": PAN["servo"] | {"pin": 16}}}, "tilt.servo.pin"),
        ({"pan": PAN | {"servo": PAN["servo"] | {"pin": 23}}}, "pan.servo.pin"),
        ({"motors": "stepper", "pan": PAN | {"low": -60}}, "pan.stepper.switch_at"),
    ],
)
def test_an_impossible_setting_is_named_and_nothing_runs(make_board, changes, name):
    wire = Wire(make_board(**changes))
    assert wire.ask(HELLO) == wire.ask("START 0 0") == ["ERROR", "settings", name]
