"""What the board answers to each line from the host. docs/protocol.md is the reference."""

import time

import config
from framing import NUMBERS, VERSION, seal, unseal
from head import Head

ARGUMENTS = {"START": 2, "AIM": 5, "HOLD": 0, "FENCE": 4}
LARGEST = 1000000


class Commands:
    def __init__(self, settings_path: str) -> None:
        self.head: Head | None = None
        self.last: int | None = None
        try:
            with open("build.txt") as file:  # `camop flash` writes it last
                self.build = file.read(8) or "unknown"
        except OSError:
            self.build = "unknown"
        try:
            self.head = Head(config.load(settings_path))
        except ValueError as error:
            self.bad_setting = "".join(c if "!" <= c <= "~" else "?" for c in str(error)[:60])

    def answer(self, line: bytes) -> "bytes | None":
        """A damaged line gets no answer and has no effect."""
        message = unseal(line)
        if message is None:
            return None
        number, words = message
        return seal(number, self.obey(number, words[0], words[1:]))

    def obey(self, number: int, verb: str, words: "list[str]") -> str:
        head = self.head
        if head is None:
            return f"ERROR settings {self.bad_setting}"
        if verb == "HELLO":
            self.last = number if words == [str(VERSION)] else None
            head.aim(None)
            head.fence(None)
            return f"CAMOP {VERSION} {head.limits()} {self.build}"
        if self.last is None:
            return "ERROR hello"
        if not 0 < (number - self.last) % NUMBERS < NUMBERS // 2:
            return "ERROR order"
        try:
            values = [int(word) for word in words]
        except ValueError:
            return "ERROR command"
        if ARGUMENTS.get(verb) != len(values) or any(abs(value) > LARGEST for value in values):
            return "ERROR command"
        if verb == "AIM" and values[4] < 0:
            return "ERROR command"
        self.last = number
        if lost := head.lost_switch():
            return f"ERROR switch {lost}"
        if verb == "FENCE":
            head.fence(values)
            return "FENCED " + " ".join(words)
        if verb == "START":
            head.start(values[0], values[1])
        else:
            head.aim(values or None)
        return f"POSE {time.ticks_us()} {head.pose()}"
