"""From folders to models that camop loads, through the trainer's own environment: `make test-trainer`."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import Result
from material import HER, OTHER, boxed, haunted, invented

from camop.deploy.parts import files_of

ROOT = Path(__file__).parents[2]


def train(*arguments):
    command = [ROOT / ".venv-train/bin/python", "-m", "tools.train", *map(str, arguments)]
    return Result(subprocess.run(command, capture_output=True, text=True, cwd=ROOT, timeout=900))


def contents(folder):
    return {name: path.read_bytes() for name, path in files_of(folder).items()}


@pytest.fixture(autouse=True)
def shipped():
    before = contents(ROOT / "models")
    yield before
    assert contents(ROOT / "models") == before


def test_a_room_and_a_recognizer_end_in_one_models_folder(camop, tmp_path, monkeypatch, shipped):
    out, room, photos = tmp_path / "out", haunted(tmp_path / "room", 10), boxed(tmp_path / "photos", 100)
    assert camop("detect", room / "9.png").lines[0]["faces"]
    result = train("room", "--out", out, "--empty", room, "--photos", photos, "--steps", 40)
    assert result.status == 0, result.err

    people, strangers = invented(tmp_path / "a", range(4), 2), invented(tmp_path / "b", range(4, 184), 1)
    result = train("recognizer", people, "--out", out, "--strangers", strangers, "--steps", 5)
    assert result.status == 0, result.err
    changed = {name for name, content in contents(out / "models").items() if content != shipped[name]}
    assert changed == {"detector.tflite", "recognizer.tflite", "manifest.json"}
    assert (out / "recognizer").stat().st_mode & 0o777 == 0o700

    monkeypatch.setenv("CAMOP_MODELS", str(out / "models"))
    assert [len(line["faces"]) for line in camop("detect", room / "9.png", HER, OTHER).lines] == [0, 1, 1]
    # These made-up strangers are all of one family, so the shipped threshold would let thousands through.
    lines = camop("detect", "--embed", *strangers.glob("*/*")).lines
    embeddings = np.array([line["faces"][0]["embedding"] for line in lines if line["faces"]])
    scores = (embeddings @ embeddings.T)[np.triu_indices(len(embeddings), 1)]
    old, new = (
        json.loads(it["manifest.json"])["models"]["recognizer"]["thresholds"]
        for it in (shipped, contents(out / "models"))
    )
    assert new.keys() == old.keys()
    assert (scores > new["same"]).mean() < 1e-3 < 0.05 < (scores > old["same"]).mean()


def test_a_detector_is_trained_from_boxes(camop, tmp_path, monkeypatch):
    result = train("detector", boxed(tmp_path / "photos", 10), "--out", tmp_path, "--steps", 5)
    assert "2 held out" in result.out, result.err
    monkeypatch.setenv("CAMOP_MODELS", str(tmp_path / "models"))
    assert len(camop("detect", HER).lines[0]["faces"]) == 1


def test_the_shipped_models_are_never_the_target(tmp_path):
    assert train("detector", boxed(tmp_path, 2), "--out", ROOT).refused("shipped", "--out")
