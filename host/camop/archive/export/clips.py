"""Cut a stretch out of a video, to the frame: upright H.264 and AAC, which plays anywhere."""

from fractions import Fraction
from pathlib import Path

import av
from av.container import OutputContainer

from camop.archive.export.times import clock
from camop.archive.query import Appearance
from camop.core.geometry import Image
from camop.core.storage import replacing
from camop.errors import CamopError
from camop.media.sparse_decode import decoded, packets_of, probe
from camop.media.video import Clock, Upright, opened

TICK, RATE = Fraction(1, 90000), 48000
RUN_UP = 1.0  # seconds before the start, and after the end, within which the sound may be stored


def clip_name(appearance: Appearance) -> str:
    file = appearance.file
    return f"{file.path.stem[:50]}_{file.id}_{clock(appearance.start).replace(':', '-')}.mp4"


def cut_clip(source: Path, start: float, end: float, target: Path) -> None:
    footage = probe(source)
    with (
        replacing(target) as draft,
        opened(source) as (container, video),
        av.open(str(draft), "w", "mp4", options={"movflags": "faststart"}) as output,
    ):
        sounds = [stream for stream in container.streams.audio if stream.codec_context][:1]
        clip, upright, times = (
            Clip(output, footage.rate, bool(sounds)),
            Upright(video),
            Clock(video, footage.origin),
        )
        if footage.seekable and start > RUN_UP:
            container.seek(round((footage.origin + start - RUN_UP) * av.time_base))
        time, held = 0.0, None
        for packet in packets_of(container, video, *sounds):
            for frame in decoded(packet.stream, packet):
                if isinstance(frame, av.AudioFrame):
                    at = frame.time - (times.origin or 0) if frame.time is not None else time
                    if start <= at + frame.samples / frame.sample_rate / 2 < end:
                        clip.hear(frame, at - start)
                elif (time := times.time_of(frame)) <= start + times.interval / 2:
                    held = frame  # it is the one on screen at the start, unless a later one is
                elif time < end - times.interval / 2:
                    if held:
                        clip.show(upright(held), 0)
                    clip.show(upright(frame), time - start)
                    held = None
            if time > end + RUN_UP:
                break
        if held:
            clip.show(upright(held), 0)
        if not clip.finish():
            raise CamopError(f"{source}: has no pictures at {clock(start)}. Index it again.")


class Clip:
    def __init__(self, output: OutputContainer, rate: float, sound: bool) -> None:
        self._output, self._shown = output, -1
        self._heard: int | None = None
        options = {"preset": "veryfast", "crf": "18", "colorspace": "smpte170m"}  # as RGB is converted
        self._video = output.add_stream("libx264", Fraction(rate).limit_denominator(1001), options=options)
        self._video.time_base = self._video.codec_context.time_base = TICK
        self._audio = output.add_stream("aac", RATE, layout="stereo") if sound else None
        self._resampler = av.AudioResampler("fltp", "stereo", RATE)
        self._waiting: list[av.AudioFrame] = []  # the file cannot begin until the picture's size is known

    def show(self, image: Image, time: float) -> None:
        height, width = (side // 2 * 2 for side in image.shape[:2])
        if self._shown < 0:
            codec = self._video.codec_context
            codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
        picture = av.VideoFrame.from_ndarray(image[:height, :width], format="rgb24")
        picture.pts = self._shown = max(round(time / TICK), self._shown + 1)
        picture.time_base = TICK
        self._output.mux(self._video.encode(picture))
        self._encode_sound()

    def hear(self, frame: av.AudioFrame, time: float) -> None:
        self._heard = max(round(time * RATE), 0) if self._heard is None else self._heard
        frame.pts = None
        for piece in self._resampler.resample(frame):
            piece.pts, piece.time_base = self._heard, Fraction(1, RATE)
            self._heard += piece.samples
            self._waiting.append(piece)

    def finish(self) -> bool:
        if self._shown < 0:
            return False
        self._output.mux(self._video.encode(None))
        self._encode_sound()
        if self._audio:
            self._output.mux(self._audio.encode(None))
        return True

    def _encode_sound(self) -> None:
        while self._audio and self._waiting:
            self._output.mux(self._audio.encode(self._waiting.pop(0)))
