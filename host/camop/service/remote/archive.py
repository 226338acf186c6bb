"""The console's page for the index, and its calls. docs/archive.md is the reference."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal, TypeVar

import cv2
from aiohttp import web
from pydantic import BaseModel, Field

from camop.archive import groups
from camop.archive.crops import to_jpeg
from camop.archive.database import Database, index_path, open_index
from camop.archive.export.clips import cut_clip
from camop.archive.export.export import rendered
from camop.archive.export.timelines import timelines
from camop.archive.files import File, files_holding, files_where
from camop.archive.query import Finder, finder
from camop.errors import CamopError
from camop.media.stills import read_image
from camop.service.remote.auth import PAGES
from camop.settings import Section

MOST_GROUPS, MOST_SHOWN = 200, 2000
LONGEST_CLIP, PREVIEW = 600.0, 1600  # seconds; pixels
Number = Annotated[int, Field(ge=1, lt=2**63)]
Seconds = Annotated[float, Field(ge=0, le=1e7)]
Result = TypeVar("Result")


class Search(BaseModel):
    who: list[str] = Field(min_length=1, max_length=8)
    speaking: bool = False
    format: Literal["csv", "vtt", "edl", "otio"] | None = None


class Stretch(BaseModel):
    start: Seconds
    end: Seconds


class Edit(Section):
    action: Literal["name", "merge", "split", "dismiss", "restore"]
    groups: list[Number] = Field(min_length=1)
    name: str = ""
    tracks: list[Number] = Field(default_factory=list)


class Archive:
    def __init__(self, home: Path) -> None:
        self._home, self._cutting = home, asyncio.Lock()

    def routes(self) -> list[web.RouteDef]:
        number = r"{number:\d{1,18}}"
        return [
            web.get("/archive", self._page),
            web.get("/api/archive/groups", self._groups),
            web.post("/api/archive/groups", self._edit),
            web.get(f"/api/archive/groups/{number}", self._members),
            web.get("/api/archive/find", self._find),
            web.get(f"/api/archive/faces/{number}", self._face),
            web.get(f"/api/archive/files/{number}", self._media),
            web.get(f"/api/archive/files/{number}/clip", self._clip),
        ]

    async def _page(self, request: web.Request) -> web.StreamResponse:
        return web.FileResponse(PAGES / "archive.html")

    async def _groups(self, request: web.Request) -> web.Response:
        def listing(search: Finder) -> dict[str, object]:
            listed = groups.groups(search.db, search.matcher, MOST_GROUPS, "dismissed" in request.query)
            return {"names": search.names(), "groups": [group._asdict() for group in listed]}

        indexed = index_path(self._home).exists()
        return web.json_response(await self._searching(listing) if indexed else {"names": [], "groups": []})

    async def _members(self, request: web.Request) -> web.Response:
        def listing(db: Database) -> list[dict[str, object]]:
            members = groups.members(db, _number(request))[:MOST_SHOWN]
            names = {
                file.content: file.path.name for file in files_holding(db, {it.content for it in members})
            }
            return [{"track": it.track, "file": names.get(it.content), "start": it.start} for it in members]

        return web.json_response(await self._using(listing))

    async def _edit(self, request: web.Request) -> web.Response:
        edit = Edit.model_validate_json(await request.read())
        actions: dict[str, Callable[[Database], object]] = {
            "name": lambda db: groups.name(db, edit.groups[0], edit.name or None),
            "merge": lambda db: groups.merge(db, edit.groups),
            "split": lambda db: groups.split(db, edit.groups[0], edit.tracks),
            "dismiss": lambda db: groups.dismiss(db, edit.groups),
            "restore": lambda db: groups.dismiss(db, edit.groups, False),
        }
        return web.json_response({"group": await self._using(actions[edit.action]) or edit.groups[0]})

    async def _find(self, request: web.Request) -> web.Response:
        asked = Search.model_validate({**request.query, "who": request.query.getall("who", [])})

        def answer(search: Finder) -> web.Response:
            found = search.find(asked.who, speaking=asked.speaking, photos=False)
            if not asked.format:
                return web.json_response(
                    {"total": len(found), "files": timelines(search.db, found[:MOST_SHOWN])}
                )
            text = rendered(search.db, " and ".join(asked.who), found, f".{asked.format}", self._home)
            headers = {"Content-Disposition": f'attachment; filename="appearances.{asked.format}"'}
            return web.Response(body=text.encode(errors="replace"), headers=headers)

        return await self._searching(answer)

    async def _face(self, request: web.Request) -> web.Response:
        if jpeg := await self._using(lambda db: groups.face_of(db, _number(request))):
            return web.Response(body=jpeg, content_type="image/jpeg")
        return web.Response(status=204)

    async def _media(self, request: web.Request) -> web.StreamResponse:
        file = await self._file(request)
        if file.rate:  # a browser tells the container from the content
            return web.FileResponse(file.path, headers={"Content-Type": "video/mp4"})
        return web.Response(body=await asyncio.to_thread(_preview, file.path), content_type="image/jpeg")

    async def _clip(self, request: web.Request) -> web.StreamResponse:
        """Also how a browser plays what it cannot decode, such as ProRes."""
        file, stretch = await self._file(request), Stretch.model_validate(dict(request.query))
        if not 0 < stretch.end - stretch.start <= LONGEST_CLIP:
            raise CamopError(f"A clip from here lasts up to {LONGEST_CLIP:.0f} s. Use `camop find --clips`.")
        with TemporaryDirectory(prefix=".clip-", suffix=".draft", dir=self._home) as scratch:
            async with self._cutting:
                await asyncio.to_thread(
                    cut_clip, file.path, stretch.start, stretch.end, Path(scratch, "clip")
                )
            response = web.StreamResponse(headers={"Content-Type": "video/mp4"})
            with Path(scratch, "clip").open("rb") as clip:
                await response.prepare(request)
                while data := await asyncio.to_thread(clip.read, 1 << 18):
                    await response.write(data)
        return response

    async def _file(self, request: web.Request) -> File:
        files = await self._using(lambda db: files_where(db, "files.id = ?", _number(request)))
        for file in files:
            if await asyncio.to_thread(file.path.is_file):
                return file
        raise CamopError("That file is offline, or is still being recorded. Try again when it is there.")

    async def _using(self, work: Callable[[Database], Result]) -> Result:
        def run() -> Result:
            with open_index(self._home) as db:
                return work(db)

        return await asyncio.to_thread(run)

    async def _searching(self, work: Callable[[Finder], Result]) -> Result:
        def run() -> Result:
            with finder(home=self._home) as search:
                return work(search)

        return await asyncio.to_thread(run)


def _number(request: web.Request) -> int:
    return int(request.match_info["number"])


def _preview(photo: Path) -> bytes:
    image = read_image(photo)
    scale = min(PREVIEW / max(image.shape), 1)
    return to_jpeg(cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
