"""`camop train-categories`: a categoriser from folders of photos, each named by its class."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from camop.core.geometry import Array
from camop.errors import CamopError
from camop.media.stills import files_in, is_still
from camop.people.training.augment import jittered
from camop.people.training.mlp import Recipe, Softmax, fit
from camop.people.training.tflite_export import to_tflite
from camop.vision.classifier import Classifier
from camop.vision.engine import FaceEngine
from camop.vision.recognizer import AlignedFace

RECIPE = Recipe(hidden=(48,), epochs=8, rate=1e-3, l2=3e-3, dropout=0.3)
FEWEST, MOST_PHOTOS, MOST_CLASSES = 5, 10_000, 100  # photos in a class; in all
VIEWS, MOST_VIEWS = 1500, 6  # altered copies, in all and of each photo
HELD_OUT = 0.2


class Taught(NamedTuple):
    network: bytes
    photos: dict[str, int]
    held_out: int  # faces of people who were not trained on
    accuracy: float | None  # on those, averaged over the classes
    failed: bool  # some photo was of no use


def teach(folder: Path, photos: FaceEngine, note: Callable[[str], object]) -> Taught:
    files, recognizer = _classes(folder), photos.opened
    faces: list[tuple[int, AlignedFace]] = []
    for label, paths in enumerate(files.values()):
        for path in paths:
            try:
                faces.append((label, photos.subject(str(path))))
            except CamopError as error:
                note(str(error))
    labels, portraits = np.array([label for label, _ in faces], int), [portrait for _, portrait in faces]
    counts = dict(zip(files, np.bincount(labels, minlength=len(files)).tolist(), strict=True))
    if scarce := [name for name, count in counts.items() if count < FEWEST]:
        raise CamopError(f"{folder / scarce[0]}: too few faces. Give at least {FEWEST} of each class.")

    chance, copies = np.random.default_rng(0), min(VIEWS // len(faces), MOST_VIEWS)
    altered = [recognizer.embed(jittered(p.crop, chance)) for _ in range(copies) for p in portraits]
    looks, all_labels = np.array([p.looks for p in portraits + altered]), np.tile(labels, copies + 1)

    def trained(rows: Array | slice) -> bytes:
        layers, _ = fit(looks[rows], len(files), Softmax(all_labels[rows]), RECIPE)
        return to_tflite(layers, looks[rows], recognizer.label(classes=list(files)))

    held, accuracy = _held_out(portraits, recognizer.known, chance), None
    if held.any() and len(set(labels[~held])) == len(files):
        head = Classifier(trained(np.tile(~held, copies + 1)))
        right = np.array([head(row).argmax() for row in looks[: len(held)][held]]) == labels[held]
        accuracy = float(np.mean([right[labels[held] == label].mean() for label in set(labels[held])]))
    failed = len(faces) < sum(map(len, files.values()))
    return Taught(trained(slice(None)), counts, 0 if accuracy is None else int(held.sum()), accuracy, failed)


def _classes(folder: Path) -> dict[str, list[Path]]:
    inside = sorted(path for path in folder.iterdir() if path.is_dir() and path.name[0] != ".")
    files = {path.name: list(filter(is_still, files_in(path))) for path in inside}
    if not 2 <= len(files) <= MOST_CLASSES or sum(map(len, files.values())) > MOST_PHOTOS:
        raise CamopError(
            f"{folder}: give it 2 to {MOST_CLASSES} folders, one a class, of {MOST_PHOTOS:,} photos at most."
        )
    return files


def _held_out(portraits: list[AlignedFace], known: float, chance: np.random.Generator) -> Array:
    """Whole people, or the score would be of knowing them and not their class."""
    embeddings, held = np.array([p.embedding for p in portraits]), np.zeros(len(portraits), bool)
    for face in chance.permutation(len(held)):
        if held.mean() >= HELD_OUT:
            break
        held |= embeddings @ embeddings[face] >= known
    return held
