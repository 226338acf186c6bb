"""Evenly spaced signals and their spectra. Time runs down the first axis, and rates are in beats a minute."""

from functools import lru_cache

import numpy as np

from camop.core.geometry import Array

RATE = 20  # samples a second
BAND = (30, 330)  # wider than any pulse, so that the noise beside a peak can be judged
POINTS = 2400
BPM = np.fft.rfftfreq(POINTS, 1 / (60 * RATE))
IN_BAND = (BAND[0] + 6 <= BPM) & (BAND[1] - 10 >= BPM)


def evenly(times: Array, values: Array, start: float, count: int) -> Array:
    """The mean of each step, from straight lines between the samples. Averaging keeps fast noise out."""
    edges = start + np.arange(count + 1) / RATE
    times = np.concatenate([[min(edges[0], times[0]) - 1], times, [max(edges[-1], times[-1]) + 1]])
    values = np.concatenate([values[:1], values, values[-1:]])
    spans, rises = np.diff(times)[:, None], np.diff(values, axis=0)
    areas = spans * (values[:-1] + rises / 2)
    before = np.searchsorted(times, edges, "right") - 1
    into = (edges - times[before])[:, None]
    part = into * (values[before] + rises[before] * into / spans[before] / 2)
    return np.asarray(np.diff((areas.cumsum(axis=0) - areas)[before] + part, axis=0) * RATE)


def in_band(values: Array) -> Array:
    basis = _cosines(len(values))
    return np.asarray(basis.T @ (basis @ values))


def loudness(values: Array, seconds: float = 1.5) -> Array:
    """The mean square around each moment."""
    return np.asarray(_blur(len(values), seconds) @ np.square(values) + 1e-16)


def power_of(wave: Array) -> Array:
    """The squared amplitude at each of `BPM`."""
    return np.asarray(np.abs(np.fft.rfft(wave * _taper(len(wave)), POINTS)) ** 2 + 1e-20)


def rate_near(bpm: float, wave: Array) -> float:
    """The mean rate of that peak. It goes by the phase alone, so that every beat counts alike."""
    offsets, turns = _neighbours(len(wave))
    turned, blur = _turns(bpm, len(wave)) * wave, _blur(len(wave), 0.4)
    phases = np.exp(1j * np.arctan2(blur @ turned.imag, blur @ turned.real))
    return float(bpm + offsets[np.abs(turns @ phases).argmax()])


def amplitude_at(bpm: float, values: Array) -> Array:
    """As complex numbers, which hold the phase too."""
    turns = _turns(bpm, len(values)) * _taper(len(values))
    return np.asarray(turns.real @ values + 1j * (turns.imag @ values))


def noise_under(power: Array, fastest: float) -> Array:
    """A power law through the noise up to `fastest`. It is fitted to logarithms, which peaks barely pull."""
    known, octaves = IN_BAND & (fastest >= BPM), np.log2(BPM.clip(BAND[0], fastest))
    line = np.polyfit(octaves[known], np.log(power[known]), 1)
    return np.asarray(
        np.exp(np.polyval(line, octaves) + np.euler_gamma)
    )  # the mean of a logarithm falls short


@lru_cache(4)
def _cosines(count: int) -> Array:
    """The rows of the discrete cosine transform that lie in the band."""
    orders = np.arange(count)
    bpm = orders * 30 * RATE / count
    kept = orders[(bpm >= BAND[0]) & (bpm <= BAND[1])]
    return np.asarray(np.cos(np.pi * np.outer(kept, orders + 0.5) / count) * (2 / count) ** 0.5)


@lru_cache(4)
def _taper(count: int) -> Array:
    """Flat over the middle half, so that most of a window counts in full."""
    inward = np.minimum(np.arange(count) + 0.5, count - 0.5 - np.arange(count)) / (count / 4)
    taper = np.sin(np.pi / 2 * inward.clip(0, 1)) ** 2
    return np.asarray(2 * taper / taper.sum())


@lru_cache(4)
def _blur(count: int, seconds: float) -> Array:
    weights = np.exp(-0.5 * (np.subtract.outer(range(count), range(count)) / (seconds * RATE)) ** 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


@lru_cache(4)
def _neighbours(count: int) -> tuple[Array, Array]:
    """Offsets in bpm across the top of a peak, and their turns."""
    offsets = np.linspace(-1, 1, 81) * 40 * RATE / count
    return offsets, _turns(offsets[:, None], count)


def _turns(bpm: Array | float, count: int) -> Array:
    return np.exp(-2j * np.pi / 60 / RATE * bpm * np.arange(count))
