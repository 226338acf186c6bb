import struct
from contextlib import closing
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import COLLINS, HOPPER, film

from camop.core.geometry import Box
from camop.core.optics import Angles
from camop.errors import CamopError
from camop.media.cameras import exposure_lock
from camop.media.frame import Frame
from camop.media.stills import read_image
from camop.signals.pulse import live, rate_tracker
from camop.signals.pulse.methods import Method
from camop.signals.pulse.peaks import PLAIN, Beat
from camop.signals.pulse.rate_tracker import RateTrack, RateTracker
from camop.signals.pulse.readings import RateTrackers, pulse_in, read_pulse
from camop.signals.pulse.skin import Sample
from camop.signals.pulse.spectra import RATE, evenly
from camop.signals.pulse.window import Evidence, Refusal
from camop.signals.stabilizer import Stabilizer
from camop.tracking.scene import Sighting
from camop.vision.align import TEMPLATE
from camop.vision.neural_detector import NeuralDetector
from tools.rigs.filming import BLOOD, Subject, Take, sine, write_video

SKIN = np.array([180, 130, 110])
few = settings(max_examples=12)


def trace(seconds=12, bpm=72, amplitude=0.003, colour=BLOOD, seed=0, overtone=0.0, fps=30):
    """Unevenly timed, with a tenth of its frames lost, and wandering in brightness."""
    random = np.random.default_rng(seed)
    times = (np.arange(seconds * fps + 1) + random.uniform(0, 0.3, seconds * fps + 1)) / fps
    phase = 2 * np.pi * np.cumsum(np.linspace(*np.broadcast_to(bpm, 2), len(times))) / 60 / fps
    wave = amplitude * (np.sin(phase) + overtone * np.sin(2 * phase + 1))
    light = 1 + 0.002 * random.standard_normal((len(times), 1)).cumsum(axis=0)
    colours = SKIN * light * (1 + wave[:, None] * colour) + random.normal(0, 0.06, (len(times), 3))
    kept = (random.random(len(times)) > 0.1) | (np.arange(len(times)) % fps == 0)
    return np.column_stack([times - times[0], colours])[kept]


def read(rows, **options):
    gauge = RateTracker(1, **options)
    return [reading for row in rows for reading in gauge.add(Sample(row[0], row[1:]))] + gauge.finish()


@cache
def subject(portrait):
    return Subject.of([read_image(portrait)], NeuralDetector(), 128)


@few
@given(st.floats(41, 199), st.integers(0, 999), st.sampled_from([15, 25, 60]))
def test_any_rate_is_found_by_the_real_times(bpm, seed, fps):
    readings = read(trace(bpm=bpm, seed=seed, fps=fps))
    assert [(it.start, it.end) for it in readings] == [(0, 10), (1, 11), (2, 12)]
    assert [it.bpm for it in readings] == pytest.approx([bpm] * 3, abs=1)


@few
@given(st.integers(0, 999))
def test_noise_has_no_pulse(seed):
    assert not any(it.bpm or not it.reason or it.confidence for it in read(trace(20, amplitude=0, seed=seed)))


@pytest.mark.parametrize("colour", [(1, 1, 1), (1, 0.7, 0.4), (0.5, 0.8, 1)])
def test_a_lamp_is_no_pulse(colour):
    assert {it.reason for it in read(trace(amplitude=0.02, colour=colour))} == {Refusal.FLICKER}


@pytest.mark.parametrize("bpm", [46, 70, 95])
def test_a_strong_overtone_does_not_double_the_rate(bpm):
    assert [it.bpm for it in read(trace(bpm=bpm, overtone=1.1))] == pytest.approx([bpm] * 3, abs=1)


@pytest.mark.parametrize("method", Method)
def test_a_rising_rate_is_followed_by_each_method(method):
    rates = [it.bpm for it in read(trace(30, (80, 110), 0.01), method=method)]
    assert rates == pytest.approx(list(range(85, 106)), abs=2)


def test_a_pulse_that_stops_is_not_kept_up():
    after = trace(25, amplitude=0, seed=1) + np.array([12.04, 0, 0, 0])
    readings = read(np.vstack([trace(), after]))
    assert readings[0].bpm and not any(it.bpm for it in readings if it.start > 12)


def test_short_dark_and_sparse_traces_say_so():
    assert [it.reason for it in read(trace(5))] == [Refusal.SHORT]
    assert [it.bpm for it in read(trace(7))] == pytest.approx([72], abs=1)
    assert {it.reason for it in read(trace() * (1, 0.05, 0.05, 0.05))} == {Refusal.DARK}
    assert {it.reason for it in read(trace(fps=5))} == {Refusal.FEW_FRAMES}


@given(st.lists(st.floats(0.002, 0.2), min_size=30, max_size=60), st.floats(-5, 5))
def test_resampling_keeps_a_straight_line(steps, slope):
    times = np.cumsum([0, *steps])
    count = int(times[-1] * RATE)
    found = evenly(times, slope * times[:, None], 0, count)[:, 0]
    assert found == pytest.approx(slope * (np.arange(count) + 0.5) / RATE, abs=1e-6)


def table(rows, heading="t,r,g,b", delimiter=",", point="."):
    lines = (delimiter.join(f"{value:.4f}".replace(".", point) for value in row) for row in rows)
    return "\n".join([heading, *lines])


def test_a_table_reads_the_same_however_it_was_saved(tmp_path):
    rows, found = trace().round(4), []
    for text in (
        table(rows),
        "\ufeffMy pulse\n\n"
        + table(rows, "Time (s);Red;Green;Blue", ";", ",").replace("\n", "\r\n")
        + "\n;;;",
        table(rows[:, [3, 2, 1, 0, 1]] + (0, 0, 0, 1e6, 0), '"b"\t"g"\t"r"\t"t"\tnote', "\t"),
        table(rows.repeat(2, axis=0)),
    ):
        (path := tmp_path / "脈.CSV").write_text(text, "utf-8")
        found.append([round(it.bpm, 1) for it in read_pulse(path)])
    assert found == [found[0]] * 4 and len(found[0]) == 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("t,r,g\n0,1,2", "columns t, r, g, b"),
        ("t,r,g,b\n", "no row"),
        ("t,r,g,b\n0,1,2,x", "line 2: 'x'"),
        ("t,r,g,b\n0.1,1,2,3\n0,1,2,3", "line 3: the time 0 goes back"),
        ("t,r,g,b\n0,1,2,999", "0 to 255"),
        ("t,r,g,b\n0,1,2,3\n33,1,2,3", "in seconds"),
    ],
)
def test_a_wrong_table_is_named(tmp_path, text, cause):
    (path := tmp_path / "trace.csv").write_text(text)
    with pytest.raises(CamopError, match=cause):
        list(read_pulse(path))


def test_each_face_gets_its_own_rate_and_a_photo_beside_them_none(camop, tmp_path):
    takes = [Take(11, 15, sine(bpm, 0.006 * bool(bpm)), sway=3, seed=bpm) for bpm in (64, 0, 131)]
    columns = (take.frames(subject(who)) for take, who in zip(takes, (COLLINS, HOPPER, HOPPER), strict=True))
    frames = ((row[0][0], np.hstack([image for _, image in row])) for row in zip(*columns, strict=True))
    result = camop(
        "pulse", write_video(tmp_path / "три.MKV", frames), "--json", "--wave", "--plot", "out.png"
    )
    rates = {it["track"]: it["bpm"] or 0 for it in result.lines}
    assert sorted(rates.values()) == pytest.approx([0, 64, 131], abs=1)
    assert {(len(it["wave"]), it["reason"] is None, it["confidence"] > 0.5) for it in result.lines} == {
        (200, True, True),
        (0, False, False),
    }
    assert result.err.count("not a medical device") == 1
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("take", "crf", "reasons"),
    [
        (Take(7, 15, noise=0), 0, {Refusal.PHOTOGRAPH}),
        (Take(7, 15, lamp=sine(80, 0.01), lamp_colour=BLOOD), 0, {Refusal.FLICKER}),
        (Take(7, 15, sine(80, 0.006), light=0.04), 0, {Refusal.DARK}),
        (Take(7, 15, drift=2, noise=4), 25, {Refusal.COMPRESSED, Refusal.PHOTOGRAPH, Refusal.NOISE}),
    ],
)
def test_a_video_that_cannot_tell_is_refused(tmp_path, take, crf, reasons):
    path = write_video(tmp_path / "still.mkv", take.frames(subject(COLLINS)), crf, key_every=12)
    (reading,) = read_pulse(path)
    assert reading.reason in reasons


def test_a_video_with_nobody_says_so(tmp_path):
    path = film(tmp_path / "empty.mp4", [np.full((64, 64, 3), 99, np.uint8)] * 3)
    assert [(it.track, it.reason) for it in read_pulse(path)] == [(None, Refusal.NO_FACE)]


def test_a_face_is_held_far_steadier_than_its_landmarks():
    random, steadier, noses = np.random.default_rng(0), Stabilizer(), []
    picture = subject(COLLINS).pictures[0]
    marks = np.array(NeuralDetector().detect(picture)[0].landmarks)
    for step in range(40):
        shift = round(8 * np.sin(step / 5))
        jittered = tuple(map(tuple, marks + np.array([shift, 0]) + random.normal(0, 1, marks.shape)))
        face = Sighting(1, Box(38 + shift, 30, 52, 66), Angles(0, 0), 5, landmarks=jittered)
        (held,) = steadier.hold(np.roll(picture, shift, axis=1), step / 30, [face])
        noses.append(held.pose(complex(*TEMPLATE[2])) - shift)
    assert np.abs(np.subtract(noses, noses[0])).max() < 0.3


def test_a_camera_is_measured_only_once_it_is_locked(monkeypatch):
    def open_camera(source, locked):
        for time, image in Take(60, 15, sine(90, 0.006)).frames(subject(COLLINS)):
            yield Frame(image if locked() else image // 4, 500 + time)

    monkeypatch.setattr(live, "open_camera", open_camera)
    readings = pulse_in(live.locked_frames("0", 7), RateTrackers(6), 1, print)
    assert [(it.start, round(it.bpm)) for it in readings] == [(0, 90), (1, 90)]


def test_a_usb_camera_gets_its_own_controls_back(monkeypatch, tmp_path):
    exposure, balance, _ = exposure_lock.MANUAL
    controls = {exposure: 3, balance: 1}

    def ioctl(_, request, data):
        control, value = struct.unpack("Ii", data)
        if control not in controls:
            raise OSError(22, "Invalid argument")
        controls[control] = value if request == exposure_lock.SET else controls[control]
        return struct.pack("Ii", control, controls[control])

    monkeypatch.setattr(exposure_lock.fcntl, "ioctl", ioctl)
    (device := tmp_path / "video0").touch()
    with closing(exposure_lock.UsbLock(str(device))) as camera:
        camera.hold(True)
        camera.hold(True)
        assert controls == {exposure: 1, balance: 0}
    assert controls == {exposure: 3, balance: 1}


def test_a_rate_that_one_window_proved_is_not_carried_through_windows_that_refute_it():
    plain = Beat(74, 1.2 * PLAIN, 1e-3, np.empty(0))
    refuted, rate_track = plain._replace(strength=PLAIN / 2, refuted=True), RateTrack(plain)
    assert [rate_track.follow([beat]) is not None for beat in (refuted, plain, refuted)] == [
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(
    ("windows", "rates"),
    [
        ([{140: 30, 70: 12}, {140: 30, 70: 20}, {140: 30, 70: 12}], [70, 70, 70]),
        ([{140: 30, 70: 12}] * 3, [None] * 3),
        ([{140: 30}, {140: 30, 70: 12}, {140: 30}], [140] * 3),
        ([{94: 25}, {170: 30, 94: 19}, {170: 30, 94: 19}], [94, None, None]),
    ],
)
def test_rivals_are_refused_and_not_guessed_between(monkeypatch, windows, rates):
    beats = ([Beat(*peak, 1e-3, np.empty(0)) for peak in window.items()] for window in windows)
    monkeypatch.setattr(rate_tracker, "examine", lambda *_: Evidence(next(beats), Refusal.NOISE))
    assert [it.bpm for it in read(trace())] == rates
