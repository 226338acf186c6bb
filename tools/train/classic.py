"""The average face, and the perceptron: Rprop on 1,000 faces and 4,000 non-faces, added in rounds."""

import numpy as np

from camop.core.geometry import Array
from camop.vision.classic.detector import IN_WINDOW
from camop.vision.classic.mlp import HIDDEN, Mlp, sigmoid
from camop.vision.classic.windows import HEIGHT, INNER, WIDTH, levels_of, standardised
from tools.train import corpus

FACES, NON_FACES, ROUNDS, EPOCHS = 1000, 4000, 8, 150
JITTERS = 4  # of each face, which also balances the classes
DECAY = 1e-2
WORST = 16  # rounds' worth of the most face-like candidates, from which one round's are drawn


def face_windows(
    split: corpus.Split, count: int, chance: np.random.Generator, loose: float = 0.5, jitters: int = 1
) -> Array:
    samples = corpus.samples(split, "lfw", "genki", "utkface")
    chosen = [
        samples[i % len(samples)] for i in chance.permutation(max(count, len(samples)))[:count]
    ] * jitters
    return standardised(
        np.array([corpus.patch(sample, IN_WINDOW, (WIDTH, HEIGHT), loose, chance) for sample in chosen])
    )


def other_windows(split: corpus.Split, pictures: int, each: int, chance: np.random.Generator) -> Array:
    """At random, from the scan of face-free pictures."""
    scenes, found = [backdrop.grey for backdrop in corpus.backdrops(split) if not backdrop.faces], []
    for scene in chance.integers(len(scenes), size=pictures):
        for level in (levels := levels_of(np.dstack([scenes[scene]] * 3))):
            rows, columns = chance.integers(level.windows.shape[:2], size=(each // len(levels), 2)).T
            found.append(standardised(level.windows[rows, columns]))
    return np.concatenate(found)


def train() -> dict[str, Array]:
    chance = np.random.default_rng(0)
    mean = face_windows("train", 4000, chance, 0.3).mean(0).reshape(HEIGHT, WIDTH)[INNER]
    average = (mean - mean.mean()) / mean.std()
    faces, share = face_windows("train", FACES, chance, jitters=JITTERS), NON_FACES // ROUNDS
    others = chance.permutation(other_windows("train", 200, 14, chance))[:share]
    mlp = _rprop(faces, others, chance)
    while len(others) < NON_FACES:
        candidates = other_windows("train", 150, 1400, chance)
        worst = np.argsort(-mlp.logits(candidates))[: WORST * share]
        others = np.concatenate([others, candidates[chance.choice(worst, share, replace=False)]])
        mlp = _rprop(faces, others, chance)
    lowest, highest = sigmoid(mlp.logits(faces)).min(), sigmoid(mlp.logits(others)).max()
    return {"average": average, "threshold": 1 / 2 + (lowest + highest) / 4, **mlp._asdict()}


def _rprop(faces: Array, others: Array, chance: np.random.Generator) -> Mlp:
    """Each weight has its own step, which grows while its slope keeps its sign and shrinks when it turns."""
    rows, labels = np.concatenate([faces, others]), np.repeat([1, 0], [len(faces), len(others)])
    mlp = Mlp(
        *(
            chance.normal(0, 0.02, shape).astype(np.float32)
            for shape in ((WIDTH * HEIGHT, HIDDEN), HIDDEN, HIDDEN, 1)
        )
    )
    steps, signs = [np.full_like(part, 0.003) for part in mlp], [np.zeros_like(part) for part in mlp]
    for _ in range(EPOCHS):
        hidden = mlp.hidden(rows)
        error = ((sigmoid(hidden @ mlp.output_weights + mlp.output_bias) - labels) / len(rows)).astype(
            np.float32
        )
        back = np.outer(error, mlp.output_weights) * (1 - hidden**2)
        slopes = (
            rows.T @ back + DECAY * mlp.weights,
            back.sum(0),
            hidden.T @ error + DECAY / 10 * mlp.output_weights,
            error.sum(),
        )
        for part, step, sign, slope in zip(mlp, steps, signs, slopes, strict=True):
            agreement = sign * np.sign(slope)
            step[:] = np.clip(step * np.select([agreement > 0, agreement < 0], [1.2, 0.5], 1), 1e-6, 0.1)
            sign[:] = np.sign(slope) * (agreement >= 0)
            part -= step * sign
    return mlp
