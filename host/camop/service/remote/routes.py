"""The console's calls. docs/api.md is the reference."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Annotated, Any, TypeVar

from aiohttp import BodyPartReader, web
from pydantic import Field, RootModel, ValidationError

from camop.core.geometry import Box
from camop.core.optics import Angles
from camop.errors import CamopError, explained
from camop.people.enrolment import Outcome
from camop.service.controls import Controls
from camop.service.output import recordings
from camop.service.remote.auth import Handler
from camop.service.state import EDITABLE, state_of
from camop.settings import Degrees, Section, fault_in

MOST_UPLOAD, MOST_FILES = 200_000_000, 50
Share = Annotated[float, Field(ge=0, le=1)]
Speed = Annotated[float, Field(ge=-1, le=1)]
Body = TypeVar("Body", bound=Section)


class Switch(Section):
    on: bool


class Named(Section):
    name: str


class Tapped(Section):
    track: int


class Posing(Named, Tapped):
    pass


class Drive(Section):
    pan: Speed = 0
    tilt: Speed = 0
    seconds: float = Field(0.4, gt=0, le=10)


class Place(Section):
    pan: Degrees
    tilt: Degrees


class Region(Section):
    box: tuple[Share, Share, Share, Share]


class Loan(Section):
    seconds: float = Field(ge=0, le=600)


@web.middleware
async def plain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ValidationError as error:
        return web.json_response({"error": f"{fault_in(error)}. See docs/api.md."}, status=400)
    except ConnectionError:
        return web.Response(status=400)  # nobody is there to read it
    except (CamopError, OSError) as error:
        return web.json_response({"error": explained(error)}, status=409)
    except web.HTTPException:
        raise
    except Exception:
        logging.exception("A call to %r failed.", request.path)
        raise


class Api:
    def __init__(self, controls: Controls) -> None:
        self._controls, self._appliance = controls, controls.appliance
        self._enrolling = asyncio.Lock()

    def routes(self) -> list[web.RouteDef]:
        do = self._controls
        return [
            web.get("/api/state", self._state),
            web.post("/api/drive", self._drive),
            web.post("/api/go", _call(Place, lambda place: do.go_to(Angles(place.pan, place.tilt)))),
            web.post("/api/follow", _call(Switch, lambda switch: do.follow(switch.on))),
            web.post("/api/pick", _call(Tapped, lambda tapped: do.pick(tapped.track))),
            web.post("/api/recall", _call(Named, lambda preset: do.recall(preset.name))),
            web.post("/api/presets", _call(Named, lambda preset: do.save_preset(preset.name))),
            web.delete("/api/presets", _call(Named, lambda preset: do.delete_preset(preset.name))),
            web.post("/api/ignore", _call(Region, lambda region: do.ignore(Box(*region.box)))),
            web.patch("/api/settings", self._change),
            web.post("/api/calibrate", _call(Section, lambda _: asdict(do.calibrate()))),
            web.get("/api/people", _call(Section, lambda _: self._people())),
            web.post("/api/people", self._enrol),
            web.delete("/api/people", _call(Named, lambda person: do.forget(person.name))),
            web.post("/api/record", _call(Switch, lambda switch: do.record(switch.on))),
            web.post(
                "/api/pulse",
                _call(Switch, lambda switch: self._appliance.live_signals.switch_pulse(switch.on)),
            ),
            web.get("/api/recordings", _call(Section, lambda _: self._recordings())),
            web.get("/api/recordings/{name}", self._download),
            web.delete(
                "/api/recordings",
                _call(
                    Named, lambda it: self._appliance.output_manager.recorder.delete(self._recording(it.name))
                ),
            ),
            web.post("/api/board/lend", _call(Loan, lambda loan: do.lend_board(loan.seconds))),
            web.post("/api/shutdown", _call(Section, lambda _: do.shut_down())),
        ]

    async def _state(self, request: web.Request) -> web.Response:
        return web.json_response(state_of(self._appliance))

    async def _drive(self, request: web.Request) -> web.Response:
        """On this thread, so that it neither waits for others nor overtakes the one before."""
        self._controls.drive(**Drive.model_validate_json(await request.read()).model_dump())
        return web.json_response({})

    async def _change(self, request: web.Request) -> web.Response:
        changes = RootModel[dict[str, Any]].model_validate_json(await request.read()).root
        if barred := set(changes) - set(EDITABLE):
            raise CamopError(f"`{min(barred)}` cannot be changed from here. Edit settings.toml.")
        await asyncio.to_thread(self._controls.change, changes)
        return web.json_response({})

    def _people(self) -> list[dict[str, object]]:
        return [
            {"name": name, "faces": faces}
            for name, faces in self._appliance.reloader.gallery.people().items()
        ]

    async def _enrol(self, request: web.Request) -> web.Response:
        if self._enrolling.locked():
            raise CamopError("Someone is being enrolled already. Wait for that to end.")
        notes: list[str] = []
        async with self._enrolling:
            if request.content_type == "multipart/form-data":
                outcome = await self._enrol_upload(request, notes)
            else:
                posing = Posing.model_validate_json(await request.read())
                outcome = await asyncio.to_thread(
                    self._controls.enrol_live, posing.name, posing.track, notes.append
                )
        if not outcome.faces:
            raise CamopError(" ".join(notes) or "No clear face was seen. Come closer, and face the camera.")
        return web.json_response(
            {"name": outcome.name, "added": outcome.added, "faces": outcome.faces, "notes": notes}
        )

    async def _enrol_upload(self, request: web.Request, notes: list[str]) -> Outcome:
        # Beside the gallery, since /tmp may be in memory and is not as private.
        with TemporaryDirectory(prefix=".upload-", suffix=".draft", dir=self._appliance.home) as scratch:
            name, files = await _receive(request, Path(scratch))

            def unstaged(text: str) -> str:
                for file in files:
                    text = text.replace(f"{file.parent}/", "")
                return text

            try:
                return await asyncio.to_thread(
                    self._controls.enrol_files, name, files, lambda note: notes.append(unstaged(note))
                )
            except CamopError as error:
                raise CamopError(unstaged(str(error))) from error

    def _recordings(self) -> list[dict[str, object]]:
        recorder = self._appliance.output_manager.recorder
        return [
            {
                "name": path.stem,
                "bytes": recordings.size_of(path),
                "state": "recording" if path == recorder.current else "joined" if path.suffix else "parts",
            }
            for path in reversed(recorder.listed())
        ]

    def _recording(self, name: str) -> Path:
        found = (
            path for path in reversed(self._appliance.output_manager.recorder.listed()) if path.stem == name
        )
        if path := next(found, None):
            return path
        raise web.HTTPNotFound(
            text='{"error": "There is no such recording."}', content_type="application/json"
        )

    async def _download(self, request: web.Request) -> web.StreamResponse:
        path = await asyncio.to_thread(self._recording, request.match_info["name"])
        headers = {
            "Content-Disposition": f'attachment; filename="{path.stem}.mp4"',
            "Content-Type": "video/mp4",
        }
        if path.suffix:
            return web.FileResponse(path, headers=headers)
        response = web.StreamResponse(headers=headers)
        with recordings.stream(path) as process:
            try:
                assert process.stdout
                while data := await asyncio.to_thread(process.stdout.read, 1 << 18):
                    await response.prepare(request)
                    await response.write(data)
                whole = await asyncio.to_thread(process.wait) == 0
            finally:
                process.kill()
        if not response.prepared:
            if (joined := path.with_suffix(".mp4")).exists():  # its parts went just as they were asked for
                return web.FileResponse(joined, headers=headers)
            raise CamopError("That recording is just being joined. Try again in a moment.")
        if not whole and request.transport:
            request.transport.abort()  # so that a part is never taken for the whole
        return response


def _call(body: type[Body], action: Callable[[Body], object]) -> Handler:
    async def handle(request: web.Request) -> web.Response:
        result = await asyncio.to_thread(action, body.model_validate_json(await request.read() or b"{}"))
        return web.json_response({} if result is None else result)

    return handle


async def _receive(request: web.Request, scratch: Path) -> tuple[str, list[Path]]:
    """Each file gets a folder of its own, and keeps only the last part of its name."""
    name, files, size = "", list[Path](), 0
    too_much = web.HTTPRequestEntityTooLarge(
        MOST_UPLOAD,
        0,
        text=f'{{"error": "Send at most {MOST_FILES} files and {MOST_UPLOAD // 10**6} MB at a time."}}',
        content_type="application/json",
    )
    if (request.content_length or 0) > MOST_UPLOAD:
        raise too_much
    try:
        async for part in await request.multipart():
            if not isinstance(part, BodyPartReader) or len(files) > MOST_FILES:
                break
            if not part.filename:
                name = (await part.read_chunk()).decode() if part.name == "name" else name
                continue
            given = PurePosixPath(part.filename).name.replace("\0", "").lstrip(".")[-60:] or "upload"
            files.append(scratch / str(len(files)) / given)
            files[-1].parent.mkdir()
            with files[-1].open("wb") as file:
                while data := await part.read_chunk(1 << 18):
                    if (size := size + len(data)) > MOST_UPLOAD:
                        raise too_much
                    await asyncio.to_thread(file.write, data)
    except ValueError as error:
        raise CamopError("The upload is damaged. Send it again.") from error
    if len(files) > MOST_FILES:
        raise too_much
    return name, files
