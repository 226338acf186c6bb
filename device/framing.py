"""Numbered, checksummed lines of printable ASCII. The host and the board both use this file."""

from binascii import crc32

VERSION = 2
NUMBERS = 10000  # line numbers wrap here
LONGEST = 120
TICK_PERIOD = 1 << 30  # the board's microseconds wrap here


def seal(number: int, text: str) -> bytes:
    body = f"{number} {text}".encode()
    return body + f"*{crc32(body):08x}\n".encode()


def unseal(line: bytes) -> "tuple[int, list[str]] | None":
    """The number and words of a line without its newline, or None if it is damaged."""
    body = line[:-9]
    if len(line) > LONGEST or line[-9:] != f"*{crc32(body):08x}".encode():
        return None
    try:
        words = body.decode().split()
        return (int(words[0]) % NUMBERS, words[1:]) if len(words) > 1 else None
    except ValueError:
        return None
