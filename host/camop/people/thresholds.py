"""From a chosen false-accept rate to the score that a match must reach."""

from math import log10

import numpy as np

from camop.core.geometry import Array
from camop.errors import CamopError
from camop.vision.recognizer import Recognizer

USUAL_RATE = 1e-4  # the rate at which a recognizer's `same` is measured
LOWEST_RATE, HIGHEST_RATE = 1e-9, 0.1


def threshold(recognizer: Recognizer, comparisons: int = 1, rate: float = USUAL_RATE) -> float:
    """A stranger who is compared with so many faces reaches this, with any of them, at `rate`."""
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise CamopError(f"The false-accept rate is out of range. Give {LOWEST_RATE:g} to {HIGHEST_RATE:g}.")
    return recognizer.same + recognizer.decade * log10(max(comparisons, 1) * USUAL_RATE / rate)


def naming_threshold(recognizer: Recognizer, comparisons: int, rate: float = USUAL_RATE) -> float:
    """People in one room and light are more alike than strangers, so a small gallery still needs `known`."""
    small_gallery = recognizer.known - threshold(recognizer, comparisons)
    return threshold(recognizer, comparisons, rate) + max(small_gallery, 0)


def fit_tail(strangers: Array) -> tuple[float, float]:
    """`same` and `decade`, from the scores of pairs of different people: a million, or at least 10,000."""
    rates = np.geomspace(1e-2, max(10 / len(strangers), 1e-5), 8)
    decade, same = np.polyfit(np.log10(USUAL_RATE / rates), np.quantile(strangers, 1 - rates), 1)
    return float(same), float(decade)
