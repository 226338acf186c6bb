"""The firmware's cost, on MicroPython's unix port."""

import json
import subprocess
from pathlib import Path

from camop.core.paths import shipped
from camop.sim.board import MICROPYTHON, firmware_settings
from tools.bench.shell import heading, row


def firmware(scratch: Path) -> None:
    """100,000 control steps and commands."""
    heading("Motors", "Step, us", "Bytes", "Command, us", "Bytes", "Heap in use, first", "Last")
    for motors in ("servo", "stepper"):
        (settings := scratch / "settings.json").write_text(json.dumps(firmware_settings(motors)))
        command = [MICROPYTHON, "-X", "heapsize=200k", Path(__file__).with_name("step_cost.py"), settings]
        figures = subprocess.check_output(list(map(str, command)), cwd=shipped("device"), text=True).split()
        row(motors, map(float, figures), 0)
