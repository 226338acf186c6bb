"""A head that tells one presenter from guests, and the trial that it must win to be used."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from camop.core.geometry import Array
from camop.errors import CamopError
from camop.people.matcher import Matcher
from camop.people.training.augment import covered, jittered
from camop.people.training.mlp import Recipe, Softmax, fit
from camop.people.training.tflite_export import to_tflite
from camop.vision.classifier import Classifier
from camop.vision.npz_models import learnt
from camop.vision.recognizer import AlignedFace, Recognizer

RECIPE = Recipe(hidden=(128, 32), epochs=10, batch=64, l2=1e-3)
CENTRE_PULL = 0.01
VIEWS, RUNNER_VIEWS = 500, 200  # of the presenter
# A short video shows neither another day nor a lookalike, so both are made up, this like the mean face.
OTHER_DAYS, LOOKALIKES, MADE_UP = (0.45, 0.8), (0.1, 0.38), 4000


class Errors(NamedTuple):
    missed: int
    of_presenter: int
    let_in: int
    of_guests: int

    def beats(self, other: "Errors") -> bool:
        return self != other and self.missed <= other.missed and self.let_in <= other.let_in


def guest_bank(recognizer: Recognizer) -> Array:
    """People x views x embedding. Some views are poor, or a head would take any poor face for its own."""
    bank = learnt("guests")
    if bank["recognizer"] != recognizer.hash:
        raise CamopError("The bank of guests was made for another recognizer. Run `make heads`.")
    return _unit(bank["embeddings"].astype(np.float32))


def views(
    faces: Sequence[AlignedFace], count: int, recognizer: Recognizer, seed: int = 0
) -> list[AlignedFace]:
    """So many altered copies, evenly from all the faces, less those that became too poor to use."""
    chance = np.random.default_rng(seed)
    crops = (jittered(faces[i * len(faces) // count].crop, chance) for i in range(count))
    portraits = (
        recognizer.embed(covered(crop, chance) if i % 4 == 3 else crop) for i, crop in enumerate(crops)
    )
    return list(filter(recognizer.usable, portraits))


def with_made_up(presenter: Array, guests: Array) -> tuple[Array, Array]:
    chance, mean = np.random.default_rng(0), _unit(presenter.mean(0))

    def at_similarity(embeddings: Array, span: tuple[float, float]) -> Array:
        rest = _unit(embeddings - np.outer(embeddings @ mean, mean))
        similarity = chance.uniform(*span, (MADE_UP, 1)).astype(np.float32)
        return np.asarray(similarity * mean + np.sqrt(1 - similarity**2) * rest)

    def some(embeddings: Array) -> Array:
        return chance.choice(embeddings, MADE_UP)

    other_days = at_similarity(some(presenter) + some(guests) / 2, OTHER_DAYS)
    return np.vstack([presenter, other_days]), np.vstack([guests, at_similarity(some(guests), LOOKALIKES)])


def train_head(presenter: Array, guests: Array, pull: float = CENTRE_PULL) -> bytes:
    """Three fully connected layers. Its two outputs are the logits of guest and of presenter."""
    inputs = np.vstack([guests, presenter])
    labels = np.repeat([0, 1], [len(guests), len(presenter)])
    layers, _ = fit(inputs, 2, Softmax(labels, pull), RECIPE)
    return to_tflite(layers, inputs)


def runner(
    recognizer: Recognizer, enrolled: Sequence[Array], network: bytes, presenter: Array, guests: Array
) -> tuple[Errors, Errors]:
    """The errors on these embeddings of the plain gallery, and of the gallery with the head."""

    def errors(heads: dict[str, Classifier]) -> Errors:
        matcher = Matcher(recognizer, {"": enrolled}, heads=heads)
        named = [
            sum(matcher.scores(AlignedFace(np.empty(0), face, 1))[0] >= matcher.known for face in faces)
            for faces in (presenter, guests)
        ]
        return Errors(len(presenter) - int(named[0]), len(presenter), int(named[1]), len(guests))

    return errors({}), errors({"": Classifier(network)})


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
