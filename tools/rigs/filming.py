"""Film a photo or a clip again, with a known pulse, head motion, a lamp, sensor noise and an encoder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from camop.core.geometry import Array, Box, Image
from camop.media.scaling import enlarged
from camop.vision.detector import Detector
from camop.vision.face import main_face

BLOOD = np.array((0.38, 1, 0.62), np.float32)  # not quite what camop assumes, as in life
TICK = Fraction(1, 1000)
SOUND_RATE = 16000
Wave = Callable[[float], float]


class Subject(NamedTuple):
    """Pictures framed alike, with what a pulse adds to each."""

    pictures: list[Image]
    blushes: list[Array]

    @classmethod
    def of(
        cls, images: Sequence[Image], detector: Detector, width: int = 256, zoom: float = 0.4
    ) -> "Subject":
        """The first face fills `zoom` of the width."""
        first = main_face(detector.detect(images[0]), Box.of(images[0]))
        assert first
        region = Box.around(first.box.centre, first.box.w / zoom, first.box.w / zoom)
        pictures, blushes, box = [enlarged(image, region, width, width) for image in images], [], None
        for picture in pictures:
            face = main_face(detector.detect(picture), Box.of(picture))
            box = face.box if face else box or Box.around((width / 2, width / 2), zoom * width, zoom * width)
            oval = np.zeros((width, width), np.float32)
            cv2.ellipse(oval, (box.centre, (box.w, 1.05 * box.h), 0), (1,), -1)
            blushes.append(picture * BLOOD * cv2.blur(oval, (7, 7))[..., None])
        return cls(pictures, blushes)


@dataclass(frozen=True)
class Take:
    seconds: float = 20
    fps: float = 30
    pulse: Wave = lambda _: 0.0  # the relative change of green
    sway: float = 0.0  # pixels
    drift: float = 0.0  # pixels a second
    lamp: Wave = lambda _: 0.0  # the relative change of the light
    lamp_colour: tuple[float, float, float] = (1, 1, 1)
    light: float = 1.0
    noise: float = 2.0  # grey levels
    dropped: float = 0.0
    seed: int = 0

    def frames(self, subject: Subject) -> Iterator[tuple[float, Image]]:
        random, side = np.random.default_rng(self.seed), len(subject.pictures[0])
        grain = self.noise * random.standard_normal((2 * side, 2 * side, 3), np.float32)
        rhythms, phases = random.uniform(0.05, (0.2, 0.5, 1.5), (3, 3)), random.uniform(0, 7, (3, 3))
        heading, slope = random.uniform(0, 7), np.linspace(-1, 1, side)
        shown = _to_and_fro(len(subject.pictures), random)
        for time in np.arange(0, self.seconds, 1 / self.fps):
            index = next(shown)
            if time and random.random() < self.dropped:
                continue
            x, y, turn = self.sway * np.sin(2 * np.pi * rhythms * time + phases) @ (0.7, 0.3, 0.08)
            travel = self.drift * (time - self.seconds / 2)
            matrix = cv2.getRotationMatrix2D((side / 2, side), 0.2 * turn, 1)
            matrix[:, 2] += x + travel * np.cos(heading), y / 2 + travel * np.sin(heading)
            picture: Array = subject.pictures[index] + subject.blushes[index] * np.float32(self.pulse(time))
            picture = cv2.warpAffine(picture, matrix, (side, side), borderMode=cv2.BORDER_REFLECT)
            lit = self.light * (1 + self.lamp(time) * np.array(self.lamp_colour))
            picture *= np.outer(1 + 0.003 * x * slope, lit).astype(
                np.float32
            )  # a moving head's shading changes
            top, left = random.integers(side, size=2)
            yield float(time), cv2.add(picture, grain[top : top + side, left : left + side], dtype=cv2.CV_8U)


def _to_and_fro(count: int, random: np.random.Generator) -> Iterator[int]:
    """It turns at random, since a loop would be a rhythm of its own."""
    index = 0
    while True:
        for goal in (count - 1 - random.integers(count // 3 + 1), random.integers(count // 3 + 1)):
            yield from range(index, goal, 1 if goal > index else -1) if goal != index else [index]
            index = int(goal)


def sine(bpm: float, amplitude: float) -> Wave:
    return lambda time: amplitude * float(np.sin(2 * np.pi * bpm / 60 * time))


def write_video(
    path: Path,
    frames: Iterable[tuple[float, Image]],
    crf: int = 0,
    key_every: int = 250,
    sound: Array | None = None,
    sound_from: float = 0.0,
) -> Path:
    """H.264, which is lossless at a `crf` of 0. `sound` is mono floats at `SOUND_RATE`."""
    with av.open(str(path), "w") as container:
        options = {"preset": "veryfast" if crf else "ultrafast", "crf": str(crf), "g": str(key_every)}
        video = container.add_stream("libx264" if crf else "libx264rgb", 30, options=options)
        assert isinstance(video, av.VideoStream)
        codec = video.codec_context
        codec.pix_fmt, codec.thread_count = "yuv420p" if crf else "rgb24", 1
        video.time_base = codec.time_base = TICK
        audio = None if sound is None else container.add_stream("aac", SOUND_RATE, layout="mono")
        for time, image in frames:
            if not codec.is_open:
                codec.height, codec.width = image.shape[:2]
            picture = av.VideoFrame.from_ndarray(image, format="rgb24")
            picture.pts, picture.time_base = round(time / TICK), TICK
            container.mux(video.encode(picture))
        container.mux(video.encode(None))
        if audio and sound is not None:
            piece = av.AudioFrame.from_ndarray(sound.astype(np.float32)[None], "fltp", "mono")
            piece.sample_rate, piece.time_base = SOUND_RATE, Fraction(1, SOUND_RATE)
            piece.pts = round(sound_from * SOUND_RATE)
            container.mux(audio.encode(piece) + audio.encode(None))
    return path
