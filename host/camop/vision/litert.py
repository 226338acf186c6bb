"""A shipped int8 model, checked against the manifest and run by LiteRT with XNNPACK."""

import hashlib
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from camop.core.geometry import Array, Image
from camop.core.paths import in_use
from camop.errors import CamopError

PIXELS_KEPT = 5_000_000  # over all the input sizes that a thread keeps ready, since each holds memory
CURE = "Reinstall camop, or restore its models folder."


class NetworkError(CamopError):
    """A network cannot be loaded or run."""


@contextmanager
def _muted_stderr() -> Iterator[None]:
    """LiteRT announces XNNPACK once on file descriptor 2, and has no switch for that in Python."""
    sys.stderr.flush()
    saved = os.dup(2)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


_FIRST_TIME = iter([_muted_stderr()])


def new_interpreter(content: bytes, threads: int, shape: Sequence[int] = ()) -> Any:
    """Ready to run, on an input of `shape` or else the file's own."""
    from ai_edge_litert.interpreter import Interpreter  # here, since camop must start without it

    interpreter = Interpreter(model_content=content, num_threads=threads)
    if shape:
        interpreter.resize_tensor_input(interpreter.get_input_details()[0]["index"], list(shape))
    with next(_FIRST_TIME, nullcontext()):
        interpreter.allocate_tensors()
    return interpreter


def read_model(name: str, folder: Path | None = None) -> tuple[dict[str, Any], bytes]:
    """A model's entry in the manifest, and its file, which has the hash that the entry gives."""
    folder = folder or in_use("models")
    path = folder / "manifest.json"
    try:
        if (entry := json.loads(path.read_bytes())["models"].get(name)) is None:
            raise NetworkError(f"{path} lists no {name} model. Use this release's models, or deploy them.")
        path, expected = folder / entry["file"], entry["sha256"]
        content = path.read_bytes()
    except OSError as error:
        raise NetworkError(f"Model file {path} cannot be read ({error.strerror}). {CURE}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise NetworkError(f"Model manifest {path} is corrupt. {CURE}") from error
    if hashlib.sha256(content).hexdigest() != expected:
        raise NetworkError(f"Model file {path} is corrupt: its hash is not the manifest's. {CURE}")
    return entry | {"path": path}, content


class Output:
    """One output tensor. `raw()` is a view into the interpreter: drop it before the next run."""

    def __init__(self, interpreter: Any, index: int, scale: float, zero: int) -> None:
        self.raw = interpreter.tensor(index)
        self.shape: tuple[int, ...] = self.raw().shape
        self.scale, self.zero = scale, zero
        self._real = (np.arange(256).astype(np.int8).astype(np.float32) - zero) * scale  # by int8 value

    def all(self) -> Array:
        return np.asarray((self.raw().ravel().astype(np.float32) - self.zero) * self.scale)

    def at(self, cells: Array | int) -> Array:
        """The real values of some cells, which are counted row by row."""
        return np.asarray(self._real.take(self.raw().reshape(-1, self.shape[3]).take(cells, axis=0)))


class Session:
    """An interpreter set up for one input size."""

    def __init__(self, content: bytes, threads: int, height: int, width: int) -> None:
        self._interpreter = interpreter = new_interpreter(content, threads, (1, height, width, 3))
        (pixels,) = interpreter.get_input_details()
        scale, zero = pixels["quantization"]
        if abs(scale * 127.5 - 1) > 0.01 or abs(zero) > 1:
            raise ValueError("its input is not the pixel minus 128")
        self._input = interpreter.tensor(pixels["index"])
        outputs = [
            Output(interpreter, d["index"], *d["quantization"]) for d in interpreter.get_output_details()
        ]
        self.outputs = sorted(outputs, key=lambda output: (-output.shape[1], output.shape[3]))

    def run(self, image: Image) -> list[Output]:
        """Outputs come finest grid first, then fewest channels first, then in the file's order."""
        np.bitwise_xor(image, 128, out=self._input()[0].view(np.uint8))  # as int8, the pixel minus 128
        self._interpreter.invoke()
        return self.outputs


class Network:
    """Callable from any thread, at any input size. It is tried at `size`, height first, on loading."""

    def __init__(
        self,
        name: str,
        size: tuple[int, int],
        threads: int = 1,
        folder: Path | None = None,
        rewire: Callable[[bytes], bytes] = bytes,
    ) -> None:
        entry, content = read_model(name, folder)
        self.hash: str = entry["sha256"]
        self.thresholds: dict[str, float] = entry["thresholds"]
        self._name, self._threads, self._local = name, threads, threading.local()
        try:
            self._content = rewire(content)
            self._session(*size)
        except Exception as error:  # whatever a broken LiteRT raises
            raise NetworkError(f"LiteRT cannot load {entry['path']} ({_cause(error)}). {CURE}") from error

    def run(self, image: Image) -> list[Output]:
        try:
            return self._session(*image.shape[:2]).run(image)
        except Exception as error:
            vars(self._local).clear()  # the next try begins afresh
            cure = "If that lasts, reinstall camop."
            raise NetworkError(f"LiteRT cannot run the {self._name} ({_cause(error)}). {cure}") from error

    def _session(self, height: int, width: int) -> Session:
        sessions: dict[tuple[int, int], Session] = vars(self._local).setdefault("sessions", {})
        if session := sessions.pop((height, width), None):
            sessions[height, width] = session  # last in the order, as the latest used
            return session
        while sessions and height * width + sum(h * w for h, w in sessions) > PIXELS_KEPT:
            del sessions[next(iter(sessions))]
        return sessions.setdefault((height, width), Session(self._content, self._threads, height, width))


def _cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:120] or type(error).__name__
