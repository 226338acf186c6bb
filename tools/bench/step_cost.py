"""Run by MicroPython, in device/: what a control step and a command cost. The pins do nothing."""
# mypy: ignore-errors

import gc
import sys
import time


class Anything:
    IN = OUT = PULL_UP = OUT_LOW = SHIFT_RIGHT = 0

    def __init__(self, *arguments, **options):
        pass

    def active(self, value):
        pass

    def tx_fifo(self):
        return 0

    duty_ns = put = active


class Chip:
    Pin = PWM = PIO = StateMachine = Anything

    def asm_pio(**options):
        return lambda program: program


sys.modules["machine"] = sys.modules["rp2"] = Chip
sys.path.insert(0, "")
commands = __import__("commands").Commands(sys.argv[1])
seal = __import__("framing").seal


def cost(action, *arguments):
    """Microseconds, and bytes allocated."""
    gc.collect()
    used, start = gc.mem_alloc(), time.ticks_us()
    action(*arguments)
    return time.ticks_diff(time.ticks_us(), start), gc.mem_alloc() - used


def measure(steps):
    step, answer, totals, heaps = commands.head.step, commands.answer, [0, 0, 0, 0], [0, 0]
    answer(seal(0, "HELLO 2")[:-1])
    answer(seal(1, "START 0 0")[:-1])
    for number in range(2, steps + 2):
        line = seal(number % 10000, f"AIM {number // 150 % 2 * 180000 - 90000} 9000 20000 0 30")[:-1]
        for index, value in enumerate(cost(step) + cost(answer, line)):
            totals[index] += value
        if number in (1000, steps):
            gc.collect()
            heaps[number == steps] = gc.mem_alloc()
    print(*[total / steps for total in totals] + heaps)


measure(100_000)
