"""Run the firmware on a simulated Pico, under MicroPython or CPython: power_on.py FOLDER SOCKET."""

import gc
import sys

import ticks

sys.modules["time"] = ticks
sys.path.insert(1, sys.argv[1])
ticks.connect(int(sys.argv[2]))

if sys.implementation.name == "cpython":
    import io

    # A buffer would swallow bytes that poll() then no longer sees.
    sys.stdin = io.TextIOWrapper(io.FileIO(0))
    gc.freeze()  # or each collection walks the whole interpreter

__import__("main").run()
