"""A clapperboard: a flash and a beep together every few seconds, and how far apart a video has them."""

import heapq
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from random import Random

import av
import numpy as np

from camop.core.geometry import Array
from camop.media.microphone import RATE, Chunk
from camop.media.stream_clock import Timeline
from camop.service.output.encoder import Encoder

EVERY, LASTS, FPS = 10.0, 0.3, 30
SIZE, CHUNK = (32, 18), 2048
DROPPED = 0.02


def film_claps(path: Path, seconds: float, drift: float) -> dict[int, float]:
    """In virtual time. The camera runs `drift` slow, and the microphone as much fast and with jitter.

    Gives, for each clap, how long after it the first frame that shows it was exposed.
    """
    chance, late = Random(0), dict[int, float]()

    def pictures() -> Iterator[tuple[float, float, Array]]:
        for number in range(round(seconds * FPS)):
            exposed = number * (1 + drift) / FPS
            if not number or chance.random() > DROPPED:
                if lit := exposed >= EVERY and exposed % EVERY < LASTS:
                    late.setdefault(int(exposed // EVERY), exposed % EVERY)
                yield exposed + 0.08, exposed, np.full((SIZE[1], SIZE[0], 3), 255 * lit, np.uint8)

    def sound() -> Iterator[tuple[float, float, Array]]:
        timeline, arrived = Timeline(), 0.0
        for first in range(0, round(seconds * RATE), CHUNK):
            times = (first + np.arange(CHUNK)) / RATE / (1 + drift)
            beep = (times >= EVERY) * (times % EVERY < LASTS)
            wave = 0.5 * np.sin(times * 6000) * beep if beep.any() else beep
            arrived = max(arrived, times[-1] + chance.expovariate(100))
            start = timeline.place((first + CHUNK) / RATE, arrived) - CHUNK / RATE
            yield arrived, start, np.array([wave, wave], np.float32)

    with (
        path.open("wb") as file,
        closing(Encoder(SIZE, FPS, 200, 0, lambda data, _: file.write(data))) as encoder,
    ):
        for _, time, content in heapq.merge(pictures(), sound(), key=lambda event: event[0]):
            encoder.show(content, time) if content.ndim == 3 else encoder.hear(Chunk(time, content))
    return late


def claps_in(path: Path) -> tuple[Array, Array]:
    """When each flash begins, and each beep."""
    flashes, beeps = [-EVERY], [-EVERY]
    with av.open(str(path)) as video:
        for frame in video.decode():
            if isinstance(frame, av.VideoFrame):
                if (time := frame.time or 0) - flashes[-1] > 2 * LASTS and frame.to_ndarray()[0, 0] > 128:
                    flashes.append(time)
            elif isinstance(frame, av.AudioFrame) and frame.time and frame.time - beeps[-1] > 2 * LASTS:
                loud = np.abs(frame.to_ndarray()[0]) > 0.2
                beeps += [frame.time + int(loud.argmax()) / RATE] if loud.any() else []
    return np.array(flashes[1:]), np.array(beeps[1:])
