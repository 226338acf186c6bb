"""Put the programme into another container, without encoding it again.

It runs in its own process, since FFmpeg can hold Python's lock while it waits for a disk or a server.
"""

import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path
from typing import Any

from camop.core.paths import PACKAGE

TICK = Fraction(1, 90000)  # of every stream in a transport stream
KINDS = {
    "mp4": ("mp4", {"movflags": "faststart"}),
    "streamed mp4": ("mp4", {"movflags": "frag_keyframe+delay_moov+default_base_moof"}),
    "flv": ("flv", {"flvflags": "no_duration_filesize", "rw_timeout": "10000000"}),
}


def start(kind: str, source: str, target: str, folder: Path | None = None) -> subprocess.Popen[bytes]:
    """Both ends are FFmpeg's URLs. The target may hold a stream key, so it is kept off the command line."""
    return subprocess.Popen(
        [sys.executable, "-Pm", __name__, kind, source],
        env=os.environ | {"CAMOP_TARGET": target, "PYTHONPATH": str(PACKAGE.parent)},
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,  # Ctrl-C is for camop, which lets this finish
    )


def _remux(kind: str, source: str, target: str) -> None:
    import av

    container, options = KINDS[kind]
    with (
        av.open(source, format="mpegts", options={"analyzeduration": "2000000"}) as reading,
        av.open(target, "w", container, container_options=options) as writing,
    ):
        copies: dict[int, Any] = {s.index: writing.add_stream_from_template(s) for s in reading.streams}
        video, sound = reading.streams.video[0], reading.streams.audio[0]
        bare = av.BitStreamFilterContext("aac_adtstoasc", sound)  # a streamed MP4 does not do it by itself
        zero = video.start_time or 0
        for packet in reading.demux():
            if (
                packet.pts is not None
                and packet.dts is not None
                and packet.pts >= zero
                and not packet.is_corrupt
            ):
                packet.pts, packet.dts = packet.pts - zero, packet.dts - zero
                copy = copies[packet.stream_index]
                for ready in bare.filter(packet) if packet.stream is sound else [packet]:
                    ready.stream, ready.time_base = copy, TICK
                    writing.mux(ready)


if __name__ == "__main__":
    os.nice(10)
    try:
        _remux(sys.argv[1], sys.argv[2], os.environ["CAMOP_TARGET"])
    except Exception as error:
        sys.exit(getattr(error, "strerror", None) or "it holds no pictures")  # never the URL
