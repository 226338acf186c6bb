"""People taking turns to speak. A clip with sound speaks for itself; a photo is made to babble."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from camop.core.geometry import Array, Box, Image
from camop.media.video import is_video, read_video
from camop.signals.speech.av_matcher import VOICED
from camop.signals.speech.soundtrack import read_sound
from camop.signals.speech.vad import RATE, Voice
from camop.sim.scenarios import Script
from camop.sim.sprites import LEFT, TOP, UNIT, Sprite, cut_out
from camop.sim.talking_face import babble, mouthing
from camop.vision.detector import Detector
from camop.vision.face import main_face

STEP = 0.04  # seconds a picture
SAMPLES = round(STEP * RATE)
LONGEST, MOST_CLIPS, MARGIN = 4.0, 6, 2  # seconds of a clip; clips; steps kept around its voice
ROOM_NOISE = 1e-3


class Sentence(NamedTuple):
    pictures: list[Image]
    sound: Array


class Conversation:
    def __init__(self, script: Script, figures: Sequence[Sprite], detector: Detector, seed: int) -> None:
        """`figures` are the presenter's and each guest's. Those here are the same people, talking."""
        random, steps = Random(seed), round(script.seconds / STEP) + 1
        self.sound = np.random.default_rng(seed).normal(0, ROOM_NOISE, steps * SAMPLES)
        self.figures = []
        for seat, figure in enumerate(figures):
            sentences, listening = _repertoire(figure, detector, random)
            pictures = [Sprite(listening, STEP).at((step + 0.5) * STEP) for step in range(steps)]
            for turn in (turn for turn in script.turns if turn.seat == seat):
                start, count = round(turn.start / STEP), round((turn.end - turn.start) / STEP)
                said: list[Sentence] = []
                while sum(len(sentence.pictures) for sentence in said) < count:
                    said.append(random.choice(sentences))
                pictures[start : start + count] = islice(chain(*(it.pictures for it in said)), count)
                sound = np.concatenate([it.sound for it in said])[: count * SAMPLES]
                self.sound[start * SAMPLES :][: len(sound)] += sound
            self.figures.append(replace(figure, pictures=pictures, step=STEP))

    def between(self, start: float, end: float) -> Array:
        return self.sound[round(start * RATE) : round(end * RATE)]


def _repertoire(figure: Sprite, detector: Detector, random: Random) -> tuple[list[Sentence], list[Image]]:
    """What someone can say, and how they look while they listen."""
    if clips := list(islice(_recorded(figure, detector), MOST_CLIPS)):
        return [sentence for sentence, _ in clips], max((silent for _, silent in clips), key=len)
    picture = figure.pictures[0]
    face = main_face(detector.detect(picture), Box.of(picture))
    x, y = np.mean(face.landmarks[3:], axis=0) if face else (-LEFT * UNIT, (0.3 - TOP) * UNIT)

    @cache
    def shaped(opening: int, spread: int) -> Image:
        return mouthing(picture, (x, y), UNIT, opening / 8, spread / 3)

    babbles = (babble(random, 3, STEP) for _ in range(3))
    sentences = [
        Sentence([shaped(*shape) for shape in np.rint(mouth * (8, 3)).tolist()], sound)
        for sound, mouth in babbles
    ]
    return sentences, [picture]


def _recorded(figure: Sprite, detector: Detector) -> Iterator[tuple[Sentence, list[Image]]]:
    """The spoken part of each clip, and the silent pictures after it."""
    for file in filter(is_video, figure.files):
        sound, times = _sound_of(file), np.arange(0, LONGEST, STEP)
        (voice := Voice(LONGEST)).hear(0, sound)
        voiced = np.flatnonzero(voice.heard.at(times)[0][:, 0] > VOICED)
        frames = list(islice(read_video(file, STEP), len(times))) if len(voiced) else []
        if frames and (face := main_face(detector.detect(frames[0].image), Box.of(frames[0].image))):
            shown = np.searchsorted(
                [frame.time for frame in frames], times[times <= frames[-1].time] - STEP / 2
            )
            pictures = [cut_out(frames[index].image, face.box) for index in shown]
            first, last = max(voiced[0] - MARGIN, 0), min(voiced[-1] + MARGIN, len(pictures))
            if first < last:
                sentence = Sentence(pictures[first:last], sound[first * SAMPLES : last * SAMPLES])
                yield sentence, pictures[last + 2 * MARGIN :] or pictures[:1]


def _sound_of(file: Path) -> Array:
    sound = np.zeros(round(LONGEST * RATE), np.float32)
    for time, samples in read_sound(file):
        if time >= LONGEST:
            break
        if time >= 0:
            room = sound[round(time * RATE) :][: len(samples)]
            room[:] = samples[: len(room)]
    return sound
