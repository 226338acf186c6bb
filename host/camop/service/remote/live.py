"""What viewers watch: the console's live picture, and the programme."""

import asyncio
import json
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from math import inf

import cv2
from aiohttp import web

from camop.errors import CamopError
from camop.media.scaling import resized
from camop.service.loop import Appliance
from camop.service.remote.auth import Auth
from camop.service.state import marks_on, state_of

WIDTH, QUALITY, EVERY = 640, 72, 1 / 15
MOST_VIEWERS = 20
BACKLOG = 4.0  # seconds of programme that wait for a slow viewer
STALLED = 30.0  # seconds after which a viewer who takes nothing is let go


class Live:
    def __init__(self, appliance: Appliance, guard: Auth) -> None:
        self._appliance, self._guard = appliance, guard
        self._viewers, self._made_at = 0, -inf
        self._latest = ("", b"")
        self._making = asyncio.Lock()

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/live", self._live),
            web.get("/api/picture.jpg", self._picture),
            web.get("/programme.ts", self._programme, allow_head=False),
        ]

    async def _live(self, request: web.Request) -> web.StreamResponse:
        """Each message is answered with the newest picture, so a slow viewer gets fewer, never old ones."""
        socket, shown = web.WebSocketResponse(receive_timeout=STALLED, max_msg_size=64, compress=False), -inf
        with self._seat(), suppress(TimeoutError):
            await socket.prepare(request)
            async for _ in socket:
                state, jpeg = await self._newer_than(shown)
                shown = self._made_at
                if not self._guard.still_admits(request):
                    break
                async with asyncio.timeout(STALLED):
                    await socket.send_str(state)
                    await socket.send_bytes(jpeg)
        return socket

    async def _picture(self, request: web.Request) -> web.Response:
        if jpeg := (await self._newer_than(-inf))[1]:
            return web.Response(body=jpeg, content_type="image/jpeg")
        raise CamopError("There is no picture just now. Check the camera.")

    async def _programme(self, request: web.Request) -> web.StreamResponse:
        if not (broadcast := self._appliance.output_manager.broadcast.part):
            raise CamopError("camop is starting. Try again.")
        response = web.StreamResponse(headers={"Content-Type": "video/mp2t"})
        with self._seat(), closing(broadcast.tap(BACKLOG)) as tap, suppress(TimeoutError):
            await response.prepare(request)
            while request.transport and self._guard.still_admits(request) and not tap.ended:
                if data := b"".join(piece.data for piece in iter(lambda: tap.read(0), None) if piece):
                    await asyncio.wait_for(response.write(data), STALLED)
                await asyncio.sleep(0.03)
        return response

    @contextmanager
    def _seat(self) -> Iterator[None]:
        if self._viewers >= MOST_VIEWERS:
            raise CamopError(f"{MOST_VIEWERS} viewers are watching already. Close one.")
        self._viewers += 1
        try:
            yield
        finally:
            self._viewers -= 1

    async def _newer_than(self, shown: float) -> tuple[str, bytes]:
        """One picture is made for all viewers, and none while nobody asks."""
        await asyncio.sleep(max(shown + EVERY - time.monotonic(), 0))
        async with self._making:
            if self._made_at == shown or time.monotonic() - self._made_at >= EVERY:
                self._made_at = time.monotonic()
                self._latest = await asyncio.to_thread(self._make)
        return self._latest

    def _make(self) -> tuple[str, bytes]:
        appliance, shot = self._appliance, self._appliance.shot
        state = json.dumps(state_of(appliance) | {"marks": shot and marks_on(shot, appliance)})
        if not (frame := shot.frame if shot else appliance.frame):
            return state, b""
        height, width = frame.image.shape[:2]
        small = (
            resized(frame.image, WIDTH, round(height * WIDTH / width)) if frame.small is None else frame.small
        )
        jpeg = cv2.imencode(
            ".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, QUALITY]
        )
        return state, jpeg[1].tobytes()
