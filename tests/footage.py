"""Videos for the index, and an index of them that tests can copy."""

from fractions import Fraction
from functools import cache

import av
import numpy as np
from pictures import COLLINS, HOPPER, scene

SIZE = (480, 272)
LEFT, RIGHT = (140, 110), (340, 110)
# Seconds, who is in view, and how bright. At 3 s a face changes hands with no cut; at 5 s there is one.
STORY = (
    (1, (), 1),
    (2, ((COLLINS, *LEFT),), 1),
    (1, ((HOPPER, *LEFT),), 1),
    (1, (), 1),
    (2, ((HOPPER, *LEFT), (COLLINS, *RIGHT)), 0.6),
)
TIMES = {COLLINS: [(1, 3), (5, 7)], HOPPER: [(3, 4), (5, 7)]}


@cache
def picture(people, light, size=SIZE, face=56):
    return (scene(*people, size=size, face=face) * light).astype(np.uint8)


def story(times=1, rate=12):
    return [
        picture(people, light)
        for seconds, people, light in STORY * times
        for _ in range(round(seconds * rate))
    ]


def video(path, images, rate=12, codec="libx264", pixels="yuv420p", start=0, kept=None, sound=False, **more):
    """`kept` says which pictures are written, by number. `more` is set on the encoder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", more.pop("format", None)) as container:
        options = {"preset": "superfast", "g": "24"} | more.pop("options", {}) if codec == "libx264" else {}
        stream = container.add_stream(codec, rate, options)
        audio = container.add_stream("aac", 8000, layout="mono") if sound else None
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = *images[0].shape[:2], pixels
        if turn := more.pop("rotation", 0):
            stream.set_display_rotation(turn)
        container.metadata.update(more.pop("tags", {}))
        for name, value in more.items():
            setattr(encoder, name, value)
        for number, image in enumerate(images):
            if kept is None or kept(number):
                frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
                frame.pts, frame.time_base = number + round(start * rate), 1 / Fraction(rate)
                container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
        if audio:  # a beep from 1.5 to 2 s
            times = np.arange(round(len(images) / rate * 8000)) / 8000
            wave = np.sin(2000 * times) * (np.abs(times - 1.75) < 0.25) / 2
            frame = av.AudioFrame.from_ndarray(wave[None].astype(np.float32), "fltp", "mono")
            frame.sample_rate, frame.pts = 8000, 0
            container.mux(audio.encode(frame) + audio.encode(None))
    return path
