"""What both embeddings are taught by name: to keep a margin between people."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tools.train.neural import augment
from tools.train.neural.loop import half_precision
from tools.train.neural.portraits import Portraits

FOR_CENTRES = 4  # crops of each person


class Margin(NamedTuple):
    cosine: float  # a crop must be so much more like its own person than any other
    sharpness: float

    def loss(self, embeddings: Tensor, centres: Tensor, people: Tensor) -> tuple[Tensor, Tensor]:
        """The loss, and each embedding's cosine to its own person's centre."""
        similarity = functional.normalize(embeddings) @ functional.normalize(centres).T
        own = functional.one_hot(people, len(centres)).bool()
        return functional.cross_entropy(
            self.sharpness * (similarity - self.cosine * own), people
        ), similarity[own]


def first_centres(network: nn.Module, portraits: Portraits, length: int, fresh: bool) -> nn.Parameter:
    """A direction for each person: where a trained network has them now, or else anywhere."""
    if fresh:
        return nn.Parameter(functional.normalize(torch.randn(portraits.headcount, length)))
    order, device = np.argsort(portraits.people, kind="stable"), next(network.parameters()).device
    centres = []
    for own in np.split(order, np.bincount(portraits.people).cumsum()[:-1]):
        crops = torch.from_numpy(portraits.crops[own[:FOR_CENTRES]]).to(device)
        centres.append(embedded(network, augment.from_pixels(crops)).sum(0))
    return nn.Parameter(functional.normalize(torch.stack(centres)))


def embedded(network: nn.Module, x: Tensor) -> Tensor:
    with half_precision(x):
        return network(augment.as_input(x)).float()
