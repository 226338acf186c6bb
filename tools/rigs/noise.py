"""Damaged, cut and random lines for the firmware."""

from random import Random

import serial

from camop.ptz.pico.framing import seal
from camop.sim.board import VirtualBoard

READ_IN_A_STEP = 256


def flood(board: VirtualBoard, port: serial.Serial, lines: int) -> bytes:
    """Gives whatever the board answered. Each line that is spoilt would have moved the head."""
    chance, waiting, answers = Random(0), b"", b""
    for number in range(lines):
        line = bytearray(seal(3 + number % 4000, "AIM 50000 20000 0 0 0").rstrip())
        place, kind = chance.randrange(len(line)), chance.randrange(4)
        if kind == 0:
            line[place] ^= chance.randrange(1, 256)
        elif kind == 1:
            del line[place:]
        elif kind == 2:
            del line[place]
        else:
            line = bytearray(chance.randbytes(chance.choice((3, 20, 150))))
        waiting += line + b"\n"
        while len(waiting) >= READ_IN_A_STEP or (waiting and number == lines - 1):
            port.write(waiting[:READ_IN_A_STEP])
            waiting = waiting[READ_IN_A_STEP:]
            board.step()
            answers += port.read(4096)
    for _ in range(50):
        board.step()
    return answers + port.read(4096)
