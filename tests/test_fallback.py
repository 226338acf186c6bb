"""The cascade and the eigenfaces, and their standing in when LiteRT or a model fails."""

import hashlib
import json
import shutil

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import COLLINS, FACES, HOPPER, film, save, scene, variant

from camop.core.paths import shipped
from camop.media.stills import read_image
from camop.ptz.mount import Calibration
from camop.sim.actors import Actors
from camop.sim.camera import Hardware
from camop.sim.runner import Plan, Runner
from camop.vision.cascade.detector import Cascade
from camop.vision.cascade.scan import ACCEPTED, BINS, FLAT, WINDOW, Stages, scan
from camop.vision.eigenfaces import Eigenfaces
from camop.vision.neural_detector import NeuralDetector
from camop.vision.npz_models import learnt
from camop.vision.recognizer import NeuralRecognizer
from tools.rigs.box import standing, until
from tools.rigs.breaking import failing
from tools.train.waldboost import wald


def decided(window, stages):
    """The sequential decision, written plainly: the final sum, or None if the window is rejected."""
    total = 0
    for rectangles, (first, second, zero), votes, (reject, accept) in zip(*stages, strict=True):
        one, other = (window[top:bottom, left:right].sum() for left, top, right, bottom in rectangles)
        total += votes[int(np.clip((first * one - second * other) / window.std() + zero, 0, BINS - 1))]
        if not reject <= total <= accept:
            return None if total < reject else total + ACCEPTED
    return total


@pytest.mark.parametrize("count", [3, 25, 1000])
def test_the_scan_decides_each_window_as_the_plain_rule_does(count):
    stages = Stages(*(learnt("cascade")[key][:count] for key in Stages._fields))
    grey = cv2.cvtColor(scene((COLLINS, 40, 30), size=(81, 67), face=21), cv2.COLOR_RGB2GRAY)
    windows = {(x, y): grey[y : y + WINDOW, x : x + WINDOW] for y in range(0, 44, 2) for x in range(0, 58, 2)}
    sums = {place: decided(window, stages) for place, window in windows.items() if window.std() > FLAT}
    expected = {place: total for place, total in sums.items() if total is not None}
    assert expected
    assert {(x, y): total for x, y, total in scan(grey, stages, 0).hits} == pytest.approx(expected, abs=0.01)
    assert len(scan(grey, stages, 2).hits) > len(expected)


@given(st.integers(0, 999), st.floats(3, 6))
def test_walds_thresholds_reject_where_few_faces_are_and_accept_only_when_non_faces_are_rare(seed, apart):
    chance = np.random.default_rng(seed)
    faces, others = chance.normal(apart, 1, 20000), chance.normal(0, 1, 20000)
    assert wald(faces, others, 0.5)[1] == np.inf
    reject, accept = wald(faces, others, 1e-5)
    assert (others < reject).mean() > max(70 * (faces < reject).mean(), 0.1)
    assert 1e-5 * (others > accept).mean() <= 1e-8 / 0.75 * (faces > accept).mean()


@pytest.mark.parametrize("face", [24, 70, 200])
def test_the_cascades_landmarks_are_good_enough_for_the_recognizer(face):
    image, recognizer = scene((COLLINS, 320, 220), face=face), NeuralRecognizer()
    (ours,), (theirs,) = Cascade().detect(image), NeuralDetector().detect(image)
    assert ours.box.iou(theirs.box) > 0.7
    assert recognizer.portrait(image, ours).similarity(recognizer.portrait(image, theirs)) > 0.7


@pytest.mark.parametrize("size", [(1, 1), (23, 500), (24, 24), (640, 480)])
def test_noise_of_any_size_holds_no_face(size):
    assert Cascade().detect(np.random.default_rng(0).integers(0, 255, (*size, 3), np.uint8)) == []


def test_eigenfaces_know_a_face_again_and_nobody_else():
    eigenfaces, cascade = Eigenfaces(), Cascade()
    images = read_image(COLLINS), variant(COLLINS), read_image(HOPPER)
    her, again, other = (eigenfaces.portrait(image, cascade.detect(image)[0]) for image in images)
    assert her.similarity(again) > eigenfaces.known > eigenfaces.same > her.similarity(other)
    assert not eigenfaces.usable(eigenfaces.embed(np.zeros((112, 112, 3), np.uint8)))


def test_the_manifest_has_every_models_hash():
    listed = {
        it["file"]: it["sha256"]
        for it in json.loads((shipped("models") / "manifest.json").read_text())["models"].values()
    }
    files = (path for path in shipped("models").iterdir() if path.suffix in (".npz", ".tflite"))
    assert listed == {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


@pytest.mark.parametrize("networks", ["detector", "detector and recognizer"])
def test_following_goes_on_while_the_networks_fail_and_they_come_back(networks):
    plan, notes, used, time = (
        Plan("crossing", 1, hardware=Hardware("stepper", 15), calibration=Calibration()),
        [],
        {},
        0,
    )
    cast = Actors.load(note=notes.append)
    with failing(networks, lambda: 3 <= time < 16):
        for _ in (runner := Runner(plan, cast, notes.append)).shots():
            time = runner.log.rows[-1].time
            used[round(time, 1)] = runner.pipeline.detector.name, runner.pipeline.recognizer.name
    scores = runner.log.scores()
    assert (scores["wrong_person_s"], scores["in_frame"] >= 0.95, scores["following"] > 0.9) == (
        0,
        True,
        True,
    )
    assert [used[at][0] for at in (2.8, 3.3, 15.8, 25)] == ["neural", "cascade", "cascade", "neural"]
    assert (used[10][1], used[25][1]) == ("eigenfaces" if "recognizer" in networks else "neural", "neural")
    for words in ("stand", "works again"):
        assert sum(words in note for note in notes) == len(networks.split(" and "))


def test_with_no_litert_at_all_it_still_detects_and_follows_and_harms_nothing(
    camop, tmp_path, monkeypatch, home, enrolled
):
    (tmp_path / "broken/ai_edge_litert").mkdir(parents=True)
    (tmp_path / "broken/ai_edge_litert/__init__.py").write_text("raise ImportError('no wheel')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "broken"))
    gallery = (home / "gallery.sqlite").read_bytes()
    result = camop("detect", HOPPER, "--json")
    assert (result.status, "The Haar cascade stands in" in result.err) == (0, True)
    assert result.lines[0]["faces"][0]["box"] == pytest.approx(FACES[HOPPER], abs=25)
    assert camop("detect", HOPPER, "--detector", "neural").refused("LiteRT", "no wheel")
    assert [camop(*words, HOPPER).status for words in (["identify"], ["enroll", "Grace"])] == [1, 1]
    images = [scene((HOPPER, 150, 200))] * 15 + [scene((HOPPER, 150, 200), (COLLINS, 450, 200))] * 15
    lines = camop("track", film(tmp_path / "two.mp4", images), "--follow", "Eileen", "--json").lines
    assert [line["target"] for line in (lines[14], lines[-1])] == [None, 2]
    assert (home / "gallery.sqlite").read_bytes() == gallery
    (scores,) = camop("sim", "step", "--json").lines
    assert (scores["detector"], scores["recognizer"], scores["following"] > 0.9) == (
        "cascade",
        "eigenfaces",
        True,
    )


def test_the_service_starts_without_its_networks_says_so_and_takes_them_back(bench, tmp_path):
    models = shutil.copytree(shipped("models"), tmp_path / "models")
    (models / "detector.tflite").write_bytes(b"junk")
    (models / "recognizer.tflite").unlink()
    bench.studio.play(standing(10, -10))
    box = bench.run(CAMOP_MODELS=str(models))
    state = box.reaches("following")
    assert (state["health"]["detector"], state["health"]["recognizer"]) == ("cascade", "eigenfaces")
    assert all(
        word in text
        for word in ("cascade", "Eigenfaces")
        for text in (state["faults"]["models"], "".join(box.said))
    )
    until(lambda: abs(bench.pan - 10) < 2.5)
    shutil.copytree(shipped("models"), models, dirs_exist_ok=True)
    mended = until(
        lambda: (now := box.state())["health"]["recognizer"] == now["health"]["detector"] == "neural" and now
    )
    assert (mended["target"], mended["faults"]) == (state["target"], {})
    (models / "manifest.json").write_text("{")
    assert "stay in use" in until(lambda: box.state()["faults"].get("models"))
    assert box.state()["health"]["detector"] == "neural"


@pytest.mark.parametrize("name", ["cascade", "average", "rules", "ellipse", "mlp", "combined"])
def test_each_detector_answers_on_the_command_line(camop, tmp_path, name):
    odd = [
        save(tmp_path / f"{w}x{h}.png", np.zeros((h, w, 3), np.uint8))
        for w, h in ((1, 1), (9000, 30), (64, 64))
    ]
    portrait = save(tmp_path / "portrait.png", scene((COLLINS, 300, 220), face=110))
    result = camop("detect", "--detector", name, portrait, *odd, "--json")
    assert (result.status, result.err) == (0, "")
    faces = result.lines[0]["faces"]
    assert 1 <= len(faces) <= 5
    assert all(0 <= face["score"] <= 1 and len(face["landmarks"]) == 5 for face in faces)
    x, y, w, h = faces[0]["box"]
    assert (x + w / 2, y + h / 2) == pytest.approx((300, 220), abs=40)
    assert [line["faces"] for line in result.lines[1:]] == [[]] * 3
