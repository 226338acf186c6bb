"""Panels of three GRID clips side by side, with one soundtrack."""

from collections.abc import Iterator
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from camop.core.geometry import Array, Box, Image
from camop.media.video import read_video
from camop.signals.speech.soundtrack import read_sound
from camop.sim.talking_face import mouthing
from camop.vision.face import main_face
from camop.vision.neural_detector import NeuralDetector
from tools.dataset import dataset
from tools.rigs.filming import SOUND_RATE, write_video

FPS, FRAMES, WIDTH, SEATS = 25, 75, 208, 3
SECONDS = FRAMES / FPS
MARGIN = 0.2  # seconds around the words in which the lips still move


class Clip(NamedTuple):
    pictures: list[Image]
    sound: Array
    start: float
    end: float


class Speech(NamedTuple):
    seat: int | None
    start: float
    end: float


@cache
def clip_of(path: Path) -> Clip:
    pictures = [frame.image[:, 76 : 76 + WIDTH].copy() for frame in read_video(path)]
    sound = np.concatenate([samples for _, samples in read_sound(path)] + [np.zeros(SOUND_RATE)])
    words = [
        line.split() for line in path.with_suffix(".align").read_text().splitlines() if "sil" not in line
    ]
    span = int(words[0][0]) / 25000, int(words[-1][1]) / 25000
    return Clip((pictures + pictures[-1:] * FRAMES)[:FRAMES], sound[: round(SECONDS * SOUND_RATE)], *span)


def panel(
    path: Path, speaker: str, others: str, heard: str, rounds: int, random: np.random.Generator
) -> list[Speech]:
    """The `others` mouth, listen, chew or smile. What is `heard` is a face, the wings or nothing."""
    files = sorted(dataset(f"grid/{speaker}").glob("*.mpg"))
    columns: list[list[Image]] = [[] for _ in range(SEATS)]
    sounds, speeches = [], []
    for number in range(rounds):
        clips = [clip_of(files[index]) for index in random.permutation(len(files))[: SEATS + 1]]
        voice = SEATS if heard == "wings" else int(random.integers(SEATS))
        for seat, column in enumerate(columns):
            moving = seat == voice or others == "mouth"
            column += clips[seat].pictures if moving else _silently(clips[seat], others, random)
        sounds.append(clips[voice].sound)
        span = (number * SECONDS + time for time in clips[voice][2:])
        speeches.append(Speech(voice if voice < SEATS else None, *span))
    frames = ((index / FPS, np.hstack(row)) for index, row in enumerate(zip(*columns, strict=True)))
    write_video(path, frames, 20, sound=None if heard == "nothing" else np.concatenate(sounds))
    return speeches


def _silently(clip: Clip, doing: str, random: np.random.Generator) -> Iterator[Image]:
    """The clip's longer silence, to and fro. Chewing and smiling are drawn on."""
    before, after = (
        clip.pictures[: round((clip.start - MARGIN) * FPS)],
        clip.pictures[round((clip.end + MARGIN) * FPS) :],
    )
    silence = max(before, after, key=len)
    face = main_face(NeuralDetector().detect(silence[0]), Box.of(silence[0]))
    assert face
    x, y = np.mean(face.landmarks[3:], axis=0)
    pace, phase = random.uniform(1, 1.8) if doing == "chew" else 0.4, random.uniform(0, 7)
    for index, picture in enumerate(islice(cycle(silence + silence[::-1]), FRAMES)):
        swing = (1 + np.sin(2 * np.pi * pace * index / FPS + phase)) / 2
        shape = (0.6 * swing, 0) if doing == "chew" else (0.3 * swing, 1.5 * swing)
        yield picture if doing == "listen" else mouthing(picture, (x, y), face.box.w, *shape)
