"""Ready the appearance network for int8, by equalisation and bias correction (Nagel et al. 2019).

A few of its channels swing forty times as far as the rest, which then share a handful of int8 levels.
Each is scaled down where it is made and up again where it is used. ReLU lets that through unchanged.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from camop.core.geometry import Image
from tools.train.layers import Conv
from tools.train.person_networks import Appearance, UniversalBottleneck

# How far the ranges are evened out. A depthwise layer has a scale for each channel, so it can take it all.
SHARED, DEPTHWISE = 0.6, 1.0


class Stream(NamedTuple):
    """Channels that some layers add to, and others read."""

    makers: list[Conv]
    users: list[Conv]


def balanced(network: Appearance, pictures: Sequence[Image]) -> Appearance:
    network, batch = deepcopy(network), torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2) / 127.5 - 1
    peaks: dict[Conv, Tensor] = {}
    _run(network, batch, lambda layer, _, out: peaks.update({layer: out.abs().amax((0, 2, 3))}))
    _equalise(network, peaks)
    _run(network, batch, _round_weights)
    return network


def _run(network: Appearance, batch: Tensor, hook: Callable[[Conv, tuple[Tensor], Tensor], None]) -> None:
    with ExitStack() as hooks:
        for layer in network.modules():
            if isinstance(layer, Conv):
                hooks.enter_context(layer.register_forward_hook(hook))
        network(batch)


def _round_weights(layer: Conv, inputs: tuple[Tensor], _: Tensor) -> None:
    """As the converter will, and take off what that adds to each channel on average."""
    weight, before = layer.conv.weight, layer.conv(inputs[0]).mean((0, 2, 3))
    step = weight.abs().amax((1, 2, 3), keepdim=True).clamp(min=1e-12) / 127
    weight.copy_((weight / step).round() * step)
    layer.norm.running_mean += layer.conv(inputs[0]).mean((0, 2, 3)) - before


def _equalise(network: Appearance, peaks: dict[Conv, Tensor]) -> None:
    for makers, users in _streams(network):
        peak = torch.stack([peaks[maker] for maker in makers]).amax(0)
        share = DEPTHWISE if all(user.conv.groups > 1 for user in users) else SHARED
        gain = (peak.median() / peak.clamp(min=peak.median() / 4)) ** share
        for maker in makers:
            maker.norm.weight *= gain
            maker.norm.bias *= gain
        for user in users:
            user.conv.weight /= gain.view((-1, 1, 1, 1) if user.conv.groups > 1 else (1, -1, 1, 1))


def _streams(network: Appearance) -> Iterator[Stream]:
    stream = Stream([], [])
    for stage, reader in zip(network.stages, (None, *network.wide), strict=True):
        for block in stage:
            *inner, last = (layer for layer in block.modules() if isinstance(layer, Conv))
            stream.users.append((*inner, last)[0])
            yield from (Stream([a], [b]) for a, b in zip(inner, (*inner, last)[1:], strict=True))
            if isinstance(block, UniversalBottleneck) and block.skip:
                stream.makers.append(last)
            else:
                yield from [stream] * bool(stream.makers)
                stream = Stream([last], [])
        stream.users.extend([reader] if reader else [])
    yield stream
