"""Run the console in a thread of its own, and VISCA and MQTT while the settings ask for them."""

import asyncio
import errno
import logging
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from aiohttp import web

from camop.core.reloadable import Reloadable
from camop.core.worker import Worker, give_way
from camop.errors import CamopError
from camop.service.controls import Controls
from camop.service.remote.archive import Archive
from camop.service.remote.auth import PAGES, Auth
from camop.service.remote.live import Live
from camop.service.remote.routes import Api, plain_errors
from camop.service.remote.visca import ViscaServer
from camop.settings import Console, Mqtt

if TYPE_CHECKING:
    from camop.service.remote.mqtt import MqttBridge

MOST_JSON = 64_000


def console(controls: Controls, guard: Auth) -> web.Application:
    async def page(request: web.Request) -> web.StreamResponse:
        return web.FileResponse(PAGES / "index.html")

    app = web.Application(client_max_size=MOST_JSON)
    guard.install(app)
    app.middlewares.append(plain_errors)
    app.add_routes([web.get("/", page), web.static("/page", PAGES)])
    app.add_routes(Api(controls).routes() + Live(controls.appliance, guard).routes())
    app.add_routes(Archive(controls.appliance.home).routes())
    return app


class Remotes:
    def __init__(self, controls: Controls, where: Console, secret_home: Path) -> None:
        self._controls, self._guard = controls, Auth(secret_home)
        self._socket = _listen(where)
        self.port: int = self._socket.getsockname()[1]
        self.host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(where.listen, where.listen)
        self._visca, self._mqtt = Reloadable[ViscaServer](), Reloadable["MqttBridge"]()
        self._stop = threading.Event()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve()), name="console", daemon=True
        )
        self._thread.start()
        self._fitter = Worker("remotes", self._fit, 0.25)
        self._fitter.start()

    def close(self) -> None:
        self._stop.set()
        for part in (self._fitter, self._visca, self._mqtt):
            part.close()
        self._thread.join(2)

    async def _serve(self) -> None:
        logging.getLogger("aiohttp").setLevel(logging.CRITICAL + 1)  # its reports would quote keys in URLs
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(32, initializer=give_way))
        runner = web.AppRunner(console(self._controls, self._guard), access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        while not self._stop.is_set():
            await asyncio.sleep(0.1)
        await runner.cleanup()

    def _fit(self) -> None:
        appliance = self._controls.appliance
        self._guard.refresh()
        visca = self._visca.update(
            appliance.settings.visca, lambda wanted: ViscaServer(wanted, self._controls)
        )
        mqtt = self._mqtt.update(appliance.settings.mqtt, self._bridge)
        parts = {"visca": visca, "mqtt": mqtt}
        appliance.remote_faults = {name: part.worker.fault for name, part in parts.items() if part}

    def _bridge(self, settings: Mqtt) -> "MqttBridge":
        from camop.service.remote.mqtt import MqttBridge

        return MqttBridge(settings, self._controls)


def _listen(where: Console) -> socket.socket:
    """If the usual port is taken, any will do: the link says which. One that the user chose must be free."""
    family = socket.AF_INET6 if ":" in where.listen else socket.AF_INET
    try:
        return socket.create_server((where.listen, where.port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and "port" not in where.model_fields_set:
            return socket.create_server((where.listen, 0), family=family)
        raise CamopError(
            f"The console cannot listen on {where.listen}:{where.port} ({error.strerror}). Change [console]."
        ) from error
