"""A job in a thread of its own, begun again whenever it fails. Every part that can break runs in one."""

import logging
import os
import threading
from collections.abc import Callable

from camop.errors import CamopError, explained

TIMEOUT = 5.0  # seconds for a job to notice that it is to stop


class Worker:
    """The job is called every `pause` seconds, or runs until `stopping`. Its last failure is `fault`."""

    def __init__(
        self, name: str, job: Callable[[], object], pause: float = 0.25, low_priority: bool = False
    ) -> None:
        """A `low_priority` thread, and any that it starts, gives way to following when the CPU is short."""
        self.fault: str | None = None
        self._job, self._pause, self._low_priority = job, pause, low_priority
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._work, name=name, daemon=True)

    @property
    def stopping(self) -> bool:
        return self._stop.is_set()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()

    def close(self, timeout: float = TIMEOUT) -> None:
        self.stop()
        self._thread.join(timeout)

    def _work(self) -> None:
        if self._low_priority:
            give_way()
        while not self.stopping:
            try:
                self._job()
                self.fault = None
            except (CamopError, OSError) as error:
                self.fault = explained(error)
            except Exception as error:  # a bug must not end the day's following
                if self.fault != (fault := f"The {self._thread.name} thread failed: {error!r}."):
                    logging.exception(fault)
                self.fault = fault
            self._stop.wait(self._pause)


def give_way() -> None:
    """On Linux, niceness belongs to the thread."""
    os.nice(10)
