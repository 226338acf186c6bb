"""A network camera on loopback, which serves frames as MJPEG and can hang or vanish."""

import socket
import time
from collections.abc import Callable
from contextlib import closing, suppress

import cv2

from camop.core.worker import Worker
from camop.media.cameras import Frames

GREETING = b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=x\r\n\r\n"
PART = b"--x\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n"


class Webcam:
    def __init__(self, frames: Callable[[], Frames]) -> None:
        self._frames, self.hung, self.gone = frames, False, False
        self._server = socket.create_server(("127.0.0.1", 0))
        self._server.settimeout(0.1)
        self.url = f"http://127.0.0.1:{self._server.getsockname()[1]}/"
        self._worker = Worker("webcam", self._serve, 0)
        self._worker.start()

    def close(self) -> None:
        self._worker.close()
        self._server.close()

    def _serve(self) -> None:
        with (
            suppress(OSError),
            closing(self._server.accept()[0]) as viewer,
            closing(self._frames()) as frames,
        ):
            viewer.settimeout(1)
            viewer.recv(4096)
            viewer.sendall(GREETING)
            for frame in frames:
                while self.hung and not self._worker.stopping:
                    time.sleep(0.01)
                if self.gone or self._worker.stopping:
                    return
                jpeg = cv2.imencode(".jpg", cv2.cvtColor(frame.image, cv2.COLOR_RGB2BGR))[1].tobytes()
                viewer.sendall(PART % (len(jpeg), jpeg))
