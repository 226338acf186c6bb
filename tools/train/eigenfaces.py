"""Eigenfaces of gradient histograms, weighted to ignore how one person's pictures differ."""

from collections import defaultdict

import cv2
import numpy as np

from camop.core.geometry import Array
from camop.vision.align import align
from camop.vision.cascade.landmarks import refined
from camop.vision.eigenfaces import gradients
from tools.train import corpus, landmarks

COMPONENTS, KEPT = 500, 200
FALSE_ACCEPTS = 2e-5  # of one pair of photos
SAME_ROOM = 0.21  # by which strangers are more alike under one camera and light, as the signers are
KEEPING = 0.1  # by which less will do to keep a name than to be given one


def described(split: corpus.Split, steps: Array, tries: int, *sources: str) -> tuple[Array, list[str]]:
    """Aligned by the cascade's landmarks, as they will be in use."""
    chance, samples = np.random.default_rng(0), corpus.samples(split, *sources) * tries
    guesses = (landmarks.guessed(sample, chance) for sample in samples)
    crops = (
        align(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), refined(grey, guess, steps).tolist())
        for grey, guess in guesses
    )
    return np.array(list(map(gradients, crops))), [sample.person for sample in samples]


def fitted(rows: Array, people: list[str]) -> dict[str, Array]:
    rows = rows - (mean := rows.mean(0))
    eigenfaces = np.linalg.eigh(rows.T @ rows)[1][:, -COMPONENTS:]
    codes, groups = rows @ eigenfaces, defaultdict(list)
    for person, code in zip(people, codes, strict=True):
        groups[person].append(code)
    within = np.concatenate([group - np.mean(group, axis=0) for group in groups.values()])
    spread, ways = np.linalg.eigh(within.T @ within / len(within))
    whitening = ways / np.sqrt(spread + 0.1 * spread.mean())
    total, best = np.linalg.eigh(np.cov((codes @ whitening).T))
    return {"mean": mean, "faces": eigenfaces @ whitening @ (best / total**0.25)[:, -KEPT:]}


def pairs(model: dict[str, Array], rows: Array, people: list[str]) -> tuple[Array, Array]:
    """The likenesses of all pairs of one person, and of two."""
    codes, names = (rows - model["mean"]) @ model["faces"], np.array(people)
    codes /= np.linalg.norm(codes, axis=1, keepdims=True)
    upper = np.triu_indices(len(rows), 1)
    scores, same = (codes @ codes.T)[upper], (names[:, None] == names)[upper]
    return scores[same], scores[~same]


def train(steps: Array) -> dict[str, Array]:
    model = fitted(*described("train", steps, 3, "lfw", "genki", "utkface"))
    strangers = pairs(model, *described("validation", steps, 2, "lfw"))[1]
    known = np.quantile(strangers, 1 - FALSE_ACCEPTS) + SAME_ROOM
    model["thresholds"] = thresholds = np.array([known - KEEPING, known])
    same, different = pairs(model, *described("test", steps, 1, "lfw"))
    for threshold in thresholds:
        accepts = (same >= threshold).mean(), (different >= threshold).mean()
        print("eigenfaces at {:.2f}: true accepts {:.1%}, false {:.1e}".format(threshold, *accepts))
    return model
