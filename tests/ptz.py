"""A VISCA camera on loopback, written from the protocol alone. Its speed codes are far from even."""

import socket
import time
from bisect import bisect
from contextlib import suppress

from camop.core.optics import Angles
from camop.core.worker import Worker


class Ptz:
    """It stands in for the virtual board too, so that the studio renders from its angles."""

    def __init__(self, units=14.4, pan_digits=4, rightward=1):
        self._units, self._pan_digits, self._rightward = units, pan_digits, rightward
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self._socket.settimeout(0.005)
        self.url = f"visca://127.0.0.1:{self._socket.getsockname()[1]}"
        self.history, self.speeds, self._wanted, self.limits = (
            [(time.monotonic(), 0.0, 0.0)],
            [0, 0],
            [0, 0],
            {},
        )
        self._worker = Worker("ptz", self._step, 0)
        self._worker.start()

    @property
    def pan(self):
        return self.history[-1][1]

    def close(self):
        self._worker.close()
        self._socket.close()

    def angles_at(self, moment):
        return Angles(*self.history[max(bisect(self.history, (moment,)) - 1, 0)][1:])

    def _step(self):
        (then, *angles), now = self.history[-1], time.monotonic()
        push = 400 * (now - then)
        self.speeds = [
            v + max(-push, min(wanted - v, push)) for v, wanted in zip(self.speeds, self._wanted, strict=True)
        ]
        self.history.append((now, *(a + v * (now - then) for a, v in zip(angles, self.speeds, strict=True))))
        with suppress(TimeoutError):
            message, peer = self._socket.recvfrom(64)
            words, reply = message[8:].hex(), "9041ff"
            if words.startswith("81010601"):
                pan, tilt, across, upward = message[12:16]
                ways = {1: -1, 2: 1, 3: 0}[across], {1: 1, 2: -1, 3: 0}[upward]
                self._wanted = [
                    way * (0.9 * code + 0.13 * code**2) for way, code in zip(ways, (pan, tilt), strict=True)
                ]
            elif words.startswith("8101060700") and len(message) == 19 + self._pan_digits:
                half, pan = 16**self._pan_digits // 2, int(words[13:-10:2], 16)
                self.limits[message[13]] = self._rightward * ((pan + half) % (2 * half) - half) / self._units
            elif words == "81090612ff":
                pan, tilt = (round(angle * self._units) for angle in self.history[-1][1:])
                digits = (
                    f"{self._rightward * pan & 0xFFFFF:05x}"[-self._pan_digits :] + f"{tilt & 0xFFFF:04x}"
                )
                reply = "9050" + "".join(f"0{digit}" for digit in digits) + "ff"
            self._socket.sendto(
                bytes([1, 0x11, 0, len(reply) // 2]) + message[4:8] + bytes.fromhex(reply), peer
            )
