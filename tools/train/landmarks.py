"""The cascade's landmarks: ridge regressions, each on what the ones before it leave wrong."""

import cv2
import numpy as np

from camop.core.geometry import Array
from camop.vision.align import TEMPLATE, similarity
from camop.vision.cascade.landmarks import USUAL, appearance, moved, refined
from tools.train import corpus

STEPS, TRIES, RIDGE = 2, 24_000, 12.0


def guessed(sample: corpus.Sample, chance: np.random.Generator) -> tuple[Array, Array]:
    """The face at some other size and light, and landmarks as far off as a window's are."""
    side = int(corpus.CANVAS * chance.uniform(0.35, 1))
    grey = cv2.resize(
        corpus.relit(cv2.resize(sample.canvas, (side, side), interpolation=cv2.INTER_AREA), chance),
        sample.canvas.shape,
    )
    turn = cv2.getRotationMatrix2D(
        (corpus.CANVAS / 2,) * 2, chance.normal(0, 8), np.exp(chance.normal(0, 0.08))
    )
    placed = moved(np.array(TEMPLATE), similarity(TEMPLATE, sample.marks.tolist()))
    return grey, moved(placed, turn) + chance.normal(0, 2.2, 2)


def train() -> Array:
    chance, samples, steps = (
        np.random.default_rng(0),
        corpus.samples("train", "lfw", "genki", "utkface"),
        list[Array](),
    )
    for _ in range(STEPS):
        looks, errors = [], []
        for n in range(TRIES):
            grey, guess = guessed(sample := samples[n % len(samples)], chance)
            seen, matrix = appearance(grey, refined(grey, guess, np.array(steps)))
            looks.append(seen)
            errors.append((moved(sample.marks, matrix) - USUAL).ravel())
        x = np.array(looks)
        steps.append(
            np.linalg.solve(x.T @ x + RIDGE * np.eye(x.shape[1]), x.T @ np.array(errors)).astype(np.float32)
        )
    return np.array(steps)


def error_of(steps: Array) -> float:
    """The mean distance from the network's landmarks, over that between the eyes, on unseen people."""
    chance, errors = np.random.default_rng(1), []
    for sample in corpus.samples("validation", "lfw", "genki"):
        marks = refined(*guessed(sample, chance), steps)
        errors.append(
            np.hypot(*(marks - sample.marks).T).mean() / np.hypot(*(sample.marks[0] - sample.marks[1]))
        )
    return float(np.mean(errors))
