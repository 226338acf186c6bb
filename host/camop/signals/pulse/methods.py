"""Three ways from skin colour to a pulse wave. Each takes relative changes, as time by RGB.

CHROM is de Haan and Jeanne's (2013), and POS is that of Wang, den Brinker, Stuijk and de Haan (2017).
"""

from enum import StrEnum

import numpy as np

from camop.core.geometry import Array
from camop.signals.pulse.spectra import loudness

BLOOD = np.array([0.33, 0.77, 0.53]) / 0.77  # how a pulse changes each colour, for a change of 1 in green
BLIND = np.array([-1, 1.5, -0.5])  # a mix that shows a pulse, and no change of brightness


class Method(StrEnum):
    AUTO = "auto"
    GREEN = "green"
    CHROM = "chrom"
    POS = "pos"


AXES = {Method.CHROM: ((-3, 2, 0), (1.5, 1, -1.5)), Method.POS: ((0, 1, -1), (-2, 1, 1))}


def wave_by(method: Method, colours: Array) -> Array:
    """Scaled so that a pulse is as strong as it is in green."""
    if method is Method.GREEN:
        return colours[:, 1]
    axes = np.array(AXES[method], float)
    mix = loudness(colours @ axes.T) ** -0.5 @ axes  # what is not pulse cancels between the two
    return np.asarray((colours * mix).sum(axis=1) / (mix @ BLOOD))


def quietest(waves: Array) -> Array:
    """Blend columns, moment by moment. All hold the same pulse, so the quietest is the cleanest."""
    weights = loudness(waves) ** -2
    return np.asarray((waves * weights).sum(axis=1) / weights.sum(axis=1))


def evened(wave: Array) -> Array:
    """Turn down the louder moments, so that one gesture spoils no window."""
    loud = loudness(wave, 0.6)
    return np.asarray(wave * np.minimum(1, np.percentile(loud, 35) / loud) ** 0.5)
