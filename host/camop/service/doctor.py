"""Check each part, and say how to mend it. While the service runs, it is asked about what it holds."""

import grp
import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from camop import settings as toml
from camop.errors import CamopError, explained
from camop.media.cameras import open_camera
from camop.media.cameras.capture import Capture
from camop.people.gallery import FILE, Gallery
from camop.ptz.calibration_store import load_calibration
from camop.ptz.pico.bootsel import waiting_chip
from camop.ptz.pico.firmware import board_settings, build_of
from camop.ptz.pico.link import Link
from camop.service.head_manager import connect
from camop.service.health import SYS, Health
from camop.vision.selftest import self_test

TIMEOUT = 8.0
DEVICES = ("video[0-9]*", "media[0-9]*", "ttyACM*", "snd/pcm*c")
NO_BOARD = 'No board found. Plug it in with a data cable; for a fixed camera set `port = "none"`.'


class Finding(NamedTuple):
    check: str
    ok: bool | None  # None: it does not apply, or cannot be measured here
    detail: str  # with the cure, if there is need of one


class Doctor:
    def __init__(
        self, home: Path, overrides: dict[str, object], state: dict[str, Any] | None, sys: Path = SYS
    ) -> None:
        """`state` is the running service's, if there is one."""
        self._home, self._overrides, self._state, self._sys = home, overrides, state, sys
        self._settings = toml.Settings.model_validate({k: v for k, v in overrides.items() if v is not None})
        self._build: str | None = None

    def findings(self) -> Iterator[Finding]:
        checks: dict[str, Callable[[], str | None]] = {
            "settings": self._read_settings,
            "permissions": self._permissions,
            "models": self_test,
            "gallery": self._gallery,
            "camera": self._camera,
            "port": self._port,
            "firmware": self._firmware,
            "calibration": self._calibration,
        }
        for name, check in checks.items():
            try:
                detail = check()
                yield Finding(name, None if detail is None else True, detail or "Not checked.")
            except (CamopError, OSError) as error:
                yield Finding(name, False, explained(error))
        yield from self._health()
        for part, fault in self._state["faults"].items() if self._state else ():
            if part not in (*checks, "board", "disk", "temperature", "power"):
                yield Finding(part, False, fault)

    def _read_settings(self) -> str:
        self._ask("settings")
        self._settings = toml.load_settings(self._home / toml.FILE, self._overrides)
        return "They are valid."

    def _permissions(self) -> str:
        for path in (self._home, *self._home.glob("[!.]*")):
            if not os.access(path, os.R_OK | os.W_OK):
                raise CamopError(
                    f"{path} is not yours to change. Run `sudo chmod g+rw` on it, or `make install`."
                )
        for device in (path for pattern in DEVICES for path in Path("/dev").glob(pattern)):
            if not os.access(device, os.R_OK | os.W_OK):
                group = grp.getgrgid(device.stat().st_gid).gr_name
                raise CamopError(
                    f"{device} is not yours to open. Run `sudo usermod -aG {group} $USER` and log in again."
                )
        return f"{self._home} and the devices are open to you."

    def _gallery(self) -> str:
        self._ask("gallery")
        if not (people := Gallery(self._home / FILE).people()) and self._settings.mode == "presenter":
            raise CamopError("Nobody is enrolled. Use the console, or `camop enroll NAME PHOTO`.")
        return f"{len(people)} enrolled."

    def _camera(self) -> str:
        if health := self._ask("camera"):
            size = health["picture"]
        else:
            with closing(Capture(partial(open_camera, self._settings.camera))) as feed:
                deadline = time.monotonic() + TIMEOUT
                while not (frame := feed.next(0.05)) and time.monotonic() < deadline:
                    if feed.fault:
                        raise CamopError(feed.fault)
            size = frame and frame.image.shape[1::-1]
        if not size:
            raise CamopError("The camera gives no picture. Check its cable and power.")
        return "It gives pictures of {}x{}.".format(*size)

    def _port(self) -> str | None:
        if self._settings.port == "none":
            return None
        if health := self._ask("board"):
            if not (board := health["board"]):
                return None
            name, self._build = board["state"] != "absent" and board["port"], board["build"]
        elif link := connect(self._settings):
            with closing(link):  # a greeting alone, which moves nothing
                while not link.info:
                    link.greet(link.wait) if isinstance(link, Link) else link.service()
                    link.wait()
                name, self._build = link.name, link.info.build
        else:
            name = None
        if not name:
            raise CamopError(
                "The board is in BOOTSEL mode. Run `camop flash`." if waiting_chip() else NO_BOARD
            )
        return f"The head answers on {name}."

    def _firmware(self) -> str | None:
        if self._build and self._build != build_of(board_settings(self._settings.board)):
            raise CamopError("The board's firmware or settings are not this camop's. Run `camop flash`.")
        return self._build and f"Build {self._build} is current."

    def _calibration(self) -> str | None:
        self._ask("calibration")
        if not (found := load_calibration(self._home)):
            return None
        return f"{found.field_of_view:.0f} degrees across, {1000 * found.latency:.0f} ms late."

    def _health(self) -> Iterator[Finding]:
        health = Health.read(self._home, self._sys)
        readings = {
            "disk": f"{health.free_bytes / 1e9:.1f} GB are free.",
            "temperature": None if health.celsius is None else f"{health.celsius:.0f} degrees Celsius.",
            "power": None if health.under_voltage is None else "The supply voltage is good.",
        }
        for part, reading in readings.items():
            fault = health.faults.get(part)
            yield Finding(
                part, None if reading is None else not fault, fault or reading or "There is no sensor."
            )

    def _ask(self, part: str) -> Any:
        """The service's health, unless it reports this part as faulty."""
        if self._state and (fault := self._state["faults"].get(part)):
            raise CamopError(fault)
        return self._state and self._state["health"]
