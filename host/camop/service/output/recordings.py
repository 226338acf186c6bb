"""Recordings on disk. Each is a folder of parts while it is made, and then one MP4."""

import fcntl
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from subprocess import Popen, TimeoutExpired

from camop.core.storage import create_folder, flush, replacing
from camop.errors import CamopError
from camop.service.output import remux

NAME = re.compile(r"(\d{4,})_\d{4}-\d\d-\d\d_\d{4}_[0-9a-f]{6}(\.mp4)?")
OWN = "recordings"  # in the home
USB_DRIVE = Path("/media/camop")  # `make install` has a drive that is labelled CAMOP mounted here
RESERVE = 300e6  # bytes that are left free for everything else


def folders_for(home: Path, chosen: Path | None) -> list[Path]:
    """Where recordings go, best first. The box's own folder stands in for a drive that is missing."""
    drive, own = chosen.expanduser().absolute() if chosen else USB_DRIVE, home / OWN
    present = os.path.isdir(drive) if chosen else os.path.ismount(drive)  # noqa: PTH112  a pulled drive raises
    return [drive, own] if present and drive != own else [own]


def recordings_in(folder: Path) -> list[Path]:
    """Oldest first. Other files are never listed, and so never served or deleted."""
    found = [(int(match[1]), path) for path in folder.glob("*_*") if (match := NAME.fullmatch(path.name))]
    return [path for _, path in sorted(found)]


def new_recording(folder: Path) -> Path:
    """The number orders it and the random end keeps it unique, whatever a Pi takes the date to be."""
    if not folder.exists():
        create_folder(folder)
    number = max((int(path.name.partition("_")[0]) for path in recordings_in(folder)), default=0) + 1
    path = folder / f"{number:04}_{datetime.now():%Y-%m-%d_%H%M}_{secrets.token_hex(3)}"
    create_folder(path)
    flush(folder)
    return path


def parts_of(recording: Path) -> list[Path]:
    return sorted(recording.glob("part-*.ts")) if recording.is_dir() else [recording]


def size_of(recording: Path) -> int:
    with suppress(FileNotFoundError):  # it has just been joined
        return sum(part.stat().st_size for part in parts_of(recording))
    return 0


def room_in(folder: Path) -> float:
    return shutil.disk_usage(folder if folder.exists() else folder.parent).free - RESERVE


@contextmanager
def claimed(recording: Path) -> Iterator[None]:
    """Only one writer, joiner or deleter at a time, in any process."""
    descriptor = os.open(recording, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise CamopError(
                f"{recording.name} is still being recorded or joined. Try again later."
            ) from error
        yield
    finally:
        os.close(descriptor)


def delete(recording: Path) -> None:
    with claimed(recording):
        shutil.rmtree(recording) if recording.is_dir() else recording.unlink()


def stream(recording: Path) -> Popen[bytes]:
    """The parts as one MP4 on the process's output, for when there is no room or time to join them."""
    return remux.start("streamed mp4", _concatenated(recording), "pipe:1", recording)


def join(recording: Path, giving_up: Callable[[], bool] = lambda: False) -> Path | None:
    """None if it was empty. The parts are deleted only once the MP4 is whole and on the disk."""
    joined = recording.with_name(f"{recording.name}.mp4")
    with claimed(recording):
        empty = not size_of(recording)
        if not (empty or joined.exists()):  # or else the power was cut just after it was made
            for abandoned in recording.parent.glob(f".{joined.name}.*.draft"):
                abandoned.unlink()
            if room_in(recording) < size_of(recording):
                raise CamopError(
                    f"There is no room to join {recording.name}. Download it, or free some space."
                )
            with replacing(joined) as draft:
                _wait(remux.start("mp4", _concatenated(recording), f"file:{draft}", recording), giving_up)
        for part in parts_of(recording):
            part.unlink()
        with suppress(OSError):  # someone has put a file of their own there
            recording.rmdir()
    return None if empty else joined


def _concatenated(recording: Path) -> str:
    return "concat:" + "|".join(part.name for part in parts_of(recording))


def _wait(process: Popen[bytes], giving_up: Callable[[], bool]) -> None:
    with process:
        while not giving_up():
            with suppress(TimeoutExpired):
                cause = process.communicate(timeout=0.2)[1].decode(errors="replace").strip()
                if process.returncode:
                    raise CamopError(f"A recording cannot be joined ({cause}). Its parts are kept, and play.")
                return
        process.kill()
    raise CamopError("A recording is not joined yet. It will be at the next start.")
