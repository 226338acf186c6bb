import json
import os
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import settings
from servers import free_port, listening

from camop.people.enrolment import enrol
from camop.people.gallery import Gallery
from camop.sim.actors import PRESENTER, Actors
from camop.sim.board import MICROPYTHON, VirtualBoard, firmware_settings
from camop.sim.camera import Hardware
from camop.vision.engine import FaceEngine
from tools.rigs.box import CAMOP, Bench, until

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
os.environ["OPENBLAS_NUM_THREADS"] = "1"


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
    return Actors.load()


@pytest.fixture
def make_board():
    """Boards on real MicroPython. Without it they fail: they are never skipped."""
    assert MICROPYTHON.exists(), "run `make micropython`"
    with ExitStack() as stack:

        def make(motors="servo", micropython=True, switches=False, **changes):
            board = VirtualBoard(firmware_settings(motors, switches) | changes, micropython=micropython)
            return stack.enter_context(closing(board))

        yield make


@pytest.fixture
def enrolled(home):
    enrol(Gallery(), "Eileen", [PRESENTER], FaceEngine(), print)


@pytest.fixture
def make_bench(home, cast):
    """A small, slow camera, so that several tests can run by the wall clock at once."""
    with ExitStack() as stack:

        def make(motors="servo", switches=False, **camera):
            board = VirtualBoard(firmware_settings(motors, switches), micropython=True)
            return stack.enter_context(closing(Bench(home, cast, board, Hardware(motors, 15, **camera))))

        yield make


@pytest.fixture
def daemon(tmp_path):
    """Starts a real server from a configuration that names `{port}`, on loopback."""
    with ExitStack() as stack:

        def start(command, configuration, port=None):
            port = port or free_port()
            (path := tmp_path / f"{port}.yml").write_text(configuration.format(port=port))
            program = next(Path(sys.prefix).glob(f"*/*bin/{command[0]}"), None)
            assert program, "run `make programs`"
            process = stack.enter_context(subprocess.Popen([program, *command[1:], path], cwd=tmp_path))
            stack.callback(process.kill)
            until(lambda: listening(port))
            return port, process

        yield start


@pytest.fixture
def bench(make_bench, enrolled):
    return make_bench().calibrated()
