"""The files of device/ on real MicroPython, spoken to over a pty."""

import random

import numpy as np
import pytest
import serial

from camop.board.framing import VERSION, seal, unseal
from camop.sim.board import firmware_settings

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
        self.ask(f"HELLO {VERSION}")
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
    assert " ".join(wire.ask("HELLO 1")) == "CAMOP 1 servo -80000 80000 -35000 35000 90000 500000"


def test_a_host_of_another_version_is_not_obeyed(make_board):
    wire = Wire(make_board())
    assert wire.ask("HELLO 2")[:2] == ["CAMOP", "1"]
    assert wire.ask("START 0 0") == ["ERROR", "hello"]


@both_motors
def test_nothing_is_driven_until_the_host_gives_a_pose(make_board, motors):
    wire = Wire(make_board(motors))
    wire.ask("HELLO 1")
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


def test_damaged_lines_neither_move_nor_crash_it(make_board):
    wire, chance = Wire(make_board("stepper")).start(), random.Random(0)
    for number in range(3, 3000):
        line = bytearray(seal(number, "AIM 50000 20000 0 0 0"))
        line[chance.randrange(len(line) - 1)] ^= chance.randrange(1, 256)
        wire.port.write(chance.choice([line, line[:9] + b"\n", chance.randbytes(200) + b"\n", b"AT\r\n"]))
        wire.board.step()
    assert wire.port.read(100) == b""
    assert wire.ask("HOLD")[2:] == ["0", "0", "0", "0", "holding"]
    assert wire.board.resets == 0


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


PAN = firmware_settings()["pan"]


@pytest.mark.parametrize(
    ("changes", "name"),
    [
        ({"speed": 900}, "speed"),
        ({"speed": "fast"}, "speed"),
        ({"sped": 90}, "sped"),
        ({"jerk": 100}, "jerk"),
        ({"pan": PAN | {"high": 170}}, "pan.high"),
        ({"tilt": PAN}, "tilt.servo.pin"),
    ],
)
def test_an_impossible_setting_is_named_and_nothing_runs(make_board, changes, name):
    wire = Wire(make_board(**changes))
    assert wire.ask("HELLO 1") == wire.ask("START 0 0") == ["ERROR", "settings", name]
