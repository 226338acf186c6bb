"""VISCA's messages, with and without Sony's header for IP."""

import struct
from typing import NamedTuple

PORT = 52381
END = b"\xff"
COMMAND, INQUIRY, REPLY, CONTROL, CONTROL_REPLY = 0x0100, 0x0110, 0x0111, 0x0200, 0x0201
HEADER = struct.Struct(">HHI")  # kind, length, number
FASTEST_PAN, FASTEST_TILT = 0x18, 0x14
LEFT = UP = 1
RIGHT = DOWN = 2
STOP = 3


class Message(NamedTuple):
    """With no `kind`, it is bare: many cameras and programs leave the header out."""

    payload: bytes
    kind: int | None = None
    number: int = 0

    @classmethod
    def read(cls, datagram: bytes) -> "Message":
        if len(datagram) > HEADER.size and datagram[0] < 0x80:
            kind, length, number = HEADER.unpack_from(datagram)
            return cls(datagram[HEADER.size :][:length], kind, number)
        return cls(datagram)

    def __bytes__(self) -> bytes:
        header = b"" if self.kind is None else HEADER.pack(self.kind, len(self.payload), self.number)
        return header + self.payload


def to_nibbles(value: float, count: int = 4) -> bytes:
    """A signed number, four bits to a byte so that none can look like the end."""
    half = 16**count // 2
    whole = max(-half, min(round(value), half - 1))
    return bytes(whole >> 4 * place & 15 for place in reversed(range(count)))


def from_nibbles(nibbles: bytes | list[int]) -> int:
    bits = 4 * len(nibbles)
    value = sum((nibble & 15) << bits - 4 * place for place, nibble in enumerate(nibbles, 1))
    return value - (1 << bits) if value >> bits - 1 else value
