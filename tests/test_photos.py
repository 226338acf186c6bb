"""detect, verify and identify, as users call them."""

import json
import shutil

import cv2
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from pictures import CAMERAMAN, COLLINS, FACES, HOPPER, save, scene, variant
from PIL import Image

from camop.core.geometry import Box
from camop.core.paths import shipped
from camop.media.stills import read_image
from camop.vision.neural_detector import NeuralDetector


@pytest.mark.parametrize("name", ["detector", "recognizer"])
def test_the_models_are_int8_throughout(name):
    interpreter = Interpreter(str(shipped("models") / f"{name}.tflite"))
    assert {tensor["dtype"] for tensor in interpreter.get_tensor_details()} == {np.int8, np.int32}


def test_detect_gives_the_documented_line(camop):
    (line,) = camop("detect", COLLINS, "--embed", "--json").lines
    (face,) = line["faces"]
    assert line["file"] == str(COLLINS)
    assert Box(*face["box"]).iou(FACES[COLLINS]) > 0.8
    assert 0.5 < face["score"] <= 1
    assert all(Box(*face["box"]).holds(point) for point in face["landmarks"])
    assert abs(face["roll"]) < 10
    assert np.linalg.norm(face["embedding"]) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("size", "face"),
    [
        ((640, 480), 11),
        ((64, 48), 20),
        ((333, 217), 60),
        ((900, 900), 600),
        ((6000, 4000), 70),
        ((4000, 3000), 1900),
    ],
)
def test_a_face_is_found_once_at_any_size(size, face):
    middle = size[0] * 0.5, size[1] * 0.45
    (found,) = NeuralDetector().detect(scene((COLLINS, *middle), size=size, face=face))
    assert found.box.iou(Box.around(middle, face, 1.26 * face)) > 0.55


def test_photos_as_people_save_them_give_the_same_face(camop, tmp_path):
    upright = read_image(HOPPER)
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.fromarray(upright).convert("CMYK").save(tmp_path / "print.jpg")
    files = [
        save(tmp_path / "on its side.JPG", np.rot90(upright), exif=turned),
        save(tmp_path / "Žofie 李.heic", upright),
        save(tmp_path / "deep.png", cv2.cvtColor(upright, cv2.COLOR_RGB2GRAY).astype(np.uint16) * 257),
        save(tmp_path / "palette.gif", upright),
        tmp_path / "print.jpg",
    ]
    lines = camop("detect", "--json", *files).lines
    assert [line["file"] for line in lines] == list(map(str, files))
    assert all(Box(*line["faces"][0]["box"]).iou(FACES[HOPPER]) > 0.85 for line in lines)


def test_a_bad_file_is_reported_and_the_rest_go_on(camop, tmp_path):
    (tmp_path / "notes.jpg").write_text("not a picture")
    (tmp_path / "cut.jpg").write_bytes(HOPPER.read_bytes()[:5000])
    for name, cause in (
        ("notes.jpg", "not a picture"),
        ("cut.jpg", "truncated"),
        ("gone.jpg", "No such file"),
    ):
        result = camop("detect", name, COLLINS, "--json")
        assert result.refused(name, cause)
        assert [line["file"] for line in result.lines] == [str(COLLINS)]


def test_an_absurd_size_is_refused_unread(camop, tmp_path):
    (tmp_path / "vast.pgm").write_bytes(b"P5 50000 50000 255\n")
    assert camop("detect", "vast.pgm").refused("250 megapixels")
    (tmp_path / "vast.y4m").write_bytes(b"YUV4MPEG2 W16000 H16000 F25:1 C420\n")
    assert camop("track", "vast.y4m").refused("100 megapixels")


def test_min_score_zero_adds_weak_candidates(camop, tmp_path):
    fading = cv2.GaussianBlur(scene((CAMERAMAN, 100, 100), size=(200, 200), face=24), (0, 0), 3.4)
    photo = save(tmp_path / "faint.png", np.hstack([scene((COLLINS, 100, 90), size=(200, 200)), fading]))
    usual, every = (
        camop("detect", photo, "--json", *more).lines[0]["faces"] for more in ((), ("--min-score", 0))
    )
    assert len(every) > len(usual)
    assert every[: len(usual)] == usual


def test_drawing_never_overwrites_a_photo(camop, tmp_path):
    photo = shutil.copy(COLLINS, tmp_path / "a.jpg")
    assert camop("detect", photo, "--draw", tmp_path).status == 0
    assert photo.read_bytes() == COLLINS.read_bytes()
    assert read_image(tmp_path / "a-2.jpg").shape == (512, 512, 3)


@pytest.mark.parametrize(("file", "damage"), [("recognizer.tflite", b"junk"), ("manifest.json", b"{")])
def test_a_corrupt_model_is_named(camop, tmp_path, monkeypatch, home, file, damage):
    shutil.copytree(shipped("models"), tmp_path / "models")
    (tmp_path / "models" / file).write_bytes(damage)
    monkeypatch.setenv("CAMOP_MODELS", str(tmp_path / "models"))
    result = camop("enroll", "Eileen", COLLINS)
    assert result.status == 1
    assert all(word in result.err.splitlines()[-1] for word in (file, "corrupt", "Reinstall"))
    assert not list(home.iterdir())


def test_verify_tells_same_from_different(camop, tmp_path):
    other = save(tmp_path / "other.png", variant(COLLINS))
    assert camop("verify", COLLINS, other, "--json").lines[0]["same"] is True
    assert camop("verify", COLLINS, HOPPER, "--json").lines[0]["same"] is False
    camop("enroll", "Eileen", COLLINS)
    assert camop("verify", "--name", "eileen", other, "--json").lines[0]["same"] is True
    assert camop("verify", "--name", "Eileen", HOPPER, "--json").lines[0]["same"] is False
    assert camop("verify", "--name", "Grace", HOPPER).refused("Grace")
    assert camop("verify", COLLINS).status == 2


def test_junk_never_matches_junk(camop, tmp_path):
    blank = save(tmp_path / "blank.png", scene())
    assert camop("verify", blank, COLLINS).refused("no face")
    assert json.loads(camop("verify", "--cropped", blank, blank, "--json").out)["same"] is False


def test_identify_names_the_enrolled_and_nobody_else(camop, tmp_path):
    camop("enroll", "Eileen", save(tmp_path / "other.png", variant(COLLINS)))
    pair = save(tmp_path / "pair.png", scene((HOPPER, 150, 200), (COLLINS, 450, 200)))
    faces = sorted(camop("identify", pair, "--json").lines[0]["faces"], key=lambda face: face["box"])
    assert [face["name"] for face in faces] == [None, "Eileen"]


def test_tight_crops_work_with_cropped(camop, tmp_path):
    x, y, w, h = FACES[HOPPER]
    tight = save(tmp_path / "tight.png", read_image(HOPPER)[y + 30 : y + h - 10, x + 15 : x + w - 15])
    camop("enroll", "Grace", tight, "--cropped")
    assert camop("identify", HOPPER, "--json").lines[0]["faces"][0]["name"] == "Grace"
