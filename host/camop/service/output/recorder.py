"""Record the programme: in parts, flushed every second, and stopped before the disk fills."""

import os
import time
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path

from camop.archive import live_index
from camop.core.storage import create_private, flush
from camop.core.worker import Worker
from camop.errors import CamopError, explained
from camop.service.output import recordings
from camop.service.output.broadcast import Broadcast, Piece, Subscriber
from camop.service.output.schedule import scheduled
from camop.settings import Recording

BACKLOG = 60.0  # seconds for which the disk may stall with nothing lost
RUN_OUT = 1.0  # seconds after the stop, since the encoder is behind by up to that
FLUSH, INDEXING = 1.0, 5.0  # seconds apart
FULL = "Recording stopped, because the disk is nearly full. Download and delete some recordings."


class Recorder:
    def __init__(self, home: Path, broadcast: Callable[[], Broadcast | None], flag: Path | None) -> None:
        """While it records, the `flag` file exists: a service that crashed carries on."""
        self._own, self._broadcast, self._flag = home / recordings.OWN, broadcast, flag
        self._home = home
        self._settings: Recording | None = None
        self.wanted = bool(flag and flag.exists())
        self.current: Path | None = None
        self.started = 0.0
        self.minutes_left: float | None = None
        self.faults: dict[str, str | None] = dict.fromkeys(("recording", "drive", "joining", "index"))
        self._due = self._by_schedule = False
        self._drive_failed_at = -BACKLOG
        self._unjoinable: dict[Path, float] = {}  # and the room that there was
        self._writer = Worker("recorder", self._record, 0.05, low_priority=True)
        self._joiner = Worker("joiner", self._join, 0.5, low_priority=True)
        self._planner = Worker("schedule", self._plan, 0.5, low_priority=True)

    @property
    def folders(self) -> list[Path]:
        return recordings.folders_for(self._home, self._settings.folder if self._settings else None)

    def update(self, settings: Recording) -> None:
        first, self._settings = self._settings is None, settings
        if first:
            self.wanted = self.wanted or settings.on_boot
            for worker in (self._writer, self._joiner, self._planner):
                worker.start()

    def record(self, on: bool) -> None:
        if on and recordings.room_in(self.folders[0]) <= 0:
            raise CamopError("The disk is too full to record. Download and delete some recordings.")
        self.wanted, self._by_schedule = on, False
        self.faults["recording"] = None

    def listed(self) -> list[Path]:
        """One that is being joined is there twice for a moment, and is listed by its parts."""
        found = [path for folder in self.folders for path in recordings.recordings_in(folder)]
        return [path for path in found if not (path.suffix and path.with_suffix("") in found)]

    def delete(self, recording: Path) -> None:
        recordings.delete(recording)
        live_index.replaced(self._home, recording, None)

    def close(self) -> None:
        if self._settings:
            self._planner.close()
            self._writer.close()
            self._joiner.close()
            deadline = time.monotonic() + 3  # a long one is joined at the next start
            with suppress(CamopError, OSError):
                self._join(lambda: time.monotonic() > deadline)

    def _plan(self) -> None:
        assert self._settings
        due, self._due = self._due, scheduled(self._settings.schedule, datetime.now())
        if self._due and not (due or self.wanted):
            self.wanted = self._by_schedule = True
        elif not self._due and self._by_schedule:
            self.wanted = self._by_schedule = False
        folder, chosen, broadcast = self.folders[0], self._settings.folder, self._broadcast()
        if broadcast:
            self.minutes_left = max(recordings.room_in(folder), 0) / broadcast.bytes_a_second / 60
        missing = chosen and folder != chosen.expanduser().absolute()
        note = f"The folder {chosen} is missing, so recordings go to {self._own}. Plug the drive in."
        self.faults["drive"] = note if missing else None
        if self._flag:
            self._flag.touch() if self.wanted else self._flag.unlink(missing_ok=True)

    def _record(self) -> None:
        if not (self.wanted and (broadcast := self._broadcast())):
            return None
        folder = self._own if time.monotonic() - self._drive_failed_at < BACKLOG else self.folders[0]
        try:
            with closing(broadcast.tap(BACKLOG)) as tap:
                while self.wanted and not (self._writer.stopping or tap.ended):
                    if first := tap.read(0.1):
                        return self._write(recordings.new_recording(folder), first, tap, broadcast)
        except OSError as error:
            self._drive_failed_at, self.wanted = time.monotonic(), self.wanted and folder != self._own
            then = f"It goes on in {self._own}." if self.wanted else "Check the disk."
            self.faults["recording"] = f"Recording to {folder} failed ({error.strerror}). {then}"
        finally:
            self.current = None
        return None

    def _write(self, recording: Path, first: Piece, tap: Subscriber, broadcast: Broadcast) -> None:
        self.current, self.started, self._stop_at = recording, time.monotonic(), float("inf")
        piece: Piece | None = first
        seen = live_index.LiveIndex(self._home, recording, first.time or 0, broadcast.fps, broadcast.casts)
        indexer = Worker("witness", lambda: self._index(seen.store), INDEXING, low_priority=True)
        with recordings.claimed(recording):
            indexer.start()
            try:
                for number in count(1):
                    if piece is None:
                        return
                    piece = self._write_part(recording / f"part-{number:04}.ts", piece, tap)
            finally:
                indexer.close()
                self._index(seen.store)

    def _index(self, change: Callable[[], object]) -> None:
        """The recording matters more than its entry in the index."""
        try:
            change()
            self.faults["index"] = None
        except (CamopError, OSError) as error:
            self.faults["index"] = explained(error)

    def _write_part(self, path: Path, first: Piece, tap: Subscriber) -> Piece | None:
        """Returns the piece that begins the next part, if there is to be one."""
        assert self._settings
        begun = flushed = time.monotonic()
        piece: Piece | None = first
        with os.fdopen(create_private(path), "wb") as file:
            flush(path.parent)
            while piece or not (tap.ended or time.monotonic() > self._stop_at):
                now = time.monotonic()
                if (
                    piece
                    and piece.key
                    and piece is not first
                    and now - begun > 60 * self._settings.segment_minutes
                ):
                    break
                file.write(piece.data if piece else b"")
                file.flush()
                if now - flushed > FLUSH:
                    os.fsync(file)
                    flushed = now
                    self._check(path.parent, tap)
                if not self.wanted or self._writer.stopping:
                    self._stop_at = min(self._stop_at, now + RUN_OUT)
                if now > self._stop_at:
                    tap.close()  # what is waiting in it is still written
                piece = tap.read(0.1)
            os.fsync(file)
        return piece

    def _check(self, recording: Path, tap: Subscriber) -> None:
        if recordings.room_in(recording) <= 0:
            self.wanted, self.faults["recording"] = False, FULL
        elif tap.gaps:
            self.faults["recording"] = "The disk is too slow, so the recording has gaps."

    def _join(self, giving_up: Callable[[], bool] | None = None) -> None:
        for recording in self.listed():
            # One that failed is tried again when there is more room. A new one is not claimed yet.
            room = recordings.room_in(recording.parent)
            fresh = recording == self.current or not (recording.is_dir() and recordings.parts_of(recording))
            if (
                not fresh
                and room > self._unjoinable.get(recording, -2 * recordings.RESERVE) + recordings.RESERVE
            ):
                try:
                    joined = recordings.join(recording, giving_up or (lambda: self._joiner.stopping))
                    self._index(partial(live_index.replaced, self._home, recording, joined))
                except (CamopError, OSError) as error:
                    if not self._joiner.stopping:
                        self._unjoinable[recording] = room
                        self.faults["joining"] = explained(error)
        if not any(map(Path.exists, self._unjoinable)):
            self.faults["joining"] = None
