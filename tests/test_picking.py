"""Saying whom to follow or enrol by a pixel, a photo or a group; and people who show no face."""

import json
import shutil

import pytest
from pictures import COLLINS, HOPPER, film, save, scene, walking

from camop.api import Camop
from camop.core.geometry import Box
from camop.core.paths import shipped


def target_x(line):
    return next(
        (Box(*face["box"]).centre[0] for face in line["faces"] if face["track"] == line["target"]), None
    )


@pytest.fixture
def two(tmp_path):
    return film(
        tmp_path / "two.mp4", [scene((COLLINS, 150 + i, 200), (HOPPER, 480 - i, 200)) for i in range(45)]
    )


@pytest.fixture(scope="module")
def lecture(tmp_path_factory, cast):
    """She walks in with her back turned, faces us, and turns away again. Gives it, and where she is."""
    images, places = walking(cast, 8, facing=(3, 5))
    return film(tmp_path_factory.mktemp("lecture") / "lecture.mp4", images, 15), places


def test_a_pick_takes_the_body_that_holds_the_pixel_from_that_time_on(camop, two):
    lines = camop("track", two, "--pick", "460,300,0.5", "--json").lines
    assert [line["target"] for line in lines[:15]] == [None] * 15
    assert [target_x(line) for line in lines[15:]] == pytest.approx(range(465, 435, -1), abs=8)
    assert [person["name"] for person in lines[-1]["people"]] == [None, None]
    assert {face["track"] for face in lines[-1]["faces"]} == {it["track"] for it in lines[-1]["people"]}
    assert list(Camop().track(two, pick=(150, 300)))[-1].target.box.centre[0] == pytest.approx(194, abs=8)


def test_a_bad_pick_names_the_cause(camop, two):
    assert camop("track", two, "--pick", "320,20").refused("Nobody was found", "320,20")
    assert camop("track", two, "--pick", "900,20").refused("640x480")
    assert camop("track", two, "--pick", "150,300,9").refused("after the last picture")
    assert camop("track", two, "--pick", "150,300", "--follow", HOPPER).refused("one or the other")
    assert [camop("track", two, "--pick", pick).status for pick in ("1", "a,b", "1,nan", "-1,2")] == [2] * 4


def test_a_photo_or_a_group_is_followed_and_nobody_is_enrolled_for_it(camop, two):
    assert target_x(camop("track", two, "--follow", HOPPER, "--json").lines[-1]) == pytest.approx(436, abs=8)
    camop("index", two)
    groups = [f"group:{line['group']}" for line in camop("groups", "--json").lines]
    places = [target_x(camop("track", two, "--follow", group, "--json").lines[-1]) for group in groups]
    assert sorted(places) == pytest.approx([194, 436], abs=8)
    live = camop(
        "run", "--camera", two, "--port", "none", "--listen", "127.0.0.1:0", "--follow", HOPPER, "--json"
    )
    assert target_x(live.lines[-1]) == pytest.approx(436, abs=15)
    assert camop("people", "--json").lines == []
    assert camop("track", two, "--follow", "group:99").refused("99")
    camop("enroll", "Grace", HOPPER)
    assert "Grace" in [
        it["name"] for it in camop("track", two, "--follow", HOPPER, "--json").lines[-1]["people"]
    ]


def test_enrolling_by_a_pick_takes_that_person_alone(camop, two, tmp_path):
    photo = save(tmp_path / "two.png", scene((COLLINS, 150, 200), (HOPPER, 480, 200)))
    assert camop("enroll", "Grace", two, "--pick", "480,300").status == 0
    assert camop("enroll", "Eileen", photo, "--pick", "150,300").status == 0
    lines = camop("identify", COLLINS, HOPPER, "--json").lines
    assert [line["faces"][0]["name"] for line in lines] == ["Eileen", "Grace"]
    assert camop("enroll", "Bo", photo, "--pick", "320,20").refused("Nobody was found")


def test_a_turned_back_is_picked_followed_and_not_enrolled(camop, lecture, tmp_path, cast):
    video, places = lecture
    lines = camop("track", video, "--pick", f"{places[0]:.0f},200", "--json").lines
    assert [target_x(line) for line in lines] == pytest.approx(places, abs=20)
    assert [line["faces"][0]["seen"] for line in (lines[15], lines[60], lines[-1])] == [False, True, False]
    back = save(tmp_path / "back.png", walking(cast, 0.1, facing=(3, 5))[0][0])
    assert camop("enroll", "Bo", back, "--pick", f"{places[0]:.0f},200").refused("never shows a clear face")


def test_the_index_counts_the_time_with_her_back_turned(camop, lecture, enrolled):
    camop("index", lecture[0])
    (found,) = camop("find", "Eileen", "--json").lines
    assert (found["start"], found["end"]) == pytest.approx((0, 8), abs=0.3)


def test_detect_gives_bodies_and_heads_with_or_without_a_face(camop, tmp_path, cast):
    images, places = walking(cast, 5, facing=(3, 5))
    back, front = save(tmp_path / "back.png", images[0]), save(tmp_path / "front.png", images[60])
    lines = camop("detect", back, front, "--people", "--json").lines
    for line, x in zip(lines, (places[0], places[60]), strict=True):
        (person,) = line["people"]
        assert Box(*person["head"]).centre[0] == pytest.approx(x, abs=12)
        assert Box(*person["body"]).h > 4 * Box(*person["head"]).h
    assert "people" not in camop("detect", front, "--json").lines[0]


def test_it_says_when_it_changes_person_and_why_it_followed_nobody(camop, tmp_path, enrolled):
    frames = [scene((COLLINS, 150, 200))] * 30 + [scene()] * 30 + [scene((HOPPER, 480, 200))] * 30
    result = camop("track", film(tmp_path / "turns.mp4", frames), "--json")
    assert (result.err.count("so it follows track 2"), result.lines[-1]["target"]) == (1, 2)
    for images, words in (
        (frames[30:35], "no person was found"),
        (frames[60:], "no face was that of Eileen"),
    ):
        result = camop("track", film(tmp_path / "none.mp4", images), "--follow", "Eileen", "--json")
        assert (result.status, words in result.err) == (0, True)


@pytest.mark.parametrize("damage", ["a junk file", "an older release's manifest"])
def test_without_the_networks_for_bodies_it_follows_faces_and_says_so(
    camop, two, tmp_path, monkeypatch, damage
):
    models = shutil.copytree(shipped("models"), tmp_path / "models")
    manifest = json.loads((models / "manifest.json").read_text())
    if damage == "a junk file":
        (models / "appearance.tflite").write_bytes(b"junk")
    else:
        del manifest["models"]["person"], manifest["models"]["appearance"]
        (models / "manifest.json").write_text(json.dumps(manifest))
    monkeypatch.setenv("CAMOP_MODELS", str(models))
    result = camop("track", two, "--pick", "480,300", "--json")
    assert result.err.count("Only faces are found") == 1
    assert target_x(result.lines[-1]) == pytest.approx(436, abs=8)


def test_the_closed_loop_steers_a_window_over_footage_and_a_still_head_fails(camop, lecture, tmp_path):
    video, places = lecture
    rows = [f"{i};1;{x - 40:.0f};110;80;250;1" for i, x in enumerate(places) if i % 5 == 0]
    (labels := tmp_path / "labels.csv").write_text(
        "\n".join(["\ufeffRoom 1", "frame;person;x;y;w;h;clear", *rows])
    )
    footage = ("sim", "footage", "--video", video, "--labels", labels, "--json", "--person")
    (scores,), (idle,) = camop(*footage, 1).lines, camop(*footage, 1, "--controller", "none").lines
    assert (scores["wrong_person_s"], scores["in_frame"], scores["following"] > 0.95) == (0, 1, True)
    assert idle["in_frame"] < 0.8
    assert camop(*footage, 1, "--enroll", HOPPER).lines[0]["following"] == 0
    assert camop(*footage, 7).refused("Person 7", "Choose from 1")
    assert camop("sim", "footage").status == 2
