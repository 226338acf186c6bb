"""A Pico as mpremote meets it: it runs main.py from its flash, drops to the prompt on Ctrl-C, and resets."""

import os
import pty
import select
import subprocess
import time
import tty
from contextlib import closing
from pathlib import Path

from camop.core.worker import Worker
from camop.sim.board import MICROPYTHON, VirtualBoard, firmware_settings

WATCHDOG = 0.3  # seconds; sooner than on the board, since copying is quicker here


class Pico:
    def __init__(self, folder):
        self.flash, self._fakes = folder / "flash", folder / "fakes"
        for made in (self.flash, self._fakes):
            made.mkdir()
        (self._fakes / "machine.py").write_text("import os\ndef reset(): os.system('kill -9 $PPID')")
        self._usb, self._host_end = pty.openpty()
        tty.setraw(self._host_end)
        self.port = os.ttyname(self._host_end)
        self.bitten = 0
        self._worker = Worker("pico", self._boot, 0)
        self._worker.start()

    def close(self):
        self._worker.close()

    def _boot(self):
        armed, unread = self._run_main() if (self.flash / "main.py").exists() else (False, b"")
        ours, its = pty.openpty()
        tty.setraw(its)
        environment = {"MICROPYPATH": f"{self._fakes}:.frozen"}
        with subprocess.Popen(
            [MICROPYTHON], stdin=its, stdout=its, stderr=its, cwd=self.flash, env=environment
        ) as prompt:
            os.read(ours, 1)
            time.sleep(0.05)
            os.write(ours, unread)
            deadline = time.monotonic() + (WATCHDOG if armed else 1e9)
            while prompt.poll() is None and not self._worker.stopping and time.monotonic() < deadline:
                os.write(ours, self._relay(ours))
            self.bitten += prompt.poll() is None and not self._worker.stopping
            prompt.kill()
        os.close(ours)
        os.close(its)

    def _run_main(self):
        """Until Ctrl-C. Gives whether the watchdog is armed, and what came after."""
        if not (self.flash / "framing.mpy").exists():
            return False, b""
        board, armed = VirtualBoard(firmware_settings(), micropython=True, firmware=self.flash), False
        with closing(board), board.in_real_time(), Path(board.port).open("r+b", 0) as line:
            while not self._worker.stopping:
                before, interrupt, after = self._relay(line.fileno()).partition(b"\x03")
                line.write(before)
                armed = armed or b"START" in before
                if interrupt:
                    return armed, after
        return False, b""

    def _relay(self, inner):
        ready = select.select([self._usb, inner], [], [], 0.02)[0]
        if inner in ready:
            os.write(self._usb, os.read(inner, 4096))
        return os.read(self._usb, 256) if self._usb in ready else b""
