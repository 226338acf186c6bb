"""Who scans: a process for each core here, or the workers of a Dask cluster."""

import logging
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import Pipe
from multiprocessing.connection import Connection

from camop.errors import CamopError

CONNECTING = 10  # seconds


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def local(count: int) -> Iterator[tuple[Executor, int]]:
    """The workers end as soon as this process lets go of a pipe, as it does even when it is killed."""
    watched, held = Pipe(duplex=False)
    with ProcessPoolExecutor(count, initializer=_start, initargs=(watched, held)) as pool, watched, held:
        yield pool, count


def _start(watched: Connection, held: Connection) -> None:
    def end_with_parent() -> None:
        watched.poll(None)
        os._exit(0)

    held.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """The scheduler hands a lost worker's pieces to another."""
    try:
        from distributed import Client
    except ImportError as error:
        raise CamopError("--scheduler needs Dask. In camop's folder: pip install -e '.[cluster]'.") from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECTING, set_as_default=False)
        client.wait_for_workers(1, timeout=CONNECTING)
    except (OSError, ValueError) as error:
        cure = "Start `dask scheduler` there, and a `dask worker` for it."
        raise CamopError(f"No Dask scheduler with a worker answers at {address}. {cure}") from error
    with client:
        yield client.get_executor(pure=False), sum(client.nthreads().values())
