"""camop track, and the pipeline behind it."""

from fractions import Fraction

import av
import numpy as np
import pytest
from pictures import COLLINS, HOPPER, film, save, scene

from camop.core.geometry import Box
from camop.core.optics import Lens, View
from camop.follow.pipeline import Pipeline
from camop.follow.target_selector import Mode, TargetSelector
from camop.media.frame import Frame
from camop.media.video import read_video


def target_of(line):
    return next((face for face in line["faces"] if face["track"] == line["target"]), None)


def test_the_presenter_is_kept_through_a_crossing_and_the_guest_never_taken(camop, tmp_path):
    camop("enroll", "Eileen", COLLINS)
    frames = [scene((COLLINS, 100 + 5 * i, 200), (HOPPER, 540 - 5 * i, 200)) for i in range(90)]
    lines = camop("track", film(tmp_path / "cross.mp4", frames), "--follow", "Eileen", "--json").lines
    assert [line["t"] for line in lines] == pytest.approx(np.arange(90) / 30, abs=1e-3)
    for i, line in enumerate(lines):
        target = target_of(line)
        if abs(i - 44) > 14:
            assert target["seen"]
        if target:
            assert target["name"] == "Eileen"
            assert Box(*target["box"]).centre[0] == pytest.approx(100 + 5 * i, abs=35)


def test_a_guest_who_takes_the_presenters_very_place_is_not_followed(camop, tmp_path):
    camop("enroll", "Eileen", COLLINS)
    frames = [scene((COLLINS, 320, 200))] * 20 + [scene((HOPPER, 320, 200))] * 40
    lines = camop("track", film(tmp_path / "cut.mp4", frames), "--follow", "Eileen", "--json").lines
    assert not any(target["seen"] for line in lines[20:] if (target := target_of(line)))
    assert lines[-1]["target"] is None
    assert [face["name"] for face in lines[-1]["faces"]] == [None]


def test_a_hidden_face_stays_the_target(camop, tmp_path):
    camop("enroll", "Eileen", COLLINS)
    frames = [scene((COLLINS, 200 + 2 * i, 200)).copy() for i in range(100)]
    for i in range(20, 80):
        frames[i][150:248, 162 + 2 * i : 238 + 2 * i] = (60, 40, 30)
    lines = camop("track", film(tmp_path / "hide.mp4", frames), "--follow", "Eileen", "--json").lines
    assert len({line["target"] for line in lines}) == 1
    assert [target_of(line)["seen"] for line in lines] == [not 20 <= i < 80 for i in range(100)]
    for i, line in enumerate(lines):
        assert Box(*target_of(line)["box"]).iou(Box.around((200 + 2 * i, 200), 70, 88)) > 0.5


def test_with_no_name_the_face_held_longest_is_the_target(camop, tmp_path):
    for i in range(40):
        save(
            tmp_path / "frames" / f"{i}.jpg", scene((HOPPER, 100 + i, 200), *[(COLLINS, 450, 200)] * (i > 5))
        )
    lines = camop("track", "frames", "--json").lines
    assert len(lines[-1]["faces"]) == 2
    assert [Box(*target_of(line)["box"]).centre[0] for line in lines] == pytest.approx(range(100, 140), abs=6)


def test_the_recognizer_runs_rarely_and_the_detector_on_little(cast):
    pipeline = Pipeline(
        cast.detector, cast.bodies, cast.matcher, TargetSelector(Mode.PRESENTER, cast.matcher.names)
    )
    before = cast.detector.pixels_run, cast.matcher.recognizer.faces_run
    for i in range(150):
        frame = Frame(scene((COLLINS, 200 + i, 200)), i / 30)
        assert pipeline.see(frame, frame.time, View(Lens(640, 480))).target
    assert cast.detector.pixels_run - before[0] < 0.06 * 150 * 640 * 480
    assert 0 < cast.matcher.recognizer.faces_run - before[1] <= 5


def test_the_videos_it_writes_play_and_the_framed_one_is_closer(camop, tmp_path, cast):
    source = film(tmp_path / "in.mp4", [scene((COLLINS, 380, 220), face=40)] * 150)
    assert camop("track", source, "--draw", "marked.mp4", "--record", "framed.mp4").status == 0
    assert len(list(read_video(tmp_path / "marked.mp4"))) == 150
    (face,) = cast.detector.detect(list(read_video(tmp_path / "framed.mp4"))[-1].image)
    assert face.box.w == pytest.approx(60, abs=6)
    assert face.box.centre == pytest.approx((320, 192), abs=18)


def test_a_rotated_variable_rate_video_that_starts_late_is_read_as_played(tmp_path):
    image, times = scene((COLLINS, 200, 150)), [0, 0.04, 0.2, 0.24, 1]
    with av.open(str(tmp_path / "phone.mov"), "w") as container:
        stream = container.add_stream("libx264", width=480, height=640)
        stream.codec_context.time_base = Fraction(1, 1000)
        stream.set_display_rotation(-90)
        for time in times:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(np.rot90(image)), format="rgb24")
            frame.pts = round(1000 * (5 + time))
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    frames = list(read_video(tmp_path / "phone.mov"))
    assert [frame.time for frame in frames] == pytest.approx(times)
    assert np.abs(frames[0].image.astype(int) - image).mean() < 4


def test_mistakes_get_one_line_and_cost_nothing(camop, tmp_path):
    source = film(tmp_path / "in.mp4", [scene()] * 3)
    before = source.read_bytes()
    (tmp_path / "notes.txt").write_text("hello\n" * 400)
    assert camop("track", "notes.txt").refused("notes.txt", "Give a video")
    assert camop("track", "gone.mp4").refused("No such file")
    assert camop("track", source, "--follow", "Nobody").refused("camop enroll")
    assert camop("track", source, "--draw", "no/such/folder.mp4").refused("cannot be written")
    assert camop("track", source, "--draw", "in.mp4").refused("written over")
    assert source.read_bytes() == before
