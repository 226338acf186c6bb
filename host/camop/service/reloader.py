"""The settings, models and gallery as they are on disk now. A bad file never displaces a good one."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from camop import settings as toml
from camop.core.geometry import Image
from camop.core.paths import in_use
from camop.core.storage import mark_of, spare_of, write_whole
from camop.core.worker import Worker
from camop.errors import CamopError, explained
from camop.people import gallery
from camop.people.matcher import Matcher
from camop.settings import Settings, Sound
from camop.vision.engine import FaceEngine

POLL, RETRY = 0.15, 1.0  # seconds
IDLE = Settings(port="none", sound=Sound(microphone="none"))  # the limits are unknown, so nothing may move


class LoadedModels(NamedTuple):
    photos: FaceEngine
    matcher: Matcher


class Reloader:
    def __init__(
        self,
        home: Path,
        overrides: Mapping[str, object],
        threads: int,
        visitors: Mapping[str, Sequence[Image]],
    ) -> None:
        self.visitors = visitors
        self._path, self._overrides, self._threads = home / toml.FILE, dict(overrides), threads
        self.gallery = gallery.Gallery(home / gallery.FILE)
        self.settings = IDLE
        self.eyes: LoadedModels | None = None
        self.faults: dict[str, str] = {}
        self._photos: FaceEngine | None = None
        self._lacking = 0  # networks that did not load
        self._seen: dict[str, object] = {}
        self._read: dict[str, tuple[object, float]] = {}
        self._lock = threading.RLock()
        self.refresh()
        self._worker = Worker("reloader", lambda: self.refresh(settled=True), POLL)
        self._worker.start()

    def close(self) -> None:
        self._worker.close()

    def refresh(self, settled: bool = False) -> None:
        """Read what has changed; with `settled`, only once it has stopped changing."""
        with self._lock:
            self._keep_up("settings", mark_of(self._path), self._read_settings, settled)
            self._keep_up("models", mark_of(in_use("models") / "manifest.json"), self._read_models, settled)
            self._keep_up("gallery", (self._photos, mark_of(self.gallery.path)), self._read_gallery, settled)
            if not self.gallery.set_aside():
                self.faults = {part: fault for part, fault in self.faults.items() if part != "restored"}

    def edit(self, changes: Mapping[tuple[str, ...], object]) -> None:
        """Store changes to the settings. They win over the command line from now on."""
        with self._lock:
            toml.edit_settings(self._path, changes)
            for key, *_ in changes:
                self._overrides.pop(key, None)
            self.refresh()

    def _keep_up(self, part: str, mark: object, read: Callable[[], None], settled: bool) -> None:
        changing, self._seen[part] = settled and mark != self._seen.get(part), mark
        last, at = self._read.get(part, ((), 0))
        if changing or (mark == last and not (part in self.faults and time.monotonic() - at > RETRY)):
            return
        self._read[part] = mark, time.monotonic()
        try:
            read()
            self.faults = {other: fault for other, fault in self.faults.items() if other != part}
        except (CamopError, OSError) as error:
            self.faults = self.faults | {part: explained(error)}

    def _read_settings(self) -> None:
        path, spare = self._path, spare_of(self._path)
        try:
            content = path.read_bytes() if path.exists() else b""
            if not content and path.exists() and spare.exists():  # as a power cut can leave it
                raise CamopError(
                    f"{path} is empty. Copy {spare.name} over it, or delete it for the defaults."
                )
            self.settings = toml.parse_settings(content, path, self._overrides)
        except (CamopError, OSError):
            if self.settings is IDLE and spare.exists():
                with suppress(CamopError):
                    self.settings = toml.load_settings(spare, self._overrides)
            raise
        with suppress(OSError):  # a full disk is reported by itself
            write_whole(spare, content) if content else spare.unlink(missing_ok=True)

    def _read_models(self) -> None:
        photos = FaceEngine(self._threads).accept_eigenfaces()
        if not (self._photos and photos.faults and len(photos.faults) >= self._lacking):
            nobody = LoadedModels(photos, Matcher(photos.recognizer, {}))  # until the gallery has been read
            self._photos, self._lacking, self.eyes = photos, len(photos.faults), self.eyes or nobody
        if photos.faults:
            kept = f"The models in {photos.models} are damaged, so the old ones stay in use. Restore them."
            raise CamopError(" ".join(photos.faults) if self._lacking else kept)

    def _read_gallery(self) -> None:
        if not self._photos:
            return
        try:
            self.eyes = LoadedModels(self._photos, self._matcher(self._photos))
            self._keep_spare()
        except gallery.DamagedError:
            if not self.gallery.restore_spare():
                raise
            self.eyes = LoadedModels(self._photos, self._matcher(self._photos))
        if aside := self.gallery.set_aside():
            note = f"The gallery was damaged, so its spare is in use. Check it, then delete {aside[0]}."
            self.faults = self.faults | {"restored": note}

    def _matcher(self, engine: FaceEngine) -> Matcher:
        return Matcher.load(self.gallery, engine.recognizer).joined_by(self.visitors)

    def _keep_spare(self) -> None:
        try:
            self.gallery.keep_spare()
        except gallery.DamagedError:
            raise
        except CamopError:
            return  # a full disk is reported by itself
