"""Find the camop that is running with this home, and call it."""

import fcntl
import json
import os
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

from camop.core.storage import ensure_private
from camop.errors import CamopError
from camop.service.remote.secret import cookie_for, secret_of

FILE = "running"  # locked for as long as camop runs, so that it can never be stale; it holds the address
MUTE = "The running camop does not answer. Restart it: `sudo systemctl restart camop`."


@contextmanager
def sole_runner(home: Path) -> Iterator[Callable[[str], None]]:
    """Gives a function that publishes the console's address."""
    ensure_private(home / FILE)
    with (home / FILE).open("r+b", 0) as file:
        for _ in range(5):  # someone may just be looking
            if _locked(file.fileno(), fcntl.LOCK_EX):
                break
            time.sleep(0.05)
        else:
            raise CamopError(
                f"camop is already running with {home}. Stop it (`sudo systemctl stop camop`), or open its"
                " console (`camop link`)."
            )

        def publish(address: str) -> None:
            os.pwrite(file.fileno(), address.encode().ljust(100), 0)  # in place, which a full disk allows

        publish("")
        yield publish


class Service:
    def __init__(self, home: Path, address: str) -> None:
        self._home, self.address = home, address

    @classmethod
    def find(cls, home: Path) -> "Service | None":
        for _ in range(100):  # one that is starting has no address yet
            try:
                with (home / FILE).open("rb") as file:
                    if _locked(file.fileno(), fcntl.LOCK_SH):
                        return None
                    if address := file.read().decode().strip():
                        return cls(home, address)
            except FileNotFoundError:
                return None
            time.sleep(0.1)
        raise CamopError(MUTE)

    def call(self, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        key = {"Cookie": "=".join(cookie_for(secret_of(self._home)))}  # which no guesser can lock out
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))  # the key is not for a proxy
        try:
            with direct.open(
                urllib.request.Request(f"{self.address}api/{path}", data, key), timeout=40
            ) as answer:
                return json.load(answer)
        except HTTPError as error:
            raise CamopError(json.load(error)["error"]) from error
        except OSError as error:
            raise CamopError(MUTE) from error


def _locked(descriptor: int, how: int) -> bool:
    try:
        fcntl.flock(descriptor, how | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
