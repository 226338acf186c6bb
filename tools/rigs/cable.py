"""A USB cable to the virtual board, which can be unplugged, go dead or turn noisy."""

import os
import pty
import select
import threading
import tty
from pathlib import Path
from random import Random

from camop.core.worker import Worker


class Cable:
    """The host opens `port`, a link like those of /dev/serial/by-id."""

    def __init__(self, board_port: str, port: Path) -> None:
        self.port, self._random, self._lock = port, Random(0), threading.RLock()
        self._board = os.open(board_port, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
        self._ends: tuple[int, int] | None = None
        self.dead = False
        self.noise = 0.0  # the share of bytes that are damaged
        self.carried = bytearray()  # the last that the host sent
        self.plug()
        self._worker = Worker("cable", self._carry, 0)
        self._worker.start()

    def close(self) -> None:
        self._worker.close()
        self.unplug()
        os.close(self._board)

    def plug(self) -> None:
        with self._lock:
            self._ends = far, near = pty.openpty()
            tty.setraw(near)
            os.set_blocking(far, False)
            self.port.symlink_to(os.ttyname(near))

    def unplug(self) -> None:
        with self._lock:
            self.port.unlink(missing_ok=True)
            for end in self._ends or ():
                os.close(end)
            self._ends = None

    def _carry(self) -> None:
        ready = select.select([self._board, *(self._ends or ())[:1]], [], [], 0.01)[0]
        with self._lock:
            for source in ready:
                if source == self._board or (self._ends and source == self._ends[0]):
                    data = os.read(source, 4096)
                    if self._ends and not self.dead:
                        self._deliver(data, source == self._board, self._ends[0])

    def _deliver(self, data: bytes, to_host: bool, host: int) -> None:
        if not to_host:
            self.carried = (self.carried + data)[-4096:]
        if self.noise:
            data = bytes(
                self._random.randrange(256) if self._random.random() < self.noise else b for b in data
            )
        os.write(host if to_host else self._board, data)
