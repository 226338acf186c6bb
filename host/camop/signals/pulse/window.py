"""What one window of samples says: the beats that could be a pulse, and why there may be none."""

from collections.abc import Sequence
from enum import StrEnum
from math import inf
from typing import NamedTuple

import cv2
import numpy as np

from camop.core.geometry import Array
from camop.signals.pulse.methods import BLIND, Method
from camop.signals.pulse.peaks import Beat, Changes, Spectrum
from camop.signals.pulse.skin import CLIPPED, Sample, is_skin
from camop.signals.pulse.spectra import BAND, RATE, evenly, in_band

FEWEST_FRAMES, GAP, COVERED = 7.0, 0.35, 0.8  # a second; seconds that are a gap; share free of gaps
DARK, DIM = 12, 40  # grey levels of the skin: too dark to try; dark enough to blame
RESTLESS, MOST_JUMPS = 0.25, 0.4  # face widths a second; share of frames
SPIKE = 5.0  # times the steps around it
FEWEST_PATCHES, BLACK = 6, 5
KEYS_APART = 3.1  # seconds


class Refusal(StrEnum):
    SHORT = "too short: it needs 6 s of the face"
    NO_FACE = "no face was found"
    HIDDEN = "too little of the skin was seen"
    FEW_FRAMES = "too few frames a second"
    DARK = "too dark"
    BRIGHT = "too bright: the skin is overexposed"
    MOTION = "too much motion"
    COMPRESSED = "too compressed, or a photograph"
    FLICKER = "the light flickers"
    PHOTOGRAPH = "no pulse in the skin, as in a photograph"
    NOISE = "too noisy: no pulse stands out"


class Evidence(NamedTuple):
    beats: list[Beat]  # the likeliest first
    refusal: Refusal  # the reason to give if none of them is believed


def examine(samples: Sequence[Sample], start: float, end: float, method: Method) -> Evidence:
    if len(samples) < FEWEST_FRAMES:
        return Evidence([], Refusal.HIDDEN)
    times, face, patches, room, places, jumped, keys = map(np.array, zip(*samples, strict=True))
    gaps, colour = np.diff(times, prepend=start, append=end), face.mean(axis=0)
    hindrances = {
        Refusal.FEW_FRAMES: np.median(gaps) > 1 / FEWEST_FRAMES,
        Refusal.HIDDEN: gaps[gaps > GAP].sum() > (1 - COVERED) * (end - start),
        Refusal.DARK: colour.max() < DARK,
        Refusal.BRIGHT: colour[1] > CLIPPED,
        Refusal.MOTION: jumped.mean() > MOST_JUMPS,
    }
    if refusal := next((reason for reason, found in hindrances.items() if found), None):
        return Evidence([], refusal)

    def filtered(values: Array) -> Array:
        return in_band(evenly(times, values, start, round((end - start) * RATE)))

    steps, tint_steps = [np.diff(np.log(face + 1.0), axis=0)], np.empty((len(times) - 1, 0))
    if patches.size and (skin := is_skin(patches)).mean(axis=0).round().sum() >= FEWEST_PATCHES:
        patch_steps = np.diff(np.log(patches + 1), axis=0) * ~jumped[1:, None, None]
        tint_steps = patch_steps @ BLIND.astype(np.float32)
        steps.append(_pooled(patch_steps, tint_steps, skin[1:] & skin[:-1]))
        tint_steps = tint_steps[:, skin.mean(axis=0) > 0.5]
    changes = Changes(
        [filtered(_added_up(_despiked(it))) for it in steps],
        filtered(_added_up(tint_steps)),
        filtered(_added_up(_room_steps(room))),
        min(BAND[1], 27 / float(np.median(gaps))),
        _key_rate(times[keys]),
    )
    spectrum = Spectrum(changes)
    suspects = {
        Refusal.DARK: colour.max() < DIM,
        Refusal.FLICKER: spectrum.lamp is not None,
        Refusal.MOTION: np.abs(np.diff(filtered(places), axis=0)).sum(axis=1).mean() * RATE > RESTLESS,
        Refusal.PHOTOGRAPH: spectrum.quiet,
        Refusal.COMPRESSED: _is_stepped(tint_steps),
    }
    refusal = next((reason for reason, found in suspects.items() if found), Refusal.NOISE)
    return Evidence(spectrum.beats(method), refusal)


def _room_steps(room: Array) -> Array:
    """Of the cells that mostly show the room. One that the person covers for a while is held meanwhile."""
    shown = (room[1:] > BLACK) & (room[:-1] > BLACK)
    return np.asarray((np.diff(np.log(room + 1), axis=0) * shown)[:, shown.mean(axis=0) > 0.5])


def _key_rate(times: Array) -> float | None:
    """Key frames a minute, if they are close enough together to make a rhythm."""
    apart = float(np.median(np.diff(times))) if len(times) >= 3 else inf
    return 60 / apart if apart <= KEYS_APART else None


def _pooled(steps: Array, tints: Array, usable: Array) -> Array:
    """The patches' steps from frame to frame, each weighed by how calm that patch is just then."""
    unrest = tints**2 + 0.05 * steps[..., 1] ** 2
    weights = (usable + 1e-6) / (cv2.GaussianBlur(unrest, (1, 7), 1) + np.median(unrest) + 1e-16)
    return np.asarray((weights[:, None] @ steps)[:, 0] / weights.sum(axis=1, keepdims=True))


def _despiked(steps: Array) -> Array:
    """Take out a sudden step: a key frame's, a cut's or a switch's, but no heart's."""
    sizes = np.abs(steps).sum(axis=1) + 1e-12
    around = np.convolve(sizes, (0.25, 0.25, 0, 0.25, 0.25), "same")
    return np.asarray(steps * np.minimum(1, SPIKE * np.maximum(around, sizes.mean()) / sizes)[:, None] ** 2)


def _added_up(steps: Array) -> Array:
    return np.concatenate([np.zeros_like(steps[:1]), steps.cumsum(axis=0, dtype=float)])


def _is_stepped(tints: Array) -> bool:
    """An encoder short of bits repeats the skin's colour for several frames, and then mends it at once."""
    sizes = np.abs(tints).sum(axis=1)
    return bool(np.percentile(sizes / (np.convolve(sizes, (0.5, 0, 0.5), "same") + 1e-9), 97) > 1.8)
