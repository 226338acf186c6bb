"""Let joysticks and OBS plug-ins drive camop like a VISCA camera. docs/studio.md lists the commands."""

import socket
import time
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

from camop.core.optics import Angles
from camop.core.worker import Worker
from camop.errors import CamopError
from camop.ptz.visca import messages as visca
from camop.ptz.visca.messages import Message, from_nibbles, to_nibbles
from camop.service.controls import Controls
from camop.settings import Visca

UNITS = 14.4  # a degree, as on most PTZ cameras
HELD = 10.0  # seconds; a joystick says nothing while it is held, so a lost stop is ended by this
ACKNOWLEDGED, DONE, UNKNOWN, IMPOSSIBLE = b"\x41", b"\x51", b"\x60\x02", b"\x61\x41"
# While a move holds the first of VISCA's two sockets, other commands are answered from the second.
ON_SECOND_SOCKET = [b"\x42", b"\x52"]
CANCELLED, CANCEL_FIRST, CANCEL_SECOND = b"\x61\x04", 0x21, 0x22
ON = 2
TRACKING_PRESETS = {80: True, 81: False}  # for joysticks that have no button for it


class ViscaServer:
    def __init__(self, settings: Visca, controls: Controls) -> None:
        self._settings, self._controls = settings, controls
        self._awaited: tuple[Message, Any] | None = None  # a move that is to be reported done, and to whom
        self._moving_until = 0.0
        self.worker = Worker("visca", self._serve, 1.0)
        self.worker.start()

    def close(self) -> None:
        self.worker.close()

    def answer(self, payload: bytes) -> list[bytes]:
        """The bodies of the replies. A move to a place is only acknowledged, until it has arrived."""
        if len(payload) < 3 or payload[0] not in (0x81, 0x88) or not payload.endswith(visca.END):
            return [UNKNOWN]
        body = list(payload[1:-1])
        if body == [1, 0, 1]:  # clear the interface
            return [b"\x50"]
        if body in ([CANCEL_FIRST], [CANCEL_SECOND]):
            return [self._cancel(body[0])]
        if body[0] == 9:
            told = self._tell(body[1:])
            return [UNKNOWN if told is None else b"\x50" + told]
        try:
            if self._glide(body):
                return [ACKNOWLEDGED]
            if not self._obey(body):
                return [UNKNOWN]
        except (CamopError, OSError):
            return [IMPOSSIBLE]
        return ON_SECOND_SOCKET if self._awaited else [ACKNOWLEDGED, DONE]

    def _serve(self) -> None:
        listen, port = self._settings.listen, self._settings.port
        with socket.socket(socket.AF_INET6 if ":" in listen else socket.AF_INET, socket.SOCK_DGRAM) as server:
            server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            try:
                server.bind((listen, port))
            except OSError as error:
                raise CamopError(
                    f"VISCA cannot listen on {listen}:{port} ({error.strerror}). Choose another."
                ) from error
            server.settimeout(0.05)
            self.worker.fault = None
            while not self.worker.stopping:
                with suppress(TimeoutError):
                    datagram, peer = server.recvfrom(64)
                    address = ip_address(peer[0])
                    if any(
                        (getattr(address, "ipv4_mapped", None) or address) in net
                        for net in self._settings.peers
                    ):
                        self._reply(server, Message.read(datagram), peer)
                if self._awaited and not self._controls.appliance.head_manager.arbiter.travelling:
                    _send(server, [DONE], *self._awaited)
                    self._awaited = None

    def _reply(self, server: socket.socket, message: Message, peer: Any) -> None:
        if message.kind == visca.CONTROL:
            server.sendto(bytes(Message(b"\x01", visca.CONTROL_REPLY, message.number)), peer)
            return
        replies = self.answer(message.payload)
        if replies == [ACKNOWLEDGED]:
            if self._awaited:
                _send(server, [DONE], *self._awaited)
            self._awaited = message, peer
        _send(server, replies, message, peer)

    def _cancel(self, which: int) -> bytes:
        if which == CANCEL_SECOND or not self._awaited:
            return bytes([0x40 + which, 5])  # nothing is running there
        self._awaited = None
        with suppress(CamopError):  # the head is gone, and the move with it
            self._controls.drive(0, 0, 0)
        return CANCELLED

    def _glide(self, body: list[int]) -> bool:
        """Whether it is a move to a place, which has now begun."""
        do = self._controls
        match body:
            case [1, 6, 2 | 3 as how, speed, _, *place] if len(place) == 8:
                origin = do.pose if how == 3 else Angles(0, 0)
                pan_by, tilt_by = from_nibbles(place[:4]) / UNITS, from_nibbles(place[4:]) / UNITS
                do.go_to(Angles(origin.pan + pan_by, origin.tilt + tilt_by), max(_share(speed), 0.05))
            case [1, 6, 4]:
                do.recall(do.appliance.settings.home)
            case [1, 4, 0x3F, 2, number] if number not in TRACKING_PRESETS:
                do.recall(str(number))
            case _:
                return False
        return True

    def _obey(self, body: list[int]) -> bool:
        do = self._controls
        match body:
            case [1, 6, 1, pan, tilt, across, upward] if {across, upward} <= {1, 2, 3}:
                ways = (
                    {visca.RIGHT: 1, visca.LEFT: -1}.get(across, 0),
                    {visca.UP: 1, visca.DOWN: -1}.get(upward, 0),
                )
                if any(ways) or time.monotonic() < self._moving_until:  # some joysticks say stop all day
                    do.drive(ways[0] * _share(pan), ways[1] * _share(tilt), HELD)
                self._moving_until = time.monotonic() + HELD * any(ways)
            case [1, 4, 0x3F, 2, number] if number in TRACKING_PRESETS:
                do.follow(TRACKING_PRESETS[number])
            case [1, 4, 0x3F, 0 | 1 as verb, number]:
                (do.delete_preset, do.save_preset)[verb](str(number))
            case [0x0A, 0x11, 0x54, 2 | 3 as switch]:  # PTZOptics
                do.follow(switch == ON)
            case [1, 0x7E, 4, 0x3A, 0 | 1 as switch]:  # Sony
                do.follow(bool(switch))
            case [1, 4, 7 | 8, 0] | [1, 4, 0, 2]:  # stop zooming or focusing, and power on: true already
                pass
            case _:
                return False
        return True

    def _tell(self, question: list[int]) -> bytes | None:
        following = self._controls.appliance.head_manager.arbiter.following
        match question:
            case [6, 0x12]:
                return b"".join(to_nibbles(angle * UNITS) for angle in self._controls.pose)
            case [6, 0x11]:
                return bytes([visca.FASTEST_PAN, visca.FASTEST_TILT])
            case [4, 0]:
                return bytes([ON])
            case [4, 0x47]:
                return to_nibbles(0)  # the zoom
            case [0, 2]:
                return bytes([0, 0, 0, 0, 0, 0, 2])  # no maker or model; two sockets
            case [0x7E, 4, 0x3A]:
                return bytes([following])
        return None


def _share(code: int) -> float:
    """Squared, as on real cameras, so that the slow end is fine."""
    return min(max(code / visca.FASTEST_PAN, 0.12), 1) ** 2


def _send(server: socket.socket, bodies: list[bytes], asked: Message, peer: Any) -> None:
    for body in bodies:
        kind = None if asked.kind is None else visca.REPLY
        server.sendto(bytes(Message(b"\x90" + body + visca.END, kind, asked.number)), peer)
