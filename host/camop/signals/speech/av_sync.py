"""How well a mouth agrees with the sound, moment by moment and for each delay between the two.

Two things go together: the mouth's opening with loudness, and rounded rather than spread lips with a dull
rather than a hissing sound. The weights are from a canonical correlation on ten sentences of one speaker.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from camop.core.geometry import Array
from camop.signals.speech.history import SignalHistory
from camop.signals.speech.lips import SIDEWAYS

STEP = 0.04  # seconds
DELAYS = np.arange(-0.12, 0.21, 0.02)  # of the sound
LIPS = np.array([(0.55, 0.35, 0, 0.22, 0, -8), (0.9, 0.46, 3.6, -0.7, 0, 4)]).T  # speech makes each about 1
SOUND = np.array([(0.17, 0.17, 0.12, 0.13, 0.02), (0.12, 0.16, 0.03, -0.32, -0.34)]).T
SHARES = np.array([0.85, 0.15])
SYLLABLE, PHRASE = 0.12, 0.6  # seconds: slower changes are ignored; each signal is levelled over this
STILL, EVEN = 0.2, 0.3  # below these, lips and sound are not scaled up
RANGE = 1e-4  # of power below a band's peak, that counts as silence
# The correlation at which speaking and not speaking are equally likely; and more for each other mouth that
# moves, since the more there are, the likelier that one agrees by luck.
CHANCE, RIVAL = 0.3, 0.05
# With no sound, the quick part of the opening must beat a floor, and shares of its slow part and of unrest.
QUICK, SLOW = 0.06, 0.25  # seconds
TALKING, SLOW_SHARE, UNREST = 0.16, 0.24, 2.2


def sound_of(heard: SignalHistory, times: Array) -> Array:
    """Time by delay by the two signals."""
    powers = heard.at((times[:, None] + DELAYS).ravel())[0][:, 1:].reshape(len(times), len(DELAYS), -1)
    levels = np.log(powers + RANGE * powers.max(axis=(0, 1)) + 1e-12) @ SOUND
    return _levelled(levels - _smoothed(levels, SYLLABLE), EVEN)


def agreements(mouths: Sequence[SignalHistory], sound: Array, times: Array) -> list[Array]:
    """For each mouth, time by delay. A stretch sums to over 0 if it is likelier speaking than not."""
    all_lips = [_lips_of(moved, times) for moved in mouths]
    moving = [_smoothed(lips**2 @ SHARES, PHRASE) for lips in all_lips]
    chances = [CHANCE + RIVAL * np.minimum(sum(moving) - own, 2)[..., None] for own in moving]
    return [
        (lips * sound - chance * (lips**2 + sound**2) / 2) @ SHARES
        for lips, chance in zip(all_lips, chances, strict=True)
    ]


def _lips_of(moved: SignalHistory, times: Array) -> Array:
    shapes, known = moved.at(times)
    shapes = shapes @ LIPS
    return np.asarray(_levelled(shapes - _smoothed(shapes, SYLLABLE), STILL)[:, None] * known[:, None, None])


def liveliness(moved: SignalHistory, times: Array) -> Array:
    """The same with no sound. Speech opens and shuts a mouth quickly; chewing and smiling are slower."""
    shapes, known = moved.at(times)
    opening = shapes @ LIPS[:, 0]
    slow = _smoothed(opening, QUICK) - _smoothed(opening, SLOW)
    needed = (
        TALKING**2 + SLOW_SHARE**2 * _smoothed(slow**2, SLOW) + UNREST**2 * _quickness(shapes[:, SIDEWAYS])
    )
    return np.where(known, np.log(_quickness(opening) / needed + 1e-9).clip(-1, 1) / 2, -0.5)


def _quickness(signal: Array) -> Array:
    return _smoothed((signal - _smoothed(signal, QUICK)) ** 2, SYLLABLE)


def _levelled(signal: Array, floor: float) -> Array:
    return np.asarray(signal / np.sqrt(_smoothed(signal**2, PHRASE) + floor**2))


def _smoothed(values: Array, seconds: float) -> Array:
    flat = np.ascontiguousarray(values.reshape(len(values), -1))
    return cv2.GaussianBlur(flat, (1, 0), 0, sigmaY=seconds / STEP).reshape(values.shape)
