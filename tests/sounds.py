"""A microphone on loopback."""

import socket
import struct
import time
from contextlib import closing, suppress

import numpy as np

from camop.core.worker import Worker

WAV = (
    b"RIFF\xff\xff\xff\xffWAVEfmt "
    + struct.pack("<IHHIIHH", 16, 1, 1, 44100, 88200, 2, 16)
    + b"data\xff\xff\xff\xff"
)


class Microphone:
    """Mono at 44.1 kHz, with a tone of the given `loudness`; None unplugs it."""

    def __init__(self):
        self.loudness, self._server = 0.25, socket.create_server(("127.0.0.1", 0))
        self._server.settimeout(0.1)
        self.url = f"tcp://127.0.0.1:{self._server.getsockname()[1]}"
        self._worker = Worker("tone", self._serve, 0)
        self._worker.start()

    def close(self):
        self._worker.close()
        self._server.close()

    def _serve(self):
        with suppress(OSError), closing(self._server.accept()[0]) as listener:
            listener.sendall(WAV)
            due, tone = time.monotonic(), np.sin(np.arange(882) * 2 * np.pi / 98)
            while (loudness := self.loudness) is not None and not self._worker.stopping:
                time.sleep(max((due := due + 0.02) - time.monotonic(), 0))
                listener.sendall((32767 * loudness * tone).astype("<i2").tobytes())
