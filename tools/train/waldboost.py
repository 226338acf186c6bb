"""WaldBoost (Sochman and Matas, 2005): boosting, with Wald's sequential test after each weak classifier."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf, log
from typing import NamedTuple

import numpy as np

from camop.core.geometry import Array
from camop.vision.cascade.detector import IN_WINDOW
from camop.vision.cascade.scan import BINS, WINDOW, Stages
from tools.train import corpus, haar
from tools.train.mining import mine

MISS, FALSE_ALARM = 0.25, 1e-8  # the error rates asked for, of one window; a face is seen by many
MOST_STAGES = 500  # more gained nothing, since four faces in five are accepted by then
MOST_WINDOWS = 2e9  # in one round of mining
FACES, CHECKS, NON_FACES, SEARCHED = 150_000, 40_000, 30_000, 4000
SHRINKAGE, HASTY = (
    0.6,
    40,
)  # votes are damped, which generalises better, except in the stages that set the speed
STALE = 70  # stages after which half the non-faces are replaced, since they have been learnt by heart
HEAVIEST = 60  # times the mean weight, so that a mislabelled face cannot rule


@dataclass
class Pool:
    """Windows of one class, and the running sums of those that are undecided."""

    rows: Array
    among: Array
    sums: Array

    @classmethod
    def of(cls, patches: Array, sums: Array | None = None) -> "Pool":
        return cls(
            haar.integrals(patches), np.arange(len(patches)), np.zeros(len(patches)) if sums is None else sums
        )

    def weights(self, label: int) -> Array:
        weights = np.exp(-label * self.sums - (-label * self.sums).max())
        weights = np.minimum(weights, HEAVIEST * weights.mean())
        return np.asarray(weights / weights.sum())

    def keep(self, wanted: Array) -> None:
        self.among, self.sums = self.among[wanted], self.sums[wanted]


class Progress(NamedTuple):
    stages: Stages
    missed: float  # of faces that it does not train on
    accepted: float
    undecided: float  # of non-faces
    error: float  # on the undecided training windows, at the best single threshold


def wald(faces: Array, others: Array, undecided: float) -> tuple[float, float]:
    """The sums below and above which the likelihood ratio passes Wald's bounds, A and B.

    The windows that are left are a new test each time, so the miss rate is spread over the factors of e by
    which non-faces are to be thinned. Acceptance counts one non-face more than was seen: none is no proof.
    """
    faces, others = np.sort(faces), np.sort(others)
    bound_a, bound_b = (1 - FALSE_ALARM) / MISS * -log(FALSE_ALARM), FALSE_ALARM / (1 - MISS)
    share, below = np.arange(len(faces)) / len(faces), np.searchsorted(others, faces) / len(others)
    gain = below - bound_a * (share + 0.5 / len(faces))
    sure = undecided * (1 - below + 1 / len(others)) <= bound_b * (1 - share)
    return faces[gain.argmax()] - 1e-4 if gain.max() > 0 else faces[0] - 1, faces[
        sure.argmax()
    ] if sure.any() else inf


def train(seed: int = 0) -> Iterator[Progress]:
    chance, backdrops = np.random.default_rng(seed), corpus.backdrops("train")
    faces, checks = (
        Pool.of(_jittered(*wanted, chance)) for wanted in (("train", FACES), ("validation", CHECKS))
    )
    others, undecided = Pool.of(np.empty((0, WINDOW, WINDOW))), 1.0
    stages = Stages(np.empty((0, 2, 4), np.int8), *(np.empty((0, n), np.float32) for n in (3, BINS, 2)))
    missed = accepted = 0.0
    refill_at = 1.0
    for stage in range(MOST_STAGES):
        if stage % STALE == 0:
            others.keep(chance.random(len(others.among)) < 0.5)
        if len(others.among) < refill_at:
            patches, sums, undecided = mine(
                backdrops, stages, NON_FACES - len(others.among), MOST_WINDOWS, stage
            )
            rows = np.concatenate([others.rows[others.among], haar.integrals(patches)])
            others = Pool(rows, np.arange(len(rows)), np.concatenate([others.sums, sums]))
            refill_at = 0.7 * len(rows)
            if len(rows) < SEARCHED:  # the backdrops have nothing more to teach
                return
        weak = _weak_classifier(faces, others, SHRINKAGE if stage > HASTY else 1, chance)
        for pool in (faces, checks, others):
            pool.sums += weak[2][_bins(haar.values(weak[0], pool.rows, pool.among), weak[1])]
        error = _least_error(faces.sums, others.sums)
        reject, accept = wald(checks.sums, others.sums, undecided)
        missed, accepted = (
            missed + (checks.sums < reject).sum() / CHECKS,
            accepted + (checks.sums > accept).sum() / CHECKS,
        )
        undecided *= (others.sums >= reject).mean()
        for pool in (faces, checks, others):
            pool.keep((pool.sums >= reject) & (pool.sums <= accept))
        row = weak[0], (*weak[1][0] / haar.areas(weak[0]), weak[1][1]), weak[2], (reject, min(accept, 1e9))
        stages = Stages(
            *(np.concatenate([old, [new]]).astype(old.dtype) for old, new in zip(stages, row, strict=True))
        )
        yield Progress(stages, missed, accepted, undecided, error)


def _least_error(faces: Array, others: Array) -> float:
    tried = np.quantile(faces, np.linspace(0, 0.5, 101))
    return float(
        (np.linspace(0, 0.5, 101) + 1 - np.searchsorted(np.sort(others), tried) / len(others)).min() / 2
    )


def _jittered(split: corpus.Split, count: int, chance: np.random.Generator) -> Array:
    samples = corpus.samples(split)
    return np.array(
        [
            corpus.patch(samples[n % len(samples)], IN_WINDOW, (WINDOW, WINDOW), 1, chance)
            for n in range(count)
        ]
    )


def _weak_classifier(
    faces: Pool, others: Pool, shrinkage: float, chance: np.random.Generator
) -> tuple[Array, tuple[float, float], Array]:
    """The feature is chosen on a sample drawn by weight, and its votes are half log ratios over all."""
    weighted = [(faces, faces.weights(1)), (others, others.weights(-1))]
    drawn = np.concatenate(
        [pool.rows[chance.choice(pool.among, SEARCHED, p=weights)] for pool, weights in weighted]
    )
    feature = haar.best_feature(drawn, SEARCHED, chance)
    seen = haar.values(feature, drawn, np.arange(len(drawn)))
    gain = BINS / 2 / haar.SPREAD / float(seen.std())
    binning = gain, BINS / 2 - gain * float(seen.mean())
    face, other = (
        np.convolve(
            np.bincount(_bins(haar.values(feature, pool.rows, pool.among), binning), weights, BINS),
            [0.1, 0.8, 0.1],
            "same",
        )
        for pool, weights in weighted
    )
    return feature, binning, shrinkage * np.log((face + 1e-3) / (other + 1e-3)) / 2


def _bins(values: Array, binning: tuple[float, float]) -> Array:
    return np.clip(values * binning[0] + binning[1], 0, BINS - 1).astype(int)
