"""camop run, by the wall clock, against the virtual board."""

import json

import pytest
import serial
from pictures import COLLINS, HOPPER, film, scene

from camop.errors import CamopError
from camop.ptz.calibration_store import load_calibration, save_calibration
from camop.ptz.mount import Calibration
from camop.settings import edit_settings, load_settings
from tools.rigs.box import standing, until


def test_first_start_calibrates_and_follows_through_a_slow_jittery_network_camera(make_bench, enrolled, home):
    bench = make_bench("stepper", latency=0.3, jitter=0.05, mounting=Calibration(signs=(-1, 1)))
    bench.studio.play(standing(18))
    box = bench.run()
    box.reaches("calibrating")
    box.reaches("following", 60)
    until(lambda: abs(bench.pan + 18) < 2)
    assert load_calibration(home).signs == (-1, 1)
    assert load_calibration(home).latency == pytest.approx(0.31, abs=0.05)


def test_an_enrolment_from_the_shell_is_followed_within_two_seconds_and_forgetting_ends_it(make_bench, camop):
    bench = make_bench().calibrated()
    bench.studio.play(standing(-10, 12))
    box = bench.run()
    box.reaches("nobody_enrolled")
    assert camop("enroll", "Eileen", COLLINS).status == 0
    assert box.reaches("following", 2)["target"]["name"] == "Eileen"
    track = box.state()["target"]["track"]
    camop("enroll", "Grace", HOPPER)
    assert until(lambda: (state := box.state())["people"][1:] and state)["target"]["track"] == track
    camop("forget", "Eileen")
    until(lambda: (box.state()["target"] or {}).get("name") == "Grace", 3)


def test_calibrate_and_doctor_work_through_the_service_and_without_it(bench, camop, home):
    box = bench.run()
    assert camop("run").refused("already running")
    assert camop("calibrate", "--json").lines[0]["field_of_view"] == pytest.approx(62, abs=3)
    through = camop("doctor", "--json")
    box.close()
    before = bench.pan
    alone = camop("doctor", "--json")
    assert bench.pan == before
    for result in (through, alone):
        found = {line["check"]: line for line in result.lines}
        assert [found[check]["ok"] for check in ("camera", "port", "models", "permissions", "disk")] == [
            True
        ] * 5
        assert (result.status, found["firmware"]["ok"]) == (1, False)  # the virtual board has no end switches
        assert "camop flash" in found["firmware"]["detail"]


def test_the_limits_of_the_settings_hold(camop, make_board, tmp_path, home):
    camop("enroll", "Eileen", COLLINS)
    (home / "settings.toml").write_text("[limits]\nright = 12\n")
    video, board = film(tmp_path / "far right.mp4", [scene((COLLINS, 560, 200))] * 90), make_board("stepper")
    with board.in_real_time():
        result = camop("run", "--camera", video, "--port", board.port, "--json")
    assert result.status == 0
    assert 11.5 < max(line["pose"][0] for line in result.lines) <= 12.01


def test_it_waits_at_the_home_preset(camop, make_board, tmp_path, home):
    (home / "settings.toml").write_text("[presets]\ndesk = { pan = -15, tilt = 5 }\n")
    video, board = film(tmp_path / "empty.mp4", [scene()] * 120), make_board("stepper")
    with board.in_real_time():
        assert camop("run", "--camera", video, "--port", board.port, "--home", "desk").status == 0
    assert board.angles_at(board.time) == pytest.approx((-15, 5), abs=1.5)


def test_a_fixed_camera_needs_no_board_and_says_why_it_waits(camop, tmp_path):
    video = film(tmp_path / "guest.mp4", [scene((HOPPER, 320, 200))] * 15)
    result = camop("run", "--camera", video, "--port", "none", "--json")
    assert result.status == 0
    assert "nobody is enrolled" in result.err
    assert {(line["target"], line["status"]) for line in result.lines} == {(None, "nobody_enrolled")}


def test_each_trouble_with_a_port_or_a_camera_gets_one_line(camop, make_board, tmp_path, home):
    board = make_board()
    (tmp_path / "plain").write_text("")
    assert camop("run", "--port", tmp_path / "ttyACM9").refused("does not exist")
    assert camop("run", "--port", "plain").refused("not a serial port")
    with serial.Serial(board.port, exclusive=True):
        assert camop("run", "--port", board.port).refused("busy")
    assert camop("run", "--port", "none", "--camera", "gone.mp4").refused("gone.mp4")
    assert camop("run", "--port", "none", "--camera", "9999").refused("/dev/video9999", "--camera")
    assert camop("calibrate", "--port", "none").refused("No board")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('stile = "calm"', "`stile`: no such setting"),
        ('style = "wild"', "calm"),
        ("[limits]\nleft = 9\nright = 0", "`limits`: left must be below right"),
        ('home = "desk"', "no preset called 'desk'"),
        ("style = ", "TOML"),
        ("format = 2", "`format`"),
        ("[board.pan]\nhigh = 170", "`pan.high`"),
        ("[visca]", "`visca.peers`"),
    ],
)
def test_a_wrong_setting_stops_it_before_any_motion(camop, home, text, words):
    (home / "settings.toml").write_text(text)
    assert camop("run", "--port", "none").refused("settings.toml", words)


def test_settings_saved_by_notepad_are_read(home):
    text = '\ufeffcamera = 1\r\nfollow = ["Žofie"]\r\nhome = "desk"\r\n[presets]\r\ndesk = { pan = -20 }\r\n'
    (home / "settings.toml").write_bytes(text.encode())
    settings = load_settings(home / "settings.toml", {"style": "calm", "port": None})
    assert (settings.camera, settings.follow, settings.preset(settings.home), settings.style) == (
        "1",
        ["Žofie"],
        (-20, 0),
        "calm",
    )


def test_a_calibration_is_stored_whole_with_its_format(camop, home):
    calibration = Calibration(True, (-1, 1), 2.5, 102, 0.6, (1.5, 0.5), 0.12, 0.04)
    save_calibration(home, calibration)
    assert load_calibration(home) == calibration
    assert json.loads((home / "calibration.json").read_text())["format"] == 1
    (home / "calibration.json").write_text('{"format": 1, "signs": "up"}')
    assert camop("run", "--port", "none").refused("camop calibrate")


def test_an_edit_keeps_the_users_comments_and_a_wrong_one_changes_nothing(home):
    (path := home / "settings.toml").write_text('style = "calm"  # for the dean\n[limits]\nleft = -9\n')
    edit_settings(path, {("presets", 'a"b.c'): {"pan": 3}, ("mode",): "group", ("limits",): None})
    with pytest.raises(CamopError, match="`style`"):
        edit_settings(path, {("style",): "wild"})
    settings = load_settings(path)
    assert (settings.preset('a"b.c'), settings.mode, settings.limits.left) == ((3, 0), "group", -360)
    assert "# for the dean" in path.read_text()
