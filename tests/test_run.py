"""camop run, by the wall clock, against the virtual board."""

import json
import socket
import threading
import time
from contextlib import closing, suppress
from random import Random

import cv2
import pytest
import serial
from pictures import COLLINS, HOPPER, film, scene

from camop.follow.mount import Calibration
from camop.media.camera import newest
from camop.media.frame import Frame
from camop.optics import STILL, Angles, Lens
from camop.settings import load_calibration, load_settings, save_calibration
from camop.sim.scenarios import Script
from camop.sim.studio import Studio
from camop.sim.walking import Walker


def test_first_start_calibrates_and_then_follows_through_a_network_camera(camop, make_board, cast):
    camop("enroll", "Eileen", COLLINS)
    board, script = make_board("stepper"), Script(60, Walker(Random(0), 18, 2, 0.15, sway=0))
    studio = Studio(script, Lens(640, 360), cast.presenter, [], 0)

    def stream(server, now):
        """MJPEG from a camera whose pan motor is wired backwards."""
        with closing(server.accept()[0]) as viewer, suppress(OSError):
            viewer.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=x\r\n\r\n")
            end = now() + 25
            while now() < end and abs(board.motors[0].angle + 18) > 1:
                pan, tilt = board.angles_at(now())
                jpeg = cv2.imencode(".jpg", studio.render(0, Angles(-pan, tilt), STILL)[..., ::-1])[
                    1
                ].tobytes()
                viewer.sendall(
                    b"--x\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
                )
                time.sleep(0.03)
            viewer.shutdown(socket.SHUT_WR)
            viewer.recv(4096)

    with socket.create_server(("127.0.0.1", 0)) as server, board.in_real_time() as now:
        camera = threading.Thread(target=stream, args=(server, now), daemon=True)
        camera.start()
        result = camop(
            "run", "--camera", f"http://127.0.0.1:{server.getsockname()[1]}/", "--port", board.port
        )
        camera.join(30)
    assert "Calibrating" in result.err
    assert "Following." in result.err, result.err
    assert load_calibration().signs == (-1, 1)
    assert board.motors[0].angle == pytest.approx(-18, abs=3)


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
    assert not list(home.iterdir())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('stile = "calm"', "`stile`: no such setting"),
        ('style = "wild"', "calm"),
        ("[limits]\nleft = 9\nright = 0", "`limits`: left must be below right"),
        ('home = "desk"', "no preset called 'desk'"),
        ("style = ", "TOML"),
        ("format = 2", "`format`"),
    ],
)
def test_a_wrong_setting_stops_it_before_any_motion(camop, home, text, words):
    (home / "settings.toml").write_text(text)
    assert camop("run", "--port", "none").refused("settings.toml", words)


def test_settings_saved_by_notepad_are_read(home):
    text = '\ufeffcamera = 1\r\nfollow = ["Žofie"]\r\nhome = "desk"\r\n[presets]\r\ndesk = { pan = -20 }\r\n'
    (home / "settings.toml").write_bytes(text.encode())
    settings = load_settings(style="calm", port=None)
    assert (settings.camera, settings.follow, settings.home_pose, settings.style) == (
        "1",
        ["Žofie"],
        (-20, 0),
        "calm",
    )


def test_a_calibration_is_stored_whole_with_its_format(camop, home):
    calibration = Calibration(True, (-1, 1), 2.5, 102, 0.6, (1.5, 0.5), 0.12, 0.04)
    save_calibration(calibration)
    assert load_calibration() == calibration
    assert json.loads((home / "calibration.json").read_text())["format"] == 1
    (home / "calibration.json").write_text('{"format": 1, "signs": "up"}')
    assert camop("run", "--port", "none").refused("camop calibrate")


def test_a_slow_reader_gets_the_newest_frame_and_no_queue():
    finished = threading.Event()

    def camera():
        yield from (Frame(None, index) for index in range(100))
        finished.set()

    with newest(camera()) as frames:
        finished.wait(10)
        assert [(frame.time, frame.skipped) for frame in frames] == [(99, 99)]
