"""The small networks: their maths, their files, and the commands that train and use them."""

import numpy as np
import pytest
from pictures import CAMERAMAN, COLLINS, HOPPER, film, save, scene

from camop.people.gallery import Gallery, StoredHead
from camop.people.matcher import HEAD_REACH, Matcher
from camop.people.training.mlp import Dense, Recipe, Softmax, activations, fit
from camop.people.training.presenter import Errors
from camop.people.training.tflite_export import to_tflite
from camop.vision.attributes import Description, Steadier
from camop.vision.classifier import Classifier
from camop.vision.engine import FaceEngine
from camop.vision.recognizer import AlignedFace


def test_the_gradients_are_those_of_the_loss():
    chance = np.random.default_rng(1)
    inputs, labels, rows = chance.normal(size=(12, 5)), np.arange(12) % 3, np.arange(12)
    network = Dense([5, 6, 4, 3], chance)
    _, gradients = network.gradients(inputs, Softmax(labels, pull=0.5), rows)
    for values, gradient in zip(network.parameters, gradients, strict=True):
        for cell in np.ndindex(values.shape):
            losses = []
            for step in (1e-4, -2e-4):
                values[cell] += step
                losses.append(network.gradients(inputs, Softmax(labels, pull=0.5), rows)[0])
            values[cell] += 1e-4
            assert (losses[0] - losses[1]) / 2e-4 == pytest.approx(gradient[cell], abs=5e-3)


def test_the_loss_falls_and_int8_answers_as_float_does():
    inputs = np.random.default_rng(0).standard_normal((1500, 8), np.float32) + 3
    labels = ((inputs[:, 0] > 3) ^ (inputs[:, 1] > 3)).astype(int)
    layers, losses = fit(inputs, 2, Softmax(labels, 0.01), Recipe((32, 16), epochs=20, rate=1e-2))
    head, exact = Classifier(to_tflite(layers, inputs)), activations(layers, inputs)[-1]
    rough = np.array([head(row) for row in inputs])
    assert losses[-1] < losses[0] / 3
    assert np.abs(rough - exact).mean() < 0.05 * exact.std()
    assert (rough.argmax(1) == labels).mean() > 0.95


def test_a_head_must_be_better_in_one_way_and_worse_in_none():
    gallery = Errors(2, 100, 1, 100)
    heads = [Errors(missed, 100, let_in, 100) for missed, let_in in ((2, 1), (0, 2), (1, 1), (2, 0))]
    assert [head.beats(gallery) for head in heads] == [False, False, True, True]


def test_a_presenter_is_trained_from_a_clip_and_the_head_sways_only_close_calls(camop, tmp_path):
    clip = film(
        tmp_path / "clip.mp4",
        [scene((COLLINS, 160, 100), size=(320, 256), face=50 + i) for i in range(12)],
        5,
    )
    (line,) = camop("train-presenter", "Eileen", clip, "--guest", HOPPER, "--out", "h.tflite", "--json").lines
    gallery, photos = Gallery(), FaceEngine()
    assert line["adopted"] == bool(gallery.heads()) == Errors(**line["head"]).beats(Errors(**line["gallery"]))
    head = Classifier(network := (tmp_path / "h.tflite").read_bytes())
    her, *others = (photos.subject(photo).embedding for photo in (COLLINS, HOPPER, CAMERAMAN))
    assert [head(face).argmax() for face in (her, *others)] == [1, 0, 0]

    gallery.set_head(StoredHead("Eileen", photos.recognizer.hash, network))
    matcher = Matcher.load(gallery, photos.recognizer)
    blends = [blend / np.linalg.norm(blend) for blend in np.linspace(others[1], her, 60)]
    plain = matcher.scores_of(np.array(blends))[:, 0]
    swayed = np.array([matcher.score(AlignedFace(None, blend, 1), "Eileen") for blend in blends]) - plain
    assert 0.01 < np.abs(swayed).max() <= HEAD_REACH + 1e-6
    assert np.abs(swayed[np.abs(plain - matcher.known) > HEAD_REACH]).max() < 1e-5

    assert network[-200:] in gallery.path.read_bytes()
    camop("forget", "Eileen")
    assert network[-200:] not in gallery.path.read_bytes()


def test_too_little_material_trains_and_enrols_nothing(camop):
    assert camop("train-presenter", "Eileen", COLLINS).refused("Too few")
    assert Gallery().people() == {}


def test_faces_are_described_only_on_request(camop):
    her, older = (line["faces"][0] for line in camop("detect", "--describe", COLLINS, HOPPER, "--json").lines)
    assert (her["gender"], her["smile"] > 0.5, older["smile"] < 0.5) == ("female", True, True)
    assert 25 < her["age"] < 55 < older["age"]
    assert "age" not in camop("detect", "--embed", COLLINS, "--json").lines[0]["faces"][0]


def test_opening_the_recognizer_changes_no_embedding():
    photos = FaceEngine()
    face = photos.subject(COLLINS)
    assert np.array_equal(photos.opened.embed(face.crop).embedding, face.embedding)


def test_a_description_is_steady_along_a_track(camop, tmp_path):
    steadier = Steadier(Description(30, 1, 0), 0)
    for look in range(1, 20):
        steadier.add(Description(30 + 10 * (look % 2), look != 19, look > 14), look / 4)
    assert steadier.description == pytest.approx((35, 0.95, 1), abs=0.05)
    clip = film(tmp_path / "clip.mp4", [scene((COLLINS, 300 + i, 200)) for i in range(20)])
    assert {
        line["faces"][0]["gender"] for line in camop("track", clip, "--describe", "--json").lines[5:]
    } == {"female"}


def test_a_categoriser_is_trained_from_folders(camop, tmp_path):
    def picture(portrait, size, grey):
        image = scene((portrait, 100, 100), size=(200, 200), face=size)
        return np.dstack([image[..., 1]] * 3) if grey else image

    for size in range(60, 75, 5):
        for portrait in (COLLINS, HOPPER):
            for grey, name in enumerate(("in colour", "šedé")):
                save(tmp_path / "looks" / name / f"{portrait.stem}{size}.JPG", picture(portrait, size, grey))
    (line,) = camop("train-categories", "looks", "tone.tflite", "--json").lines
    assert (line["classes"], line["held_out"]) == ({"in colour": 6, "šedé": 6}, 6)
    asked = [save(tmp_path / f"{grey}.png", picture(COLLINS, 90, grey)) for grey in (0, 1)]
    lines = camop("detect", "--categoriser", "tone.tflite", *asked, "--json").lines
    assert [line["faces"][0]["categories"]["tone"]["label"] for line in lines] == ["in colour", "šedé"]
    assert camop("detect", "--categoriser", HOPPER, COLLINS).refused("not a network")
    assert camop("train-categories", "looks/šedé", "no.tflite").refused("folders")
    assert not (tmp_path / "no.tflite").exists()
