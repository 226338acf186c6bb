"""Who scans: a process or a thread for each core here, or the workers of a Dask cluster."""

import gc
import logging
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing import Pipe
from multiprocessing.connection import Connection

import cv2

from camop.errors import CamopError

CONNECTING = 10  # seconds

Crew = tuple[Executor, int]  # and how many it has


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def threads(count: int) -> Iterator[Crew]:
    """For someone else's program: a fork of it would inherit locks whose threads are gone."""
    pool = ThreadPoolExecutor(count)
    try:
        yield pool, count
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def processes(count: int) -> Iterator[Crew]:
    """They end as soon as this process lets go of a pipe, as it does even when it is killed."""
    _limit_opencv()
    watched, held = Pipe(duplex=False)
    with ProcessPoolExecutor(count, initializer=_start, initargs=(watched, held)) as pool, watched, held:
        yield pool, count


def _start(watched: Connection, held: Connection) -> None:
    def end_with_parent() -> None:
        watched.poll(None)
        os._exit(0)

    gc.freeze()  # freeing the parent's decoders would wait for their threads
    held.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _limit_opencv() -> None:
    cv2.setNumThreads(1)  # there is a worker for each core


@contextmanager
def cluster(address: str) -> Iterator[Crew]:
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
        client.run(_limit_opencv, on_error="ignore")
        yield client.get_executor(pure=False), sum(client.nthreads().values())
