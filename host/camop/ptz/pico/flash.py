"""Copy the firmware and its settings to the board, with mpremote."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mpy_cross

from camop.errors import CamopError
from camop.ptz.interface import HeadInfo
from camop.ptz.pico.bootsel import install_micropython, waiting_chip
from camop.ptz.pico.firmware import build_of, sources
from camop.ptz.pico.link import Link
from camop.ptz.pico.port import find_port, open_port

RESTARTING, RETURNING = 1.0, 15.0  # seconds for the board to leave the bus, and to be back
OLDEST = (1, 21)  # the first MicroPython whose PWM takes keywords on a Pico
# Run on the board. With no main.py nothing runs, so a flash that is cut off leaves no mixture at work.
CLEAR = """
import os, sys
if sys.implementation.version[:2] < {oldest}:
    raise OSError("it is too old")
there = os.listdir()
for name in {names}:
    if name in there:
        os.remove(name) if "build.txt" in there else os.rename(name, name + ".old")
open("build.txt", "w").close()
"""


def flash(
    port: str | None, settings: dict[str, Any], uf2: Path | None, note: Callable[[str], object]
) -> HeadInfo:
    """Files of another project that are in the way are kept on the board, as NAME.old."""
    if not port and (chip := waiting_chip()):
        install_micropython(chip, uf2, note)
        _returned(None)
    if not (name := port or find_port()):
        raise CamopError(
            "No board found. Plug a new one in with its BOOTSEL button held, using a data cable."
        )
    open_port(name).close()  # for the advice
    with TemporaryDirectory() as scratch:
        files = _built(Path(scratch), settings)
        note(f"Copying the firmware to {name}.")
        # Once the motors have run, the watchdog is armed and would strike in mid-copy. A reset disarms it.
        _mpremote(name, "reset")
        in_the_way = [
            "main.py",
            "settings.json",
            *(source.name for source in sources() if source.stem != "main"),
        ]
        clear = CLEAR.format(oldest=OLDEST, names=in_the_way)
        _mpremote(name := _returned(port), "exec", clear, "+", "cp", *files, ":.")
    _mpremote(name, "reset")
    with closing(Link(_returned(port), time.monotonic)) as link:
        info = link.greet(link.wait)
    if info.build != build_of(settings):
        raise CamopError("The board does not run the firmware that it was given. Replug it, and flash again.")
    return info


def _built(folder: Path, settings: dict[str, Any]) -> list[str]:
    """In the order of copying."""
    for source in sources():
        if source.stem == "main":  # MicroPython looks for this one as source
            shutil.copy(source, folder)
        elif mpy_cross.run("-s", source.name, "-o", str(folder / f"{source.stem}.mpy"), str(source)).wait():
            raise CamopError(f"{source} does not compile. Restore it.")
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "build.txt").write_text(build_of(settings))
    last = [folder / name for name in ("settings.json", "main.py", "build.txt")]
    return [str(path) for path in (*sorted(folder.glob("*.mpy")), *last)]


def _mpremote(port: str, *words: str) -> None:
    command = [sys.executable, "-m", "mpremote", "connect", f"port:{port}", "resume", *words]
    cause = "it does not answer"
    with suppress(subprocess.TimeoutExpired):
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=60)
        if not done.returncode:
            return
        cause = (done.stdout + done.stderr).strip().rpartition("\n")[2]
    raise CamopError(f"MicroPython on {port} failed ({cause}). Replug it with BOOTSEL held, and flash again.")


def _returned(port: str | None) -> str:
    """The port's number can change in a reset, so one that was not named is found again."""
    time.sleep(RESTARTING)
    deadline = time.monotonic() + RETURNING
    while time.monotonic() < deadline:
        with suppress(CamopError):
            if name := port or find_port():
                open_port(name).close()
                return name
        time.sleep(0.2)
    raise CamopError("The board did not come back after its reset. Replug it, and flash again.")
