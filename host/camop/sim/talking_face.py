"""Make a photo talk: a babble of made-up syllables, and a mouth that moves with it."""

from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from camop.core.geometry import Array, Image, Point
from camop.signals.speech.vad import RATE


class Sound(NamedTuple):
    seconds: float
    voice: float
    hiss: float
    formants: tuple[float, float, float]
    opening: float  # of the mouth, 0 to 1
    spread: float  # of its corners, -1 to 1


VOWELS = (
    Sound(0.17, 1.0, 0, (730, 1150, 2450), 1.0, 0.0),
    Sound(0.14, 0.8, 0, (530, 1850, 2500), 0.7, 0.4),
    Sound(0.12, 0.5, 0, (300, 2250, 3000), 0.4, 0.8),
    Sound(0.16, 0.8, 0, (500, 850, 2400), 0.8, -0.7),
)
CONSONANTS = (
    Sound(0.08, 0.02, 0, (200, 900, 2200), 0.0, 0.0),
    Sound(0.08, 0.1, 0, (250, 1100, 2300), 0.0, 0.0),
    Sound(0.1, 0.0, 0.06, (300, 1700, 2600), 0.15, 0.8),
    Sound(0.07, 0.2, 0, (320, 700, 2300), 0.2, -0.8),
)
CONTROL = 200  # changes of the voice a second
HARMONICS = np.arange(1, 28)


def babble(random: Random, seconds: float, step: float) -> tuple[Array, Array]:
    """Sound at `RATE`, and the mouth's opening and spread for every `step`."""
    rows: list[tuple[float, ...]] = []
    while len(rows) < seconds * CONTROL:
        for sound in (random.choice(CONSONANTS), random.choice(VOWELS)):
            row = (
                sound.voice,
                sound.hiss,
                *sound.formants,
                sound.opening,
                sound.spread,
                random.uniform(0.85, 1.2),
            )
            rows += [row] * round(sound.seconds * random.uniform(0.6, 1.5) * CONTROL)
    controls = np.array(rows[: round(seconds * CONTROL)])
    voice, hiss, *formants, opening, spread, _ = cv2.GaussianBlur(controls, (1, 0), 0, sigmaY=2.5).T
    pitch = random.uniform(105, 150) * cv2.GaussianBlur(controls[:, -1:].copy(), (1, 0), 0, sigmaY=12)
    hertz, gains = pitch * HARMONICS, 1 / HARMONICS
    for formant in formants:
        gains = gains / np.abs(1 - (hertz / formant[:, None]) ** 2 + 110j * hertz / formant[:, None] ** 2)
    gains = gains * voice[:, None] / np.linalg.norm(gains, axis=1, keepdims=True)

    def finely(values: Array) -> Array:
        return cv2.resize(values.reshape(len(values), -1), None, fx=1, fy=RATE / CONTROL)

    voiced = (finely(gains) * np.sin(2 * np.pi / RATE * finely(pitch).cumsum(axis=0) * HARMONICS)).sum(axis=1)
    noise = np.diff(np.random.default_rng(random.getrandbits(32)).standard_normal(len(voiced) + 1))
    mouth = np.stack([opening, spread], axis=1)[:: round(step * CONTROL)]
    return 0.2 * (voiced + finely(hiss)[:, 0] * noise), mouth


def mouthing(picture: Image, mouth: Point, width: float, opening: float, spread: float) -> Image:
    """The picture with its jaw dropped and its corners drawn out. `width` is the face's, in pixels."""
    y, x = np.indices(picture.shape[:2], np.float32)
    across, down = (x - mouth[0]) / width, (y - mouth[1]) / width
    drop = 0.07 * opening * np.exp(-((across / 0.22) ** 2))
    parted = down.clip(0, drop)
    below = parted * np.exp(-((down / 0.45) ** 4))
    wider = 0.18 * spread * across * np.exp(-((across / 0.28) ** 2) - (down / 0.16) ** 2)
    maps = ((axis - shift * width).astype(np.float32) for axis, shift in ((x, wider), (y, below)))
    inside = (np.minimum(down, drop - down) * width + 0.5).clip(0, 1) * (drop * width).clip(0, 1)
    shade = 1 - 0.75 * inside * np.exp(-((across / 0.19) ** 4))
    moved = cv2.remap(picture, next(maps), next(maps), cv2.INTER_LINEAR)
    return np.asarray((moved * shade[..., None]).astype(np.uint8))
