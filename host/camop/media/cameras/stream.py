"""USB cameras through V4L2, and network cameras such as RTSP and MJPEG."""

import errno
import time
from collections.abc import Generator
from contextlib import suppress

import av
from av.container import InputContainer
from av.format import Flags

from camop.errors import CamopError
from camop.media.frame import Frame
from camop.media.stream_clock import Timeline
from camop.media.video import ANY_TAGS, Upright

TO_OPEN, TO_READ = 5.0, 1.5  # seconds
PROMPT = {"fflags": "nobuffer", "analyzeduration": "200000", "fpsprobesize": "0", "rtsp_transport": "tcp"}
USB = {"video_size": "1280x720", "framerate": "30"}
CURES = {
    errno.EACCES: "Run `sudo usermod -aG video $USER` and log in again.",
    errno.EBUSY: "Stop the program that holds it.",
}


def public_name(source: str) -> str:
    """A URL may hold a password, before its host or in its query."""
    return source.rpartition("@")[2].partition("?")[0]


def open_network(url: str) -> InputContainer:
    container: InputContainer = av.open(url, "r", options=PROMPT, timeout=(TO_OPEN, TO_READ), **ANY_TAGS)
    return container


def frames(source: str) -> Generator[Frame, None, None]:
    cause, cure = "it has stopped", "Check its cable and power, or name another with --camera."
    try:
        with open_network(source) if "://" in source else _open_usb(source) as container:
            yield from _decoded(container)
    except av.ExitError:
        cause = "it does not answer"
    except (av.FFmpegError, OSError) as error:
        cause, cure = str(error.strerror), CURES.get(error.errno or 0, cure)
    raise CamopError(f"Camera {public_name(source)} gives no picture ({cause}). {cure}")


def _open_usb(device: str) -> InputContainer:
    # Uncompressed, USB 2 carries only 10 frames a second at this size. Not every camera offers MJPEG.
    with suppress(ValueError):
        return av.open(device, format="v4l2", options=USB | {"input_format": "mjpeg"})
    return av.open(device, format="v4l2", options=USB)


def _decoded(container: InputContainer) -> Generator[Frame, None, None]:
    stamped = Flags.no_timestamps not in Flags(container.format.flags)
    for stream in container.streams.video[:1]:
        upright, timeline = Upright(stream), Timeline()
        for packet in container.demux(stream):
            arrived = time.monotonic()
            with suppress(av.InvalidDataError):  # one damaged picture is no reason to hang up
                for picture in stream.decode(packet):
                    stamp = picture.time if stamped else None
                    placed = arrived if stamp is None else timeline.place(stamp, arrived)
                    yield Frame(upright(picture), placed, key=picture.key_frame)
