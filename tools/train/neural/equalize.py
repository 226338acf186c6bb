"""Ready a trained recognizer for int8.

Training leaves many channels of its last convolution swinging a hair round a constant, which int8 rounds
away. Each is stretched over ReLU6's range and shrunk again in the pooling, so the float output stays.
"""

from collections.abc import Sequence

import numpy as np
import torch

from camop.core.geometry import Image
from tools.train.networks import Recognizer
from tools.train.neural import augment

FLOOR, SPAN, CEILING = 0.5, 5.0, 6.0  # there is room at both ends, for faces unlike those seen
NARROWEST = 1e-3


def spread_channels(recognizer: Recognizer, faces: Sequence[Image]) -> None:
    last, norm = recognizer.trunk[-1].norm, recognizer.norm
    lows, highs = [], []
    for batch in torch.from_numpy(np.stack(faces)).split(32):
        seen = recognizer.trunk(augment.as_input(augment.from_pixels(batch)))
        lows.append(seen.amin((0, 2, 3)))
        highs.append(seen.amax((0, 2, 3)))
    low, high = torch.stack(lows).amin(0), torch.stack(highs).amax(0)
    # Where ReLU6 cuts a channel it must go on cutting at the same place: at 0 by not shifting it.
    narrow = (high - low < SPAN) & (high > 0) & (high < CEILING)
    gain = (SPAN / (high - low).clamp(min=NARROWEST)).where(narrow, 1)
    shift = (FLOOR - gain * low).where(narrow & (low > 0), 0)
    last.weight *= gain
    last.bias.copy_(last.bias * gain + shift)
    recognizer.pool /= gain[:, None, None]
    norm.running_mean += shift * recognizer.pool.sum((1, 2))
