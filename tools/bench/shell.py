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

import numpy as np

ROOT = Path(__file__).parents[2]
PEERS, PICTURES = ROOT / ".venv-peers" / "bin" / "python", ROOT / "docs" / "pictures"
CAMOP = Path(sys.executable).with_name("camop")


class Run(NamedTuple):
    lines: list[Any]
    wall: float
    cpu: float
    megabytes: float


def run(*command: object, tolerant: bool = False) -> Run:
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as messages:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=out, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        out.seek(0)
        messages.seek(0)
        if status and not tolerant:
            raise SystemExit(f"{command[1]} failed: {messages.read().decode()}")
        return Run(
            [json.loads(line) for line in out], wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
        )


def camop(*arguments: object, tolerant: bool = False) -> Run:
    return run(CAMOP, *arguments, "--json", tolerant=tolerant)


def camop_alone(*arguments: object) -> Run:
    """With its own peak memory. A process starts with its parent's peak, so a small one starts it."""
    measure = "import os, sys; _, status, usage = os.wait4(os.spawnv(1, sys.argv[1], sys.argv[1:]), 0)"
    measure += "; print(usage.ru_maxrss); sys.exit(status > 0)"
    done = run(sys.executable, "-c", measure, CAMOP, *arguments, "--json")
    return done._replace(lines=done.lines[:-1], megabytes=done.lines[-1] / 1024)


def peer(job: str, files: Iterable[Path], scratch: Path) -> tuple[Any, Run]:
    """The array that a job of peer_faces.py makes of the files."""
    (listing := scratch / "peer.txt").write_text("\n".join(map(str, files)))
    done = run(PEERS, Path(__file__).with_name("peer_faces.py"), job, listing, scratch / "peer.npy")
    return np.load(scratch / "peer.npy"), done


def heading(*columns: str) -> None:
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")


def row(label: object, figures: Iterable[float], digits: int) -> None:
    print(f"| {label} |", *(f"{figure:.{digits}f} |" for figure in figures), flush=True)
