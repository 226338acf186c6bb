"""Call camop as a user does, time it, and print a table."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple


class Run(NamedTuple):
    lines: list[Any]
    wall: float
    cpu: float


def camop(*arguments: object) -> Run:
    command = [str(Path(sys.executable).with_name("camop")), *map(str, arguments), "--json"]
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as messages:
        start = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=out, stderr=messages).pid, 0)
        wall = time.perf_counter() - start
        out.seek(0)
        messages.seek(0)
        if status:
            raise SystemExit(f"camop {arguments[0]} failed: {messages.read().decode()}")
        return Run([json.loads(line) for line in out], wall, usage.ru_utime + usage.ru_stime)


def heading(*columns: str) -> None:
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")


def row(label: object, figures: Iterable[float], digits: int) -> None:
    print(f"| {label} |", *(f"{figure:.{digits}f} |" for figure in figures), flush=True)
