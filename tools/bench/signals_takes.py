"""The videos on which pulse is scored. Development used other seeds, photos and people."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from camop.core.geometry import Array
from camop.media.stills import read_image
from camop.media.video import read_video
from camop.vision.neural_detector import NeuralDetector
from tools.dataset import dataset
from tools.rigs.filming import Subject, Take, Wave, sine, write_video

CONTACT_RATE = 30
LAMPS = ((1, 1, 1), (1, 1, 1), (1, 0.8, 0.5), (0.6, 0.8, 1), (0.5, 1, 0.6))  # white, warm, cold, green


class Pulsing(NamedTuple):
    path: Path
    clip: str
    condition: str
    bpm: float
    truth: Wave


def peak_rate(wave: Array, rate: float, slowest: float = 40, fastest: float = 200) -> float:
    """The highest peak of a periodogram."""
    bpm = np.fft.rfftfreq(1 << 15, 1 / (60 * rate))
    power = np.abs(np.fft.rfft(wave - wave.mean(), 1 << 15))
    return float(bpm[(power * (bpm >= slowest) * (bpm <= fastest)).argmax()])


def stills(folder: Path, count: int, seed: int) -> Iterator[Path]:
    """Photos with noise; two in three move, half flicker, and four in five are compressed."""
    random, detector = np.random.default_rng(seed), NeuralDetector()
    photos = sorted(dataset("lfw").glob("*/*_0001.jpg"))[seed % 2 :: 2]
    for number, index in enumerate(random.permutation(len(photos))[:count]):
        subject = Subject.of([read_image(photos[index])], detector, zoom=random.uniform(0.25, 0.6))
        take = Take(
            fps=random.choice((15, 25, 30)),
            sway=random.uniform(1, 10) * (number % 3 == 1),
            drift=random.uniform(0.3, 3) * (number % 3 == 2),
            lamp=sine(random.uniform(45, 180), 10 ** random.uniform(-2.7, -1) * (number % 2)),
            lamp_colour=LAMPS[random.integers(len(LAMPS))],
            noise=random.uniform(0.5, 6),
            seed=seed + number,
        )
        crf, key_every = (0, 14, 18, 23, 28)[number % 5], random.choice((12, 15, 25, 30, 250))
        yield write_video(folder / f"still-{number}.mkv", take.frames(subject), crf, key_every)


def pulsing(folder: Path, clips: Sequence[str], seed: int) -> Iterator[Pulsing]:
    """Each clip under each condition, with a pulse of 45 to 180 bpm that changes green by 0.4 to 0.8%."""
    random, detector = np.random.default_rng(seed), NeuralDetector()
    conditions = {
        "lossless": (Take(), 0),
        "head motion": (Take(sway=12), 0),
        "dropped frames": (Take(dropped=0.15), 0),
        "H.264 at CRF 10": (Take(), 10),
        "all three at CRF 10": (Take(sway=12, dropped=0.15), 10),
        "H.264 at CRF 18": (Take(), 18),
        "all three at CRF 18": (Take(sway=12, dropped=0.15), 18),
    }
    rates = iter(random.permutation(np.linspace(45, 180, len(clips) * len(conditions))))
    fingers = cycle(sorted(dataset("pulse/contact").glob("*.csv"))[seed % 2 :: 2])
    for clip in clips:
        subject = Subject.of([frame.image for frame in islice(read_video(dataset(clip)), 150)], detector)
        for condition, (take, crf) in conditions.items():
            wave = _finger(next(fingers), bpm := next(rates), random.uniform(0.004, 0.008))
            take = replace(take, fps=25, pulse=wave, seed=int(random.integers(1 << 30)))
            path = write_video(folder / f"{Path(clip).stem}-{condition}.mkv", take.frames(subject), crf)
            yield Pulsing(path, clip, condition, bpm, wave)


def _finger(path: Path, bpm: float, amplitude: float) -> Wave:
    """A real finger's wave, played faster or slower, so that it has a real one's shape and unevenness."""
    wave = np.loadtxt(path, delimiter=",", skiprows=1, usecols=0)
    wave -= np.convolve(wave, np.hanning(61) / 30, "same")
    pace = bpm / peak_rate(wave, CONTACT_RATE) * CONTACT_RATE
    wave *= -amplitude / wave.std() / 2**0.5
    steps = np.arange(len(wave))
    return lambda time: float(np.interp(time * pace % len(wave), steps, wave))
