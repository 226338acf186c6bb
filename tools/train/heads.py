"""Train what rests on the recognizer, the describer, the bank of guests and the nuisance: `make heads`."""

from collections.abc import Sequence

import cv2
import numpy as np

from camop.core.geometry import Array, Image
from camop.core.paths import in_use
from camop.people.training.augment import covered, jittered, streaked
from camop.people.training.mlp import Recipe, Slope, fit
from camop.people.training.tflite_export import to_tflite
from camop.vision.attributes import MIDDLE_AGE, YEARS
from camop.vision.features import OpenRecognizer
from tools.train import faces
from tools.train.faces import Labelled
from tools.train.publish import publish, publish_arrays

RECIPE = Recipe(hidden=(96,), epochs=10, batch=128, rate=1e-3, l2=3e-3, dropout=0.3)
VIEWS = 6  # of each face
NUISANCE_DIRECTIONS = 4  # directions
SMOOTHING = 0.02  # keeps the logits in a range that int8 resolves well


def surrounded(crop: Image, other: Image) -> Image:
    """UTKFace's photos end at the brow and the ears. Another head fills the rest, as the real one would."""
    outside = cv2.dilate((crop.max(2) == 0).astype(np.float32), np.ones((7, 7)))
    outside[28:, 20:92] = 0
    share = cv2.blur(outside, (5, 5))[..., None]
    return np.asarray(crop * (1 - share) + other * share, np.uint8)


def examples(people: Sequence[Labelled], recognizer: OpenRecognizer) -> tuple[Array, Array]:
    """Looks, and beside them age, gender and smile, with NaN for what is not labelled."""
    chance = np.random.default_rng(0)
    heads = [face.portrait.crop for face in people if np.isnan(face.age)]
    looks = []
    for face in people:
        for view in range(VIEWS):
            crop = face.portrait.crop
            if view % 2 and not np.isnan(face.age):
                crop = surrounded(crop, heads[chance.integers(len(heads))])
            looks.append(recognizer.embed(jittered(crop, chance, view / (VIEWS - 1))).looks)
    labels = [((face.age - MIDDLE_AGE) / YEARS, face.female, face.smile) for face in people]
    return np.array(looks), np.repeat(np.array(labels, np.float32), VIEWS, axis=0)


def describer(looks: Array, labels: Array, recognizer: OpenRecognizer, recipe: Recipe = RECIPE) -> bytes:
    def loss(outputs: Array, _: Array, rows: Array) -> Slope:
        """Absolute error in age, rounded off near zero, and cross-entropy for the other two."""
        truth, chances = labels[rows], 1 / (1 + np.exp(-outputs[:, 1:]))
        off, wanted = outputs[:, :1] - truth[:, :1], truth[:, 1:].clip(SMOOTHING, 1 - SMOOTHING)
        losses = np.hstack([np.abs(off), np.logaddexp(0, outputs[:, 1:]) - wanted * outputs[:, 1:]])
        slopes = np.nan_to_num(np.hstack([np.tanh(4 * off), chances - wanted]))
        return Slope(float(np.nansum(losses)) / len(rows), slopes / len(rows))

    layers, history = fit(looks, 3, loss, recipe)
    print("loss by epoch:", *(f"{value:.3f}" for value in history))
    return to_tflite(layers, looks, recognizer.label())


def bank(people: Sequence[Labelled], recognizer: OpenRecognizer) -> Array:
    """Two embeddings of each adult, one of a poor view, in 31 steps: only their directions count."""
    chance = np.random.default_rng(0)
    adults = {(face.file.parent, face.person): face.portrait for face in people if not face.age < 13}
    pairs = []
    for number, portrait in enumerate(filter(recognizer.usable, adults.values())):
        crop = jittered(portrait.crop, chance)
        pairs.append(
            (portrait.embedding, recognizer.embed(covered(crop, chance) if number % 2 else crop).embedding)
        )
    embeddings = chance.permutation(np.array(pairs))
    return np.asarray(np.rint(embeddings * 15 / np.abs(embeddings).max(2, keepdims=True)), np.int8)


def nuisance(people: Sequence[Labelled], recognizer: OpenRecognizer) -> Array:
    """The directions in which infants, and blurred or tiny faces, lean whoever they are."""
    chance = np.random.default_rng(0)
    embeddings = [face.portrait.embedding for face in people if face.age <= 3]
    for face in [face for face in people if np.isnan(face.age)][:200]:
        crop = face.portrait.crop
        tiny = (cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA) for side in (14, 20))
        spoilt = [
            *(cv2.resize(it, crop.shape[:2]) for it in tiny),
            *(streaked(crop, n, chance) for n in (11, 15)),
        ]
        embeddings += [recognizer.embed(it).embedding for it in spoilt]
    return np.asarray(np.linalg.svd(embeddings, full_matrices=False)[2][:NUISANCE_DIRECTIONS])


def main() -> None:
    recognizer, models = OpenRecognizer(), in_use("models")
    people = [face for face in (*faces.utkface(), *faces.genki()) if face.fold]
    publish("describer", describer(*examples(people, recognizer), recognizer), models)
    mark = {"recognizer": np.array(recognizer.hash)}
    publish_arrays("guests", {"embeddings": bank(people, recognizer)} | mark, models)
    publish_arrays("murk", {"directions": nuisance(people, recognizer)} | mark, models)


if __name__ == "__main__":
    main()
