"""The manual's commands, from folders to models that camop loads: `make test-trainer`."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from conftest import Result
from material import HER, OTHER, boxed, dressed, figures, haunted, invented, save

from camop.core.geometry import Box
from camop.media.stills import files_in, read_image
from camop.media.video_writer import recording
from camop.service.deploy.parts import files_of
from camop.vision.appearance import AppearanceModel
from camop.vision.person_detector import PersonDetector

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/training.md").read_text()
COMMANDS = map(str.split, re.findall(r"train/bin/python (.+)", MANUAL))
ROOM, DETECTOR, BY_NAME, BY_TEACHER, PERSON, APPEARANCE = COMMANDS
EXPORT_TEACHER = re.search(r"```python(.+?)```", MANUAL, re.DOTALL)[1]


@pytest.fixture
def python(tmp_path):
    def run(*arguments):
        command = [ROOT / ".venv-train/bin/python", *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        return Result(subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=environment))

    return run


@pytest.fixture(autouse=True)
def shipped():
    before = contents(ROOT / "models")
    yield before
    assert contents(ROOT / "models") == before


@pytest.fixture
def others(tmp_path):
    return invented(tmp_path / "others", range(4, 184), 1)


def contents(folder):
    return {name: path.read_bytes() for name, path in files_of(folder).items()}


def thresholds(files):
    return json.loads(files["manifest.json"])["models"]["recognizer"]["thresholds"]


def film(folder, path):
    with recording(path) as write:
        for second, picture in enumerate(files_in(folder)):
            write(read_image(picture), second)


def faces(camop, *files):
    return [line["faces"] for line in camop("detect", "--json", "--embed", *files).lines]


def test_a_room_loses_its_false_face_and_keeps_true_ones(python, camop, tmp_path, monkeypatch):
    film(room := haunted(tmp_path / "room", 10), tmp_path / "empty.mp4")
    film(boxed(tmp_path / "talk", 5) / "images", tmp_path / "lecture.mp4")
    boxed(tmp_path / "album", 100)
    assert list(map(len, faces(camop, room / "9.png"))) == [1]
    result = python(*ROOM, "--steps", 40)
    assert result.status == 0, result.err
    monkeypatch.setenv("CAMOP_MODELS", str(tmp_path / "hall/models"))
    assert list(map(len, faces(camop, room / "9.png", HER, OTHER))) == [0, 1, 1]
    assert (tmp_path / "hall/room").stat().st_mode & 0o777 == 0o700


def test_both_networks_end_in_one_folder_with_measured_thresholds(
    python, camop, tmp_path, monkeypatch, shipped, others
):
    boxed(tmp_path / "crowds", 10)
    boxed(tmp_path / "portraits", 5)
    haunted(tmp_path / "landscapes", 2)
    invented(tmp_path / "people", range(4), 2)
    for command, said in ((DETECTOR, "3 held out"), (BY_NAME, "Now: same")):
        result = python(*command, "--steps", 5)
        assert said in result.out, result.err
    made = contents(tmp_path / "mine/models")
    changed = {name for name in shipped if made[name] != shipped[name]}
    assert changed == {"detector.tflite", "recognizer.tflite", "manifest.json"}

    monkeypatch.setenv("CAMOP_MODELS", str(tmp_path / "mine/models"))
    embeddings = np.array([found[0]["embedding"] for found in faces(camop, *files_in(others)) if found])
    scores = (embeddings @ embeddings.T)[np.triu_indices(len(embeddings), 1)]
    # These made-up strangers are all of one family, so the shipped threshold would let thousands through.
    assert (scores > thresholds(made)["same"]).mean() < 1e-3
    assert (scores > thresholds(shipped)["same"]).mean() > 0.05
    assert thresholds(made).keys() == thresholds(shipped).keys()


def test_dull_faces_and_a_teacher_give_a_recognizer_that_takes_whole_pixels(python, tmp_path, others):
    """The input's scale must not follow the range that the faces span."""
    for path in files_in(invented(tmp_path / "faces", range(4), 1)):
        save(read_image(path) // 2, path)
    teacher = "import torch; from tools.train.networks import *; teacher = trained(Recognizer())"
    for result in (python("-c", teacher + EXPORT_TEACHER), python(*BY_TEACHER, "--steps", 2)):
        assert result.status == 0, result.err
    (fed,) = Interpreter(str(tmp_path / "mine/models/recognizer.tflite")).get_input_details()
    assert fed["quantization"][0] == pytest.approx(1 / 127.5)


def test_a_person_detector_is_trained_from_boxes(python, tmp_path, shipped):
    figures(tmp_path / "halls", 10)
    figures(tmp_path / "stages", 5, heads=True)
    result = python(*PERSON, "--steps", 3, "--batch", 4)
    assert "3 held out: of 3 bodies, found 3 before and 3 now" in result.out, result.err
    made = contents(models := tmp_path / "mine/models")
    assert {name for name in shipped if made[name] != shipped[name]} == {"person.tflite", "manifest.json"}
    held_out = read_image(tmp_path / "stages/images/4.png")
    old, new = (PersonDetector(folder=folder).detect(held_out)[0] for folder in (None, models))
    assert old.box.iou(new.box) > 0.8 and old.head.iou(new.head) > 0.7


def test_appearance_is_trained_from_subfolders_and_numbered_crops(python, tmp_path, shipped):
    dressed(tmp_path / "walkers", range(5), 3)
    dressed(tmp_path / "market/bounding_box_train", range(11, 21), 3, "{number:04}_c1s1_{photo}.jpg")
    result = python(*APPEARANCE, "--steps", 3, "--batch", 4)
    assert "3 held out: 9 crops" in result.out and "Now: the likest" in result.out, result.err
    made = contents(models := tmp_path / "mine/models")
    assert {name for name in shipped if made[name] != shipped[name]} == {"appearance.tflite", "manifest.json"}
    model, crops = AppearanceModel(folder=models), map(read_image, files_in(tmp_path / "walkers"))
    embeddings = np.array([model.embed(crop, Box.of(crop)) for crop in crops])
    likest = (embeddings @ embeddings.T - np.eye(15)).argmax(1)
    assert (likest // 3 == np.arange(15) // 3).mean() > 0.9


def test_the_shipped_models_are_never_the_target(python, tmp_path):
    assert python("-m", "tools.train", "detector", boxed(tmp_path, 2), "--out", ROOT).refused("shipped")
