import json
import os
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import settings

from camop.sim.board import MICROPYTHON, VirtualBoard, firmware_settings
from camop.sim.cast import Cast

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
os.environ["OPENBLAS_NUM_THREADS"] = "1"

CAMOP = Path(sys.executable).with_name("camop")


class Result:
    def __init__(self, process):
        self.status, self.out, self.err = process.returncode, process.stdout, process.stderr

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def refused(self, *words):
        """Exit status 1, and one line that holds the words."""
        return (
            self.status == 1 and len(self.err.splitlines()) == 1 and all(word in self.err for word in words)
        )


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("CAMOP_HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture
def camop(tmp_path):
    def run(*arguments):
        command = [CAMOP, *map(str, arguments)]
        return Result(subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=300))

    return run


@pytest.fixture(scope="session")
def cast():
    return Cast.load()


@pytest.fixture
def make_board():
    """Boards on real MicroPython. Without it they fail: they are never skipped."""
    assert MICROPYTHON.exists(), "run `make micropython`"
    with ExitStack() as stack:

        def make(motors="servo", micropython=True, **changes):
            board = VirtualBoard(firmware_settings(motors) | changes, micropython=micropython)
            return stack.enter_context(closing(board))

        yield make
