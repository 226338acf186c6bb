"""Push the programme to an RTMP server, and keep trying."""

import os
import select
from contextlib import closing, suppress
from subprocess import Popen
from urllib.parse import urlsplit

from camop.core.worker import Worker
from camop.errors import CamopError
from camop.service.output import remux
from camop.service.output.broadcast import Broadcast, Piece, Subscriber

BACKLOG, RETRY, STUCK = 6.0, 2.0, 15.0  # seconds
SETTLED = 3  # keyframes taken, after which the server has plainly accepted the stream


class Push:
    def __init__(self, url: str, broadcast: Broadcast) -> None:
        self._url, self._broadcast = url, broadcast
        self.worker = Worker("push", self._push, RETRY, low_priority=True)
        self.worker.start()

    def close(self) -> None:
        self.worker.close(1)

    def _push(self) -> None:
        with closing(self._broadcast.tap(BACKLOG)) as tap, remux.start("flv", "pipe:0", self._url) as process:
            with suppress(BrokenPipeError):
                self._pour(tap, process)
            process.kill()
            cause = process.communicate()[1].decode(errors="replace").strip() or "it takes no more"
        if not (tap.ended or self.worker.stopping):
            host = urlsplit(self._url).hostname
            raise CamopError(f"The push to {host} failed ({cause}). Check the network and the stream key.")

    def _pour(self, tap: Subscriber, process: Popen[bytes]) -> None:
        assert process.stdin
        pipe, keys = process.stdin.fileno(), 0
        os.set_blocking(pipe, False)
        while not (self.worker.stopping or tap.ended) and process.poll() is None:
            piece = tap.read(0.2) or Piece(b"", None)
            data, keys = piece.data, keys + piece.key
            if keys > SETTLED:
                self.worker.fault = None
            while data:
                if not select.select([], [pipe], [], STUCK)[1]:
                    return
                data = data[os.write(pipe, data) :]
