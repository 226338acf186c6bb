"""Each fault, injected into a real `camop run` while the head follows a pacing presenter."""

import os
import resource
import signal
import socket
import time
from contextlib import contextmanager

import numpy as np
import pytest
from pictures import HOPPER

from camop.people.gallery import Gallery
from camop.ptz.calibration_store import load_pose
from camop.settings import load_settings
from tools.rigs.box import pacing, standing, until

LIMITS = "limits.right = 6\n"
BACK_WITHIN = 3
DATE_JUMPS = """
import signal, time, time_machine
years = iter([1, -10])
signal.signal(signal.SIGUSR1, lambda *_: time_machine.travel(time.time() + next(years) * 3.2e7).start())
"""


class Watched:
    """Keeps every true pan of a bench."""

    def __init__(self, bench):
        self.pans, step = [], bench.board.step

        def watched_step():
            if self.interruption:
                self.interruption.pop()()
            step()
            self.pans.append(bench.pan)

        self.interruption, bench.board.step = [], watched_step

    def between_steps(self, action):
        self.interruption.append(action)
        until(lambda: not self.interruption)

    def speeds(self, since=0):
        pans = np.array(self.pans[since:])
        return np.abs(pans[6:] - pans[:-6]) / 0.06


@contextmanager
def pacing_past_a_limit(bench, **environment):
    """Whatever happens inside, the head keeps within its limit, never lurches, and ends up following."""
    bench.settle(LIMITS)
    bench.studio.play(pacing(11, 0.4, 120))
    box, watched = bench.run(**environment), Watched(bench)
    box.reaches("following")
    until(lambda: bench.pan < 0)
    until(lambda: bench.pan > 2)  # on its way to the limit
    since = len(watched.pans)
    yield box, watched
    until(lambda: bench.pan < -4)
    assert max(watched.pans) <= 6.05
    assert watched.speeds(since).max() < 50
    assert Gallery().people() == {"Eileen": 1}
    assert load_settings(bench.home / "settings.toml").limits.right == 6


def follows_again(box, seconds=BACK_WITHIN):
    """The presenter passes the limit now and then, and is the target all the same."""
    well = ("following", "out_of_reach")
    return until(lambda: (state := box.state())["status"] in well and state["target"] and state, seconds)


@pytest.mark.parametrize("fault", ["hung", "gone"])
def test_the_camera_hangs_or_vanishes(bench, fault):
    with pacing_past_a_limit(bench) as (box, _):
        setattr(bench.webcam, fault, True)
        assert "cable" in box.reaches("no_picture", 3)["faults"]["camera"]
        time.sleep(2)
        setattr(bench.webcam, fault, False)
        assert not follows_again(box)["faults"]


def test_the_board_is_unplugged(bench):
    with pacing_past_a_limit(bench) as (box, watched):
        bench.cable.unplug()
        watched.between_steps(bench.board.reset)
        assert str(bench.cable.port) in box.reaches("no_board", 2)["faults"]["board"]
        time.sleep(1.5)
        bench.cable.plug()
        assert not follows_again(box)["faults"]


def test_the_board_resets_and_then_its_clock_jumps(bench):
    with pacing_past_a_limit(bench) as (box, watched):
        watched.between_steps(bench.board.reset)
        until(lambda: b"START" in bench.cable.carried[-300:], BACK_WITHIN)
        follows_again(box)
        watched.between_steps(lambda: setattr(bench.board, "_zero_us", bench.board._zero_us + 1.5e6))
        follows_again(box)


@pytest.mark.parametrize("seconds", [1, 4])
def test_the_board_falls_silent_with_its_port_open(bench, seconds):
    with pacing_past_a_limit(bench) as (box, _):
        bench.cable.dead = True
        box.reaches("no_board", 2)
        time.sleep(seconds)
        bench.cable.dead = False
        follows_again(box)


def test_the_line_is_noisy(bench):
    with pacing_past_a_limit(bench) as (box, _):
        bench.cable.noise = 0.006  # one line in five, each way
        until(lambda: bench.pan < -4)
        bench.cable.noise = 0.2
        box.reaches("no_board", 3)
        bench.cable.noise = 0
        follows_again(box)
    assert b"\x03" not in bench.cable.carried


def test_steppers_home_before_they_follow_again(make_bench, enrolled):
    bench = make_bench("stepper", switches=True).calibrated()
    bench.studio.play(standing(-15))
    box, watched = bench.run(), Watched(bench)
    box.reaches("following", 30)
    until(lambda: abs(bench.pan + 15) < 2)
    watched.between_steps(bench.board.reset)
    bench.board.motors[0].angle -= 20  # with no current, it was pushed
    box.reaches("homing", 2)
    until(lambda: box.state()["status"] != "homing")
    follows_again(box)
    time.sleep(1)  # she is known again while the head is still on its way back
    assert box.state()["pose"][0] == pytest.approx(bench.pan, abs=0.5)
    assert bench.pan == pytest.approx(-15, abs=2.5)
    assert min(watched.pans) >= -80


def test_a_host_killed_at_full_speed_leaves_the_head_at_rest_in_half_a_second(make_bench, enrolled):
    bench = make_bench("stepper").calibrated()
    bench.studio.play(standing(0))
    box, watched = bench.run(), Watched(bench)
    box.reaches("following")
    time.sleep(1.5)
    bench.studio.play(standing(27))  # so far off that it is fetched at full speed
    until(lambda: watched.speeds(-7)[0] > 88)
    box.process.kill()
    killed = len(watched.pans)
    until(lambda: len(watched.pans) > killed + 100)
    assert np.ptp(watched.pans[killed + 50 :]) == 0
    follows_again(bench.run())


def test_after_a_power_cut_servos_start_from_where_they_rested(bench, home):
    bench.studio.play(standing(17))
    box, watched = bench.run(), Watched(bench)
    until(lambda: load_pose(home).pan > 14)
    box.process.kill()
    box.process.wait()
    watched.between_steps(bench.board.reset)
    since = len(watched.pans)
    follows_again(bench.run())
    assert np.ptp(watched.pans[since:]) < 2


def test_the_date_jumps_and_the_host_freezes(bench, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(DATE_JUMPS)
    with pacing_past_a_limit(bench, PYTHONPATH=str(tmp_path)) as (box, _):
        for _ in range(2):
            box.process.send_signal(signal.SIGUSR1)
            time.sleep(1.2)
            follows_again(box, 0.5)
        box.call("record", {"on": True})
        assert int(until(lambda: box.state()["recording"]["name"])[5:9]) < time.localtime().tm_year - 7
        box.process.send_signal(signal.SIGSTOP)
        time.sleep(3.5)
        box.process.send_signal(signal.SIGCONT)
        follows_again(box)


def test_no_write_succeeds_as_on_a_full_disk(bench, home):
    with pacing_past_a_limit(bench) as (box, _):
        resource.prlimit(box.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        with pytest.raises(Exception, match="free space"):
            box.call("presets", {"name": "desk"})
        box.call("record", {"on": True})
        state = until(lambda: (state := box.state())["faults"].get("recording") and state)
        assert not state["recording"]["on"]
        follows_again(box)
        resource.prlimit(box.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        box.call("presets", {"name": "desk"})
    assert not list(home.glob(".*"))


@pytest.mark.parametrize("damage", [b"\xff\x00 no longer this" * 300, b""], ids=["garbage", "empty"])
def test_corrupt_files_at_boot_give_way_to_their_spares(bench, home, camop, damage):
    camop("enroll", "Grace", HOPPER)
    bench.settle(LIMITS)
    bench.studio.play(standing(0))
    bench.run().close()
    camop("forget", "Grace")
    for name in ("settings.toml", "gallery.sqlite", "pose.json"):
        (home / name).write_bytes(damage)
    state = follows_again(bench.run("--unattended"))
    assert (state["people"], state["reach"]["right"], set(state["faults"])) == (
        ["Eileen"],
        6,
        {"settings", "restored"},
    )
    assert [path.read_bytes() for path in (home / "settings.toml", *Gallery().set_aside())] == [damage] * 2


def test_corrupt_files_with_no_spare_hold_the_head_still_until_they_are_mended(bench, home):
    bench.studio.play(standing(15))
    good = {path: path.read_bytes() for path in (home / "settings.toml", home / "gallery.sqlite")}
    for path in good:
        path.write_bytes(b"\xff" * 2000)
    box = bench.run("--unattended")
    for (path, content), status in zip(good.items(), ("no_settings", "no_gallery"), strict=True):
        assert str(path) in box.reaches(status)["faults"][path.stem]
        assert bench.pan == 0
        path.write_bytes(content)
    assert not follows_again(box)["faults"]


def test_systemd_hears_that_it_is_ready_and_alive_even_with_no_camera(bench, tmp_path):
    bench.webcam.gone = True
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address := f"\0camop-test-{os.getpid()}")
        manager.settimeout(20)
        environment = {"NOTIFY_SOCKET": f"@{address[1:]}", "WATCHDOG_USEC": "400000", "JOURNAL_STREAM": "1:1"}
        box = bench.run(RUNTIME_DIRECTORY=str(tmp_path), **environment)
        messages = [manager.recv(999).decode() for _ in range(12)]
    assert messages[0].startswith("READY=1")
    assert all("WATCHDOG=1" in message for message in messages)
    assert "STATUS=Not following: there is no picture." in messages[-1]
    assert "key=" not in box.link
    box.call("shutdown", {})
    assert (tmp_path / "poweroff").exists()
