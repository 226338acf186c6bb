"""A perceptron of 20x23 pixels, 20 tanh units and one sigmoid."""

from typing import NamedTuple

import numpy as np

from camop.core.geometry import Array

HIDDEN = 20


class Mlp(NamedTuple):
    weights: Array
    biases: Array
    output_weights: Array
    output_bias: Array

    def hidden(self, rows: Array) -> Array:
        return np.asarray(np.tanh(rows @ self.weights + self.biases))

    def logits(self, rows: Array) -> Array:
        return np.asarray(self.hidden(rows) @ self.output_weights + self.output_bias)


def sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(np.float64(0.5) * logits))
