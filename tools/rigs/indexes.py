"""Watch an index being made, and run a Dask cluster on loopback for it."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from camop.archive.database import open_index
from tools.rigs.box import until


def dump() -> list[str]:
    with open_index() as db:
        return list(db.iterdump())


def pieces_done() -> int:
    with open_index() as db:
        return int(db.execute("SELECT total(pieces_done) FROM contents").fetchone()[0])


@contextmanager
def dask_cluster(scratch: Path) -> Iterator[tuple[str, list[subprocess.Popen[bytes]]]]:
    """The scheduler's address, and two workers that nothing restarts."""
    with ExitStack() as stack:

        def start(*words: str | Path) -> subprocess.Popen[bytes]:
            local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [Path(sys.executable).with_name("dask"), *words, *local]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        notice = scratch / "scheduler.json"
        start("scheduler", "--port", "0", "--scheduler-file", notice)
        until(lambda: notice.exists() and notice.read_text().endswith("}"), 120)
        address = json.loads(notice.read_text())["address"]
        options = ("--nthreads", "1", "--no-nanny", "--local-directory", scratch)
        workers = [start("worker", address, *options) for _ in range(2)]
        from distributed import Client

        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers
