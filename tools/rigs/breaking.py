"""Make LiteRT fail, as it might on a box."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from ai_edge_litert.interpreter import Interpreter


@contextmanager
def failing(networks: str, when: Callable[[], bool] = lambda: True) -> Iterator[None]:
    """`networks` holds `detector`, `recognizer` or both. Their `invoke()` raises `when` that is true."""
    invoke = Interpreter.invoke

    def broken(interpreter: Any) -> None:
        if (
            "recognizer" if len(interpreter.get_output_details()) == 1 else "detector"
        ) in networks and when():
            raise RuntimeError("Node number 7 (TfLiteXNNPackDelegate) failed to invoke.")
        invoke(interpreter)

    with patch.object(Interpreter, "invoke", broken):
        yield
