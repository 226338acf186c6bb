"""What an int8 network does on pictures that it was not trained on."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from camop.core.paths import shipped
from camop.errors import CamopError
from camop.people.thresholds import fit_tail
from camop.vision.align import SIDE
from camop.vision.neural_detector import NeuralDetector
from camop.vision.recognizer import NeuralRecognizer
from tools.train.neural.portraits import Portraits
from tools.train.neural.scenes import FACE, IGNORED, KIND, Scene, boxes, scaled

HELD_SHARE, MOST_HELD = 0.2, 300
SCALES = 1, 1 / 4  # small faces are the first to be forgotten
LEAST_FACE = 12  # pixels
FEWEST_FACES, MOST_FORGOTTEN = 20, 0.02
FEWEST_STRANGERS, MOST_STRANGER_FACES = 150, 5000  # 150 people make over 10,000 pairs
POOR_SHARE, FAR_AWAY = 0.01, 24  # this share of faces falls below `quality`, in crops so many pixels wide
KNOWN_DECADES = 2  # `known` is passed by 100 times fewer strangers than `same`


class Tally(NamedTuple):
    faces: int
    found: int
    false: int


def split(groups: Sequence[list[Scene]]) -> tuple[list[list[Scene]], list[Scene]]:
    """The scenes to train on, and those held out: each source's end, since neighbouring frames are alike."""
    ends = [len(group) - min(int(HELD_SHARE * len(group)), MOST_HELD) for group in groups]
    held = [scene for group, end in zip(groups, ends, strict=True) for scene in group[end:]]
    return [group[:end] for group, end in zip(groups, ends, strict=True)], held


def tally(models: Path, scenes: Sequence[Scene]) -> Tally:
    detector, faces, found, false = NeuralDetector(folder=models), 0, 0, 0
    for scene in scenes:
        for scale in SCALES:
            image, marks = scaled(scene.image, scene.marks, scale)
            said = [face.box for face in detector.detect(image)]
            wanted = [box for box in boxes(marks[marks[:, KIND] == FACE]) if box.size >= LEAST_FACE]
            allowed = boxes(marks[np.isin(marks[:, KIND], (FACE, IGNORED))])
            faces += len(wanted)
            found += sum(any(box.iou(it) > 0.5 for it in said) for box in wanted)
            false += sum(all(box.iou(it) < 0.3 for box in allowed) for it in said)
    return Tally(faces, found, false)


def compare(title: str, models: Path, scenes: Sequence[Scene]) -> tuple[Tally, Tally]:
    """The shipped detector and the new one."""
    old, new = tally(shipped("models"), scenes), tally(models, scenes)
    if scenes:
        print(
            f"{title}, {len(scenes)} held out: of {old.faces} faces, found {old.found} before and {new.found}"
            f" now; false faces, {old.false} before and {new.false} now"
        )
    return old, new


def require_faces(scenes: Sequence[Scene]) -> None:
    if sum((scene.marks[:, KIND] == FACE).sum() for scene in scenes) < FEWEST_FACES:
        raise CamopError(
            "Too few faces to tell whether any are forgotten. Give 100 or more --photos of people."
        )


def require_no_worse(old: Tally, new: Tally, what: str) -> None:
    if old.found - new.found > MOST_FORGOTTEN * old.faces:
        raise CamopError(
            f"The new detector misses {what}, so it is not adopted. Give more --photos, or fewer --steps."
        )


def require_strangers(strangers: Portraits) -> None:
    if strangers.headcount < FEWEST_STRANGERS:
        raise CamopError(
            f"{strangers.headcount} strangers are too few to set thresholds. Give {FEWEST_STRANGERS} or more."
        )


def thresholds(models: Path, strangers: Portraits) -> dict[str, float]:
    """For the recognizer in `models`. The shipped one's are printed too, for comparison."""
    _measured("Before", shipped("models"), strangers)
    measured = _measured("Now", models, strangers)
    if measured["known"] >= 1:
        raise CamopError(
            "The new recognizer takes strangers for each other, so it is not adopted. Train longer."
        )
    return measured


def _measured(title: str, models: Path, strangers: Portraits) -> dict[str, float]:
    recognizer = NeuralRecognizer(folder=models)
    chosen = np.random.default_rng(0).permutation(len(strangers.people))[:MOST_STRANGER_FACES]
    portraits = [recognizer.embed(strangers.crops[number]) for number in chosen]
    embeddings, people = np.array([it.embedding for it in portraits]), strangers.people[chosen]
    pairs = np.triu_indices(len(chosen), 1)
    scores, own = (embeddings @ embeddings.T)[pairs], (people[:, None] == people)[pairs]
    same, decade = fit_tail(scores[~own])
    distant = (cv2.resize(it.crop, (FAR_AWAY,) * 2, interpolation=cv2.INTER_AREA) for it in portraits)
    lengths = [recognizer.embed(cv2.resize(crop, (SIDE, SIDE))).quality for crop in distant]
    quality = float(np.quantile(lengths, POOR_SHARE))
    found = {"same": same, "known": same + KNOWN_DECADES * decade, "decade": decade, "quality": quality}
    figures = ", ".join(f"{name} {value:.3f}" for name, value in found.items())
    if own.any():
        figures += f"; {(scores[own] >= same).mean():.1%} of {own.sum():,} pairs of one person are accepted"
    print(f"{title}: {figures}")
    return {name: round(value, 3) for name, value in found.items()}
