"""Tell systemd that the service is ready, how it is, and that it is still alive."""

import os
import socket
import time
from contextlib import suppress
from math import inf
from pathlib import Path


def runtime_file(name: str) -> Path | None:
    """A file that outlives a restart of the service, but not of the computer. None outside the service."""
    folder = os.environ.get("RUNTIME_DIRECTORY")
    return Path(folder, name) if folder else None


class Notifier:
    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._interval = min(int(os.environ.get("WATCHDOG_USEC", 10**7)) / 4e6, 1.0)
        self._fed = -inf
        self._status: str | None = None

    def alive(self, status: str) -> None:
        """Call it from the frame loop, so that a hang there starves the watchdog."""
        if status != self._status or time.monotonic() - self._fed >= self._interval:
            # Each says that it is ready, since any one message is dropped if systemd's queue is full.
            self.send(["READY=1", f"STATUS={status}", "WATCHDOG=1"])
            self._status, self._fed = status, time.monotonic()

    def send(self, lines: list[str]) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
                manager.sendto("\n".join(lines).encode(), socket.MSG_DONTWAIT, self._address)
