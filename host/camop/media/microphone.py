"""Sound from an ALSA device or a network stream, on the host's clock."""

import os
import time
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer

from camop.core.geometry import Array
from camop.errors import CamopError
from camop.media.cameras.stream import open_network, public_name
from camop.media.stream_clock import Timeline

RATE, LEAST = 48000, 800  # samples a second, and in a chunk
CARDS = Path("/proc/asound")


class Chunk(NamedTuple):
    time: float  # of the first sample
    samples: Array  # float32, two channels by time


def usb_microphone(cards: Path = CARDS) -> str | None:
    """By name, since a card's number can change when it is plugged in again."""
    for card in sorted(cards.glob("card[0-9]*")):
        if (card / "usbid").exists() and any(card.glob("pcm*c")):
            return f"plughw:CARD={(card / 'id').read_text().strip()}"
    return None


def chunks(source: str) -> Generator[Chunk, None, None]:
    cause = "it has stopped"
    try:
        with open_network(source) if "://" in source else _open_alsa(source) as container:
            for stream in container.streams.audio[:1]:
                yield from _timed(container.decode(stream))
    except (av.FFmpegError, OSError) as error:
        cause = str(error.strerror)
    raise CamopError(f"Microphone {public_name(source)} gives no sound ({cause}). Check its cable.")


def _timed(decoded: Iterator[av.AudioFrame]) -> Iterator[Chunk]:
    """Samples are counted, since ALSA stamps them with the date, which can jump."""
    gathered, resampler, timeline = av.AudioFifo(), av.AudioResampler("fltp", "stereo", RATE), Timeline()
    for piece in decoded:
        piece.pts = None
        gathered.write(piece)  # ALSA may give a millisecond at a time
        if gathered.samples >= LEAST and (sound := gathered.read()):
            end = timeline.place(gathered.samples_read / sound.sample_rate, time.monotonic())
            start, sound.pts = end - sound.samples / sound.sample_rate, None
            for frame in resampler.resample(sound):
                yield Chunk(start, frame.to_ndarray())
                start += frame.samples / RATE


def _open_alsa(device: str) -> InputContainer:
    # PyAV brings its own ALSA, which looks for its configuration where it was built.
    os.environ.setdefault("ALSA_CONFIG_DIR", "/usr/share/alsa")
    return av.open(device, format="alsa", options={"sample_rate": str(RATE)})
