"""Pictures and sound, each stamped on the host's clock, into one MPEG transport stream.

That format has no index to finish, so it plays however it is cut off, and can be joined at any keyframe.
"""

from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import av.filter
import cv2
import numpy as np
from av.video.frame import PictureType

from camop.core.geometry import Image
from camop.media.microphone import RATE, Chunk

PACKET = 188
SOUND_KILOBITS = 128
KEY_SECONDS = 2
SLACK = 0.65  # frames by which a picture may be early or late; over a half, so that jitter causes no judder
# Stretch by up to 48 samples a second, which nobody hears; pad or trim only when 20 ms out.
KEEP_TIME = f"{RATE}:async=48:min_hard_comp=0.02:first_pts=0"
MUXING = {"flush_packets": "1", "max_interleave_delta": "1000000", "pat_period": "9999", "sdt_period": "9999"}
MUXING |= {"max_delay": "100000"}
IDR_SLICE, PARAMETERS = 5, 7
Emit = Callable[[bytes, float | None], object]  # some of the stream; its time, if a player can begin there


def hardware_encoder(devices: Path = Path("/sys/class/video4linux")) -> str | None:
    """A Pi 4 has one. A Pi 5 has none."""
    names = (name.read_text().strip() for name in devices.glob("*/name"))
    return "h264_v4l2m2m" if "bcm2835-codec-encode" in names else None


class Encoder:
    """The frame rate is constant, as editors like it. `start` is the time of the first picture."""

    def __init__(
        self,
        size: tuple[int, int],
        fps: int,
        kilobits: int,
        start: float,
        emit: Emit,
        hardware: str | None = None,
    ) -> None:
        self.size, self._fps, self._start, self._emit = size, fps, start, emit
        self._container = av.open(self, "w", "mpegts", container_options=MUXING, buffer_size=PACKET * 348)
        self._codec = self._open(hardware, kilobits)
        self._video = self._container.add_stream("libx264", fps, width=size[0], height=size[1])
        self._video.codec_context.options = {
            "preset": "ultrafast",
            "threads": "1",
        }  # it only describes the track
        self._audio = self._container.add_stream("aac", RATE, layout="stereo", bit_rate=SOUND_KILOBITS * 1000)
        self._audio.codec_context.options = {"aac_coder": "fast"}
        self._timing = graph = av.filter.Graph()
        source = graph.add_abuffer(
            sample_rate=RATE, format="fltp", layout="stereo", time_base=Fraction(1, RATE)
        )
        graph.link_nodes(source, graph.add("aresample", KEEP_TIME), graph.add("abuffersink")).configure()
        self._picture: av.VideoFrame | None = None
        self._slot = self._sounded = 0  # the next picture's number; the next sample's
        self._parameters = b""
        self._keys: deque[float] = deque()  # the times of those that the muxer has yet to write
        self.wants_key = False

    @property
    def name_of_codec(self) -> str:
        return str(self._codec.name)

    def show(self, image: Image, time: float, hurried: bool = False) -> None:
        """Missing pictures are filled with the one before, unless the encoder is `hurried`."""
        due = (time - self._start) * self._fps
        if due < self._slot - SLACK:
            return
        if hurried and due > self._slot + SLACK:
            self._slot = round(due)
        self.hold(time)
        planes: Image = cv2.cvtColor(image, cv2.COLOR_RGB2YUV_I420)
        self._picture = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
        self._encode(self._picture)

    def hold(self, time: float) -> None:
        while self._picture and (time - self._start) * self._fps > self._slot + SLACK:
            self._encode(self._picture)

    def hear(self, chunk: Chunk) -> None:
        frame = av.AudioFrame.from_ndarray(chunk.samples, "fltp", "stereo")
        frame.sample_rate, frame.time_base = RATE, Fraction(1, RATE)
        frame.pts = first = round((chunk.time - self._start) * RATE)
        if first + frame.samples <= self._sounded - RATE // 50:
            return  # silence has stood in for it already
        self._sounded = first + frame.samples
        self._timing.push(frame)
        with suppress(av.BlockingIOError):
            while isinstance(timed := self._timing.pull(), av.AudioFrame):
                self._container.mux(self._audio.encode(timed))

    def hush(self, time: float) -> None:
        """Keep the sound going until `time`, with silence if need be."""
        while (time - self._start) * RATE > self._sounded + 2048:
            self.hear(Chunk(self._start + self._sounded / RATE, np.zeros((2, 2048), np.float32)))

    def close(self) -> None:
        with self._container:
            self.hush(self._start + self._slot / self._fps)
            self._mux(self._codec.encode(None))
            self._container.mux(self._audio.encode(None))

    def write(self, data: bytes) -> None:
        """For the muxer. It repeats its table of contents only before keyframes, and that marks them."""
        starts = [i for i in range(0, len(data), PACKET) if data[i + 1 : i + 3] == b"\x40\x00"]
        for begin, end in zip([0, *starts], [*starts, len(data)], strict=True):
            if end > begin:
                self._emit(data[begin:end], self._keys.popleft() if begin in starts and self._keys else None)

    def _open(self, hardware: str | None, kilobits: int) -> av.VideoCodecContext:
        if hardware:
            with suppress(av.FFmpegError, ValueError):
                return self._codec_called(hardware, kilobits, {})
        rate = {"maxrate": f"{kilobits}k", "bufsize": f"{2 * kilobits}k", "forced-idr": "1"}
        return self._codec_called("libx264", kilobits, {"preset": "ultrafast", "tune": "zerolatency"} | rate)

    def _codec_called(self, name: str, kilobits: int, options: dict[str, str]) -> av.VideoCodecContext:
        codec = av.CodecContext.create(name, "w")
        assert isinstance(codec, av.VideoCodecContext)
        (codec.width, codec.height), codec.pix_fmt = self.size, "yuv420p"
        codec.framerate, codec.time_base = Fraction(self._fps), Fraction(1, self._fps)
        codec.bit_rate, codec.gop_size, codec.max_b_frames = kilobits * 1000, KEY_SECONDS * self._fps, 0
        codec.options = {**options, "colorspace": "smpte170m", "color_range": "tv"}  # as OpenCV converts
        codec.open()
        return codec

    def _encode(self, picture: av.VideoFrame) -> None:
        picture.pts, picture.time_base = self._slot, Fraction(1, self._fps)
        picture.pict_type = PictureType.I if self.wants_key else PictureType.NONE
        self._slot, self.wants_key = self._slot + 1, False
        self._mux(self._codec.encode(picture))

    def _mux(self, packets: "Iterable[av.Packet[Any]]") -> None:
        for made in packets:
            self._parameters, content = with_parameters(self._parameters, bytes(made), made.is_keyframe)
            if content:
                packet = av.Packet(content)
                packet.stream, packet.is_keyframe = self._video, made.is_keyframe
                packet.pts = packet.dts = made.pts
                packet.time_base, packet.duration = Fraction(1, self._fps), 1
                self._keys.extend([self._start + (made.pts or 0) / self._fps] * made.is_keyframe)
                self._container.mux(packet)


def with_parameters(known: bytes, content: bytes, key: bool) -> tuple[bytes, bytes]:
    """The Pi's encoder describes its stream once, in a packet of its own. Every keyframe needs that."""
    if known and not key:
        return known, content
    units = content.split(b"\0\0\1")[1:]
    kinds = [unit[0] & 31 for unit in units if unit]
    if PARAMETERS in kinds:
        known = b"".join(b"\0\0\0\1" + unit.rstrip(b"\0") for unit in units if unit[0] & 31 in (7, 8))
        return known, content if IDR_SLICE in kinds else b""
    return known, known + content
