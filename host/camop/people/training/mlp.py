"""Fully connected layers with batch norm and ReLU, trained by Adam."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import cos, pi
from typing import NamedTuple

import numpy as np

from camop.core.geometry import Array
from camop.vision.classifier import softmax

Layer = tuple[Array, Array]  # weights (inputs x outputs) and bias
EPSILON = 1e-5


class Slope(NamedTuple):
    """A batch's loss, and its gradients by the outputs and by the last hidden layer."""

    loss: float
    outputs: Array
    features: Array | float = 0.0


Loss = Callable[[Array, Array, Array], Slope]  # from a batch's outputs, last hidden layer and row numbers


class Recipe(NamedTuple):
    hidden: Sequence[int]
    epochs: int = 10
    batch: int = 64
    rate: float = 2e-3
    l2: float = 1e-3
    dropout: float = 0.0  # of the inputs


class Softmax:
    """Cross-entropy in which every class weighs the same, plus `pull` times the center loss."""

    def __init__(self, labels: Array, pull: float = 0.0) -> None:
        counts = np.bincount(labels)
        self._labels, self._pull = labels, pull
        self._weights = (len(labels) / len(counts) / counts).astype(np.float32)
        self._centres: Array | None = None

    def __call__(self, outputs: Array, features: Array, rows: Array) -> Slope:
        labels = self._labels[rows]
        truth = np.eye(len(self._weights), dtype=np.float32)[labels]
        weights, chances = self._weights[labels, None] / len(rows), softmax(outputs)
        if self._centres is None:
            self._centres = np.zeros((truth.shape[1], features.shape[1]), np.float32)
        offsets = features - self._centres[labels]
        self._centres += 0.5 * truth.T @ offsets / (1 + truth.sum(0))[:, None]
        loss = (
            -(weights * truth * np.log(chances + 1e-9)).sum() + self._pull / 2 * (weights * offsets**2).sum()
        )
        return Slope(float(loss), weights * (chances - truth), self._pull * weights * offsets)


class Dense:
    def __init__(self, sizes: Sequence[int], chance: np.random.Generator) -> None:
        self.weights = [
            chance.standard_normal(shape, np.float32) / shape[0] ** 0.5 for shape in pairwise(sizes)
        ]
        self.biases = [np.zeros(size, np.float32) for size in sizes[1:]]
        self.gains = [np.ones(size, np.float32) for size in sizes[1:-1]]
        self.parameters = [*self.weights, *self.biases, *self.gains]

    def gradients(self, inputs: Array, loss: Loss, rows: Array) -> tuple[float, list[Array]]:
        """The loss of a batch, and its gradient by each of `parameters`."""
        active, normed, spreads = [inputs], [], []
        for weights, bias, gain in zip(self.weights, self.biases, self.gains, strict=False):
            sums = active[-1] @ weights
            spreads.append(np.sqrt(sums.var(0) + EPSILON))
            normed.append((sums - sums.mean(0)) / spreads[-1])
            active.append(np.maximum(normed[-1] * gain + bias, 0))
        slope = loss(active[-1] @ self.weights[-1] + self.biases[-1], active[-1], rows)
        back, extra = slope.outputs, slope.features
        by_weights, by_biases, by_gains = [active[-1].T @ back], [back.sum(0)], list[Array]()
        for i in reversed(range(len(self.gains))):
            back, extra = (back @ self.weights[i + 1].T + extra) * (active[i + 1] > 0), 0.0
            by_biases.insert(0, back.sum(0))
            by_gains.insert(0, (back * normed[i]).sum(0))
            back = (back - (by_biases[0] + normed[i] * by_gains[0]) / len(rows)) * self.gains[i] / spreads[i]
            by_weights.insert(0, active[i].T @ back)
        return slope.loss, [*by_weights, *by_biases, *by_gains]

    def folded(self, inputs: Array) -> list[Layer]:
        """Plain layers, into which batch norm is folded with the statistics of `inputs`."""
        layers = []
        for weights, bias, gain in zip(self.weights, self.biases, self.gains, strict=False):
            sums = inputs @ weights
            scale = gain / np.sqrt(sums.var(0) + EPSILON)
            layers.append((weights * scale, bias - sums.mean(0) * scale))
            inputs = np.maximum(sums * scale + layers[-1][1], 0)
        return [*layers, (self.weights[-1], self.biases[-1])]


def fit(inputs: Array, outputs: int, loss: Loss, recipe: Recipe) -> tuple[list[Layer], list[float]]:
    """The trained layers, and each epoch's loss. The same inputs give the same result."""
    chance = np.random.default_rng(0)
    network = Dense([inputs.shape[1], *recipe.hidden, outputs], chance)
    moments = [(np.zeros_like(values), np.zeros_like(values)) for values in network.parameters]
    batches, history, step = max(1, len(inputs) // recipe.batch), [], 0
    centre = inputs.mean(0)
    for _ in range(recipe.epochs):
        losses = []
        for rows in np.array_split(chance.permutation(len(inputs)), batches):
            batch = inputs[rows] - centre  # which batch norm hides, and which makes dropout unbiased
            if recipe.dropout:
                batch *= (chance.random(batch.shape, np.float32) > recipe.dropout) / np.float32(
                    1 - recipe.dropout
                )
            value, gradients = network.gradients(batch, loss, rows)
            losses.append(value)
            step += 1
            rate = recipe.rate * (1 + cos(pi * step / batches / recipe.epochs)) / 2
            rate *= (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            for values, gradient, (mean, square) in zip(network.parameters, gradients, moments, strict=True):
                gradient += recipe.l2 * values if values.ndim == 2 else 0
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient * gradient - square)
                values -= rate * mean / (np.sqrt(square) + 1e-8)
        history.append(float(np.mean(losses)))
    return network.folded(inputs), history


def activations(layers: Sequence[Layer], inputs: Array) -> list[Array]:
    """The inputs, then each layer's output."""
    found = [inputs]
    for number, (weights, bias) in enumerate(layers, 1):
        sums = found[-1] @ weights + bias
        found.append(sums if number == len(layers) else np.maximum(sums, 0))
    return found
