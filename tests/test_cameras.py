import sys
import threading
import time
from contextlib import closing, suppress
from fractions import Fraction
from itertools import islice
from random import Random
from unittest.mock import MagicMock, create_autospec

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from servers import RTSP

from camop.core.geometry import Box
from camop.core.worker import Worker
from camop.errors import CamopError
from camop.media.cameras import open_camera
from camop.media.cameras.capture import Capture
from camop.media.cameras.metering import Meter
from camop.media.frame import Frame
from camop.media.stream_clock import Timeline
from camop.ptz.calibration_store import load_calibration
from tools.rigs.box import standing, until

ONLY_ON_A_PI = "libcamera pykms videodev2 prctl piexif simplejpeg pidng pidng.camdefs pidng.core".split()  # noqa: SIM905
# Size, frames a second, and the width of sensor that it sees.
MODULE_2 = [
    ((640, 480), 103, 1280),
    ((1640, 1232), 42, 3280),
    ((1920, 1080), 48, 1920),
    ((3280, 2464), 21, 3280),
]
MODULE_3 = [((1536, 864), 120, 3072), ((2304, 1296), 56, 4608), ((4608, 2592), 14, 4608)]


@pytest.fixture
def module(monkeypatch):
    """An autospec of the real picamera2, which refuses any method or keyword that it lacks."""
    for name in ONLY_ON_A_PI:
        monkeypatch.setitem(sys.modules, name, MagicMock())
    import picamera2.request

    kind, request = (
        create_autospec(picamera2.Picamera2),
        create_autospec(picamera2.request.CompletedRequest, instance=True),
    )
    monkeypatch.setattr(picamera2, "Picamera2", kind)
    kind.global_camera_info.return_value = [{"Id": "/base/soc/i2c0mux/i2c@1/imx708@1a"}]
    camera = kind.return_value
    camera.sensor_modes, camera.camera_controls = modes(MODULE_3), {"AfMode": (0, 2, 0)}
    camera.capture_request.return_value = request
    streams = {"main": np.full((1296, 2304, 3), 20, np.uint8), "lores": np.full((540, 704), 128, np.uint8)}
    request.make_array.side_effect = streams.get
    request.get_metadata.side_effect = lambda: {
        "SensorTimestamp": time.monotonic_ns() - 40e6,
        "ExposureTime": 20000,
    }
    return camera


def modes(listed):
    return [
        {"size": size, "fps": fps, "bit_depth": 10, "crop_limits": (0, 0, seen, 0)}
        for size, fps, seen in listed
    ]


@pytest.mark.parametrize(
    ("listed", "size", "small"), [(MODULE_2, (1640, 1232), (640, 480)), (MODULE_3, (2304, 1296), (640, 360))]
)
def test_a_camera_module_shows_its_full_view_in_two_streams(module, listed, size, small):
    module.sensor_modes = modes(listed)
    with closing(open_camera("auto")) as frames:
        frame = next(frames)
    asked = module.create_video_configuration.call_args.kwargs
    assert (asked["sensor"]["output_size"], asked["main"]["size"], asked["lores"]["size"]) == (
        size,
        size,
        small,
    )
    assert frame.small.shape == (360, 640, 3)
    assert frame.time - frame.exposed == pytest.approx(0.05, abs=0.005)
    module.capture_request.return_value.release.assert_called_once()
    module.close.assert_called_once()


def test_a_camera_module_is_opened_up_for_a_dark_face(module):
    list(islice(open_camera("pi", lambda: Box(900, 500, 200, 250)), 2))
    assert module.set_controls.call_args.args[0]["ExposureValue"] > 0


def test_a_camera_module_holds_what_it_can_while_locked(module):
    module.camera_controls |= {"AeEnable": (False, True, None)}  # a grey one has no white balance
    wanted = iter([False, True, True, False])
    list(islice(open_camera("pi", locked=lambda: next(wanted)), 4))
    assert [call.args[0] for call in module.set_controls.call_args_list] == [
        {"AeEnable": False},
        {"AeEnable": True},
    ]


def test_a_camera_module_that_hangs_is_let_go(module):
    module.capture_request.side_effect = TimeoutError
    with pytest.raises(CamopError, match="ribbon"):
        next(open_camera("pi"))
    assert [call[0] for call in module.method_calls[-2:]] == ["cancel_all_and_flush", "close"]


@pytest.mark.parametrize(("level", "settled"), [(40, 70), (90, 90), (170, 170), (245, 190)])
def test_metering_moves_only_a_face_that_is_too_dark_or_too_bright(level, settled):
    meter, stops = Meter(), 0
    for step in range(600):
        shown = min(level * 2 ** (stops / 2.2), 255)
        change = meter.correction(
            Frame(np.full((90, 90, 3), shown, np.uint8), step / 30), Box(20, 20, 40, 40)
        )
        stops = stops if change is None else change
    assert shown == pytest.approx(settled, abs=3)


@given(st.integers(), st.floats(-200e-6, 200e-6), st.floats(-1e5, -2))
def test_a_streams_own_times_take_the_jitter_out_of_its_delivery(seed, drift, jump):
    timeline, chance, errors = Timeline(), Random(seed), []
    for step in range(900):
        exposed = step / 30
        stamp = exposed * (1 + drift) + (jump if step >= 450 else 0)
        errors.append(timeline.place(stamp, exposed + chance.uniform(0.25, 0.35)) - exposed - 0.25)
    assert np.abs(errors[100:450] + errors[550:]).max() < 0.015


def test_a_slow_reader_gets_the_newest_frame_and_no_queue():
    tapped = []
    with closing(
        Capture(lambda: (Frame(None, index) for index in range(100)), tapped.append, live=False)
    ) as feed:
        until(lambda: len(tapped) == 100)
        frame = feed.next(0)
        assert (frame.time, frame.skipped, until(lambda: feed.ended)) == (99, 99, True)


def test_a_driver_that_never_returns_is_left_behind():
    released, openings = threading.Event(), iter(range(9))

    def camera():
        yield Frame(None, next(openings))
        released.wait()

    with closing(Capture(camera)) as feed:
        assert feed.next(5).time == 0
        assert "stopped" in until(lambda: feed.fault)
        assert until(lambda: feed.next(0.1)).time == 1
        released.set()


def publish(frames, url, stopping):
    with (
        suppress(av.FFmpegError),
        av.open(url, "w", "rtsp", container_options={"rtsp_transport": "tcp"}) as server,
    ):
        stream = server.add_stream("libx264", 15, {"preset": "ultrafast", "tune": "zerolatency", "g": "15"})
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.time_base = 640, 360, Fraction(1, 90000)
        for frame in frames:
            picture = av.VideoFrame.from_ndarray(frame.image)
            picture.pts, picture.time_base = round(frame.exposed % 3600 * 90000), Fraction(1, 90000)
            server.mux(stream.encode(picture))
            if stopping():
                return


def test_it_follows_through_rtsp_at_300_ms_and_after_the_server_restarts(make_bench, enrolled, daemon, home):
    bench = make_bench("stepper", latency=0.3, jitter=0.05)
    port, server = daemon(["mediamtx"], RTSP)
    url = f"rtsp://127.0.0.1:{port}/camera"
    with closing(
        Worker("camera", lambda: publish(bench.studio.frames(), url, lambda: camera.stopping))
    ) as camera:
        camera.start()
        bench.studio.play(standing(15))
        box = bench.run("--unattended", "--camera", url.replace("//", "//me:hunter2@"))
        until(lambda: abs(bench.pan - 15) < 2, 60)
        # That of the promptest frames, and one frame more, which FFmpeg awaits to find the end of a picture.
        assert load_calibration(home).latency == pytest.approx(0.25 + 1 / 15, abs=0.045)
        server.kill()
        box.reaches("no_picture")
        bench.studio.play(standing(-5))
        daemon(["mediamtx"], RTSP, port)
        until(lambda: abs(bench.pan + 5) < 2)
    assert "hunter2" not in "".join(box.said)
