"""Evenly spaced step pulses from the PIO, which Python's pauses cannot disturb."""

import rp2
from machine import Pin

OVERHEAD_US = 9  # the program's cycles for each pulse, besides its wait


# mypy: disable-error-code="name-defined, no-untyped-call, untyped-decorator, call-overload"
@rp2.asm_pio(set_init=rp2.PIO.OUT_LOW, out_init=rp2.PIO.OUT_LOW, out_shiftdir=rp2.PIO.SHIFT_RIGHT)
def program() -> None:
    """Each word is a burst. From the low bit up: direction (1), pulses less one (8), wait (23)."""
    pull()
    out(pins, 1)
    out(x, 8)
    label("pulse")
    mov(y, osr)
    set(pins, 1).delay(4)  # 5 us high is enough for an A4988 or a DRV8825
    set(pins, 0)
    label("wait")
    jmp(y_dec, "wait")
    jmp(x_dec, "pulse")


class Pulses:
    def __init__(self, unit: int, step_pin: int, dir_pin: int) -> None:
        self.machine = rp2.StateMachine(
            unit, program, freq=1000000, set_base=Pin(step_pin), out_base=Pin(dir_pin)
        )
        self.machine.active(1)

    def send(self, steps: int, within_us: int) -> bool:
        """Queue 1 to 256 steps, either way. False if a burst is already waiting."""
        if self.machine.tx_fifo():
            return False
        wait = within_us // abs(steps) - OVERHEAD_US
        self.machine.put(wait << 9 | (abs(steps) - 1) << 1 | (1 if steps > 0 else 0))
        return True
