"""A small int8 network that takes what the recognizer has made of a face."""

import threading

import numpy as np

from camop.core.geometry import Array
from camop.vision.litert import NetworkError, new_interpreter


def softmax(logits: Array) -> Array:
    raised = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(raised / raised.sum(-1, keepdims=True))


class Classifier:
    """Callable from any thread."""

    def __init__(self, content: bytes) -> None:
        try:
            self._interpreter = interpreter = new_interpreter(content, 1)
            (self._input,), (self._output,) = (
                interpreter.get_input_details(),
                interpreter.get_output_details(),
            )
        except (ValueError, RuntimeError) as error:
            raise NetworkError("A trained network is damaged. Train it again.") from error
        self._lock = threading.Lock()

    def __call__(self, features: Array) -> Array:
        scale, zero = self._input["quantization"]
        steps = np.rint(features / scale + zero).clip(-128, 127).astype(np.int8)
        with self._lock:
            self._interpreter.set_tensor(self._input["index"], steps[None])
            self._interpreter.invoke()
            raw = self._interpreter.get_tensor(self._output["index"])[0]
        scale, zero = self._output["quantization"]
        return np.asarray((raw.astype(np.float32) - zero) * scale)
