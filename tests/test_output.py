import shutil
import socket
import time
from contextlib import closing
from datetime import datetime
from itertools import islice
from types import SimpleNamespace
from urllib.parse import urlsplit

import av
import numpy as np
import pytest
from servers import RTMP
from sounds import Microphone

from camop.core.worker import Worker
from camop.errors import CamopError
from camop.media import audio_capture
from camop.media.microphone import chunks, usb_microphone
from camop.service.output import recordings
from camop.service.output.broadcast import Piece, Subscriber
from camop.service.output.encoder import Encoder, hardware_encoder, with_parameters
from camop.service.output.manager import OutputManager
from camop.service.output.schedule import scheduled
from camop.settings import Session, Settings
from tools.rigs.box import standing, until
from tools.rigs.clapper import claps_in, film_claps


def played(source, seconds=None):
    """The times of the pictures, and the peak of each piece of sound."""
    times, peaks = [], []
    with av.open(str(source), timeout=20) as video:
        for frame in video.decode():
            if isinstance(frame, av.VideoFrame):
                times.append(frame.time)
            else:
                peaks.append(np.abs(frame.to_ndarray()).max())
            if seconds and times and times[-1] - times[0] > seconds:
                break
    return np.array(times), np.array(peaks)


@pytest.fixture
def microphone():
    with closing(Microphone()) as tone:
        yield tone


@pytest.fixture
def output_manager(home):
    """Fed with noise, in place of a camera."""
    noise = np.random.default_rng(0).integers(0, 255, (9, 180, 320, 3), np.uint8)
    with closing(OutputManager(home, None)) as output_manager:

        def show():
            output_manager.show(noise[time.monotonic_ns() % 9], time.monotonic(), None)

        with closing(Worker("camera", show, 1 / 30)) as camera:
            camera.start()
            yield output_manager


def settings(**recording):
    return Settings.model_validate({"sound": {"microphone": "none"}, "recording": recording})


@pytest.mark.parametrize("drift", [1e-4, -5e-4])
def test_sound_keeps_with_the_picture_through_drift_and_dropped_frames(tmp_path, drift):
    recording = recordings.new_recording(tmp_path)
    late = film_claps(recording / "part-0001.ts", 125, drift)
    flashes, beeps = claps_in(recordings.join(recording))
    assert len(flashes) == len(beeps) == 12
    assert np.abs(flashes - list(late.values()) - beeps).max() < 0.03


def test_a_recording_survives_its_microphone_and_is_joined_from_its_parts(bench, microphone, home):
    (home / "settings.toml").write_text(
        f'sound.microphone = "{microphone.url}"\nrecording.segment_minutes = 0.02'
    )
    bench.studio.play(standing(0))
    box = bench.run("--camera", bench.webcam.url, "--port", bench.cable.port)
    assert (
        until(lambda: box.state()["health"]["sound_db"]) == -15
    )  # a quarter of full scale, shared by two channels
    box.call("record", {"on": True})
    time.sleep(2)
    microphone.loudness = None
    until(lambda: "microphone" in box.state()["faults"])
    time.sleep(1.5)
    microphone.loudness = 0.25
    until(lambda: not box.state()["faults"])
    time.sleep(2)
    (folder,) = (home / "recordings").iterdir()
    assert [len(played(part)[0]) > 20 for part in recordings.parts_of(folder)[:2]] == [True, True]
    seconds = box.state()["recording"]["seconds"]
    box.call("record", {"on": False})
    until(lambda: not folder.exists())
    times, peaks = played(folder.with_suffix(".mp4"))
    assert (times[0], times[-1]) == (0, pytest.approx(seconds + 1, abs=1))
    assert np.median(np.diff(times)) == pytest.approx(1 / 30)
    assert len(peaks) * 1024 / 48000 == pytest.approx(times[-1], abs=0.5)
    assert min(peaks[:80].max(), peaks[-80:].max()) > 0.1
    assert (peaks[80:-80] < 0.001).sum() > 50


def test_a_killed_recording_plays_up_to_its_last_two_seconds_and_the_service_carries_on(
    bench, home, tmp_path
):
    box = bench.run("--record", RUNTIME_DIRECTORY=str(tmp_path))
    name = until(lambda: box.state()["recording"]["name"])
    time.sleep(4)
    box.process.kill()
    box.process.wait()
    (part,) = (home / "recordings" / name).iterdir()
    assert np.ptp(played(part)[0]) > 4 - 2
    box = bench.run(RUNTIME_DIRECTORY=str(tmp_path))
    until(lambda: [it["state"] for it in box.call("recordings")] == ["recording", "joined"])
    assert played(home / "recordings" / f"{name}.mp4")[0][-1] > 4 - 2


def test_a_viewer_and_a_push_get_the_programme_while_another_viewer_is_stalled(bench, daemon):
    port, server = daemon(["mediamtx"], RTMP)
    bench.settle(f'push.url = "rtmp://127.0.0.1:{port}/live/stream-key"')
    box = bench.run()
    link = urlsplit(box.link)
    until(lambda: box.state()["status"] != "starting")  # the console answers before there is a programme
    with socket.create_connection(("127.0.0.1", link.port)) as stalled:
        stalled.sendall(f"GET /programme.ts?{link.query} HTTP/1.1\r\nHost: box\r\n\r\n".encode())
        assert all(len(track) > 20 for track in played(link._replace(path="/programme.ts").geturl(), 4))
        assert all(len(track) > 10 for track in played(f"rtmp://127.0.0.1:{port}/live/stream-key", 1))
    server.kill()
    assert "stream-key" not in until(lambda: box.state()["faults"].get("push"))


def test_a_tap_that_falls_behind_holds_little_and_goes_on_at_a_keyframe():
    tap, pieces = Subscriber(50, print), [Piece(b"%10d" % n, n if n % 20 == 3 else None) for n in range(50)]
    for piece in pieces[:30]:
        tap.give(piece)
    assert list(iter(lambda: tap.read(0), None)) == pieces[3:8]
    for piece in pieces[30:]:
        tap.give(piece)
    assert tap.read(0) == pieces[43]


def test_recording_stops_before_the_disk_is_full_and_can_still_be_had(
    output_manager, home, monkeypatch, camop
):
    def small_disk(_):
        return SimpleNamespace(
            free=recordings.RESERVE + 4e5 - sum(p.stat().st_size for p in home.rglob("*.ts"))
        )

    monkeypatch.setattr(shutil, "disk_usage", small_disk)
    output_manager.update(settings(on_boot=True))
    assert "nearly full" in until(lambda: output_manager.faults["recording"])
    assert "no room to join" in until(lambda: output_manager.faults["joining"])
    with pytest.raises(CamopError, match="too full"):
        output_manager.recorder.record(True)
    (recording,) = output_manager.recorder.listed()
    (home / "download.mp4").write_bytes(recordings.stream(recording).communicate()[0])
    assert len(played(home / "download.mp4")[0]) == len(played(camop("join", recording).out.strip())[0]) > 20


def test_recording_goes_to_the_drive_and_to_the_box_when_that_is_pulled(output_manager, home, tmp_path):
    (drive := tmp_path / "CAMOP drive").mkdir()
    output_manager.update(settings(on_boot=True, folder=drive))
    assert until(lambda: output_manager.recorder.current).parent == drive
    time.sleep(0.3)
    drive.rename(tmp_path / "pulled")
    until(lambda: (current := output_manager.recorder.current) and current.parent == home / "recordings")
    assert "missing" in until(lambda: output_manager.faults["drive"])


def test_a_schedule_starts_and_stops_it(output_manager):
    output_manager.update(settings(schedule=[{"start": datetime.now().time(), "minutes": 5}]))
    until(lambda: output_manager.recorder.current)
    output_manager.update(settings())
    until(lambda: not output_manager.recorder.current)


def test_a_session_may_run_past_midnight():
    vigil = [Session(days=["sat"], start="23:30", minutes=60)]
    moments = ["02 23:29", "02 23:30", "03 00:29", "03 00:30", "03 23:45"]
    assert [scheduled(vigil, datetime.fromisoformat(f"2027-01-{at}")) for at in moments] == [0, 1, 1, 0, 0]


def test_names_are_in_order_and_unique_whatever_the_date(tmp_path, time_machine):
    (tmp_path / "holiday_2020.mp4").touch()
    made = [
        time_machine.move_to(date, tick=False) or recordings.new_recording(tmp_path) for date in (9e8, 0, 0)
    ]
    assert recordings.recordings_in(tmp_path) == made


def test_a_silent_microphone_is_reported(microphone, monkeypatch):
    monkeypatch.setattr(audio_capture, "SILENCE", 0.5)
    with closing(audio_capture.AudioCapture(microphone.url, 0, lambda _: None)) as listening:
        until(lambda: listening.level)
        assert not listening.fault
        microphone.loudness = 0
        assert "silent" in until(lambda: listening.fault)


def test_alsa_opens_and_a_usb_microphone_is_found_by_its_name(tmp_path):
    assert [chunk.samples.shape[0] for chunk in islice(chunks("null"), 3)] == [2, 2, 2]
    for card, files in {"card0": ["pcm0p"], "card1": ["usbid", "pcm0p"], "card2": ["usbid", "pcm0c"]}.items():
        (tmp_path / card).mkdir()
        for name in (*files, "id"):
            (tmp_path / card / name).write_text(f"{card.title()}\n")
    assert usb_microphone(tmp_path) == "plughw:CARD=Card2"


def test_the_hardware_encoder_is_chosen_on_a_pi_4_and_software_stands_in_if_it_fails(tmp_path):
    assert hardware_encoder(tmp_path) is None
    (tmp_path / "video11").mkdir()
    (tmp_path / "video11/name").write_text("bcm2835-codec-encode\n")
    with closing(Encoder((320, 180), 30, 500, 0, lambda *_: None, hardware_encoder(tmp_path))) as encoder:
        assert encoder.name_of_codec == ("h264_v4l2m2m" if hardware_encoder() else "libx264")


def test_parameters_that_come_once_are_put_before_every_keyframe():
    parameters, key, other = b"\0\0\0\1\x67SPS\0\0\0\1\x68PPS", b"\0\0\0\1\x65key", b"\0\0\0\1\x41other"
    assert with_parameters(b"", parameters, False) == (parameters, b"")
    made = [
        with_parameters(parameters, *packet)[1]
        for packet in ((key, True), (other, False), (parameters + key, True))
    ]
    assert made == [parameters + key, other, parameters + key]
