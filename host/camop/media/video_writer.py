"""Write frames to an H.264 video file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av

from camop.core.geometry import Image
from camop.errors import CamopError

TICK = Fraction(1, 1000)


@contextmanager
def recording(path: Path) -> Iterator[Callable[[Image, float], None]]:
    """Gives a function that takes each picture and its time, in seconds from any origin."""
    try:
        with av.open(str(path.absolute()), "w") as container:
            stream = container.add_stream("libx264", 30, options={"preset": "ultrafast", "crf": "25"})
            encoder = stream.codec_context
            encoder.pix_fmt = "yuv420p"
            stream.time_base = encoder.time_base = TICK
            start, last = None, -1

            def write(image: Image, time: float) -> None:
                nonlocal start, last
                if start is None:
                    start = time
                    encoder.height, encoder.width = (side + side % 2 for side in image.shape[:2])
                picture = av.VideoFrame.from_ndarray(image, format="rgb24")
                picture.pts = last = max(round((time - start) / TICK), last + 1)
                picture.time_base = TICK
                container.mux(stream.encode(picture))

            try:
                yield write
            finally:
                if start is not None:
                    container.mux(stream.encode(None))
    except (av.FFmpegError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise CamopError(
            f"{path}: cannot be written ({cause}). Name an .mp4 in a folder that exists."
        ) from error
