"""What an int8 network does on pictures that it was not trained on."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from camop.core.geometry import Array, Box
from camop.core.paths import shipped
from camop.errors import CamopError
from camop.people.thresholds import fit_tail
from camop.vision.align import SIDE
from camop.vision.appearance import AppearanceModel
from camop.vision.neural_detector import NeuralDetector
from camop.vision.person_detector import PersonDetector
from camop.vision.recognizer import NeuralRecognizer
from tools.train.neural.portraits import Portraits
from tools.train.neural.scenes import IGNORED, KIND, TARGET, Scene, boxes, scaled

HELD_SHARE, MOST_HELD = 0.2, 300
FEWEST_FACES, MOST_FORGOTTEN = 20, 0.02
FEWEST_STRANGERS, MOST_COMPARED = 150, 5000  # 150 people make over 10,000 pairs; crops
POOR_SHARE, FAR_AWAY = 0.01, 24  # this share of faces falls below `quality`, in crops so many pixels wide
KNOWN_DECADES = 2  # `known` is passed by 100 times fewer strangers than `same`


Item = TypeVar("Item")


class Subject(NamedTuple):
    """What a detector is tried on."""

    plural: str
    detector: Callable[..., NeuralDetector | PersonDetector]
    scales: tuple[float, ...]
    smallest: int  # pixels


FACES = Subject("faces", NeuralDetector, (1, 1 / 4), 12)  # small faces are the first to be forgotten
BODIES = Subject("bodies", PersonDetector, (1,), 25)  # its detector scales every photo to the same sizes


class Tally(NamedTuple):
    wanted: int
    found: int
    false: int


def split(groups: Sequence[list[Item]]) -> tuple[list[list[Item]], list[Item]]:
    """What to train on, and what is held out: each source's end, since neighbouring frames are alike."""
    ends = [len(group) - min(int(HELD_SHARE * len(group)), MOST_HELD) for group in groups]
    held = [item for group, end in zip(groups, ends, strict=True) for item in group[end:]]
    return [group[:end] for group, end in zip(groups, ends, strict=True)], held


def tally(models: Path, scenes: Sequence[Scene], subject: Subject) -> Tally:
    detector, count, found, false = subject.detector(folder=models), 0, 0, 0
    for scene in scenes:
        for scale in subject.scales:
            image, marks = scaled(scene.image, scene.marks, scale)
            said = [it.box for it in detector.detect(image)]
            wanted = [box for box in boxes(marks[marks[:, KIND] == TARGET]) if box.size >= subject.smallest]
            allowed = boxes(marks[np.isin(marks[:, KIND], (TARGET, IGNORED))])
            count += len(wanted)
            found += sum(any(box.iou(it) > 0.5 for it in said) for box in wanted)
            false += sum(all(box.iou(it) < 0.3 for box in allowed) for it in said)
    return Tally(count, found, false)


def compare(
    title: str, models: Path, scenes: Sequence[Scene], subject: Subject = FACES
) -> tuple[Tally, Tally]:
    """The shipped detector and the new one."""
    old, new = tally(shipped("models"), scenes, subject), tally(models, scenes, subject)
    if scenes:
        print(
            f"{title}, {len(scenes)} held out: of {old.wanted} {subject.plural}, found {old.found} before and"
            f" {new.found} now; false {subject.plural}, {old.false} before and {new.false} now"
        )
    return old, new


def compare_appearance(models: Path, bodies: Portraits) -> None:
    """The shipped network and the new one. The cosines show whether their scale has moved."""
    chosen = _chosen(bodies)
    people, others = bodies.people[chosen], ~np.eye(len(chosen), dtype=bool)
    same = people[:, None] == people
    own = same & others
    asked = own.any(1)  # a person's only crop has nothing to match
    print(f"People, {bodies.headcount} held out: {asked.sum():,} crops to match")
    for title, folder in (("Before", shipped("models")), ("Now", models)):
        model = AppearanceModel(folder=folder)
        embeddings = np.array([model.embed(crop, Box.of(crop)) for crop in bodies.crops[chosen]])
        cosines = embeddings @ embeddings.T
        best_own, best_other = (np.where(among, cosines, -1).max(1)[asked] for among in (own, ~same))
        print(
            f"{title}: the likest crop is the same person's for {(best_own > best_other).mean():.1%}; median"
            f" best cosine {np.median(best_own):.2f} to their own, {np.median(best_other):.2f} to another's"
        )


def require_faces(scenes: Sequence[Scene]) -> None:
    if sum((scene.marks[:, KIND] == TARGET).sum() for scene in scenes) < FEWEST_FACES:
        raise CamopError(
            "Too few faces to tell whether any are forgotten. Give 100 or more --photos of people."
        )


def require_no_worse(old: Tally, new: Tally, what: str) -> None:
    if old.found - new.found > MOST_FORGOTTEN * old.wanted:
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


def _chosen(portraits: Portraits) -> Array:
    return np.random.default_rng(0).permutation(len(portraits.people))[:MOST_COMPARED]


def _measured(title: str, models: Path, strangers: Portraits) -> dict[str, float]:
    recognizer = NeuralRecognizer(folder=models)
    chosen = _chosen(strangers)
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
