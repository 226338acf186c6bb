"""Files that survive a power cut, and that only those who should can read."""

import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def create_private(path: Path) -> int:
    """Open a new file for its owner alone; or for the folder's group too, where `make install` shares it."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    if _shared(path.parent):
        os.fchmod(descriptor, 0o660)
    return descriptor


def create_folder(path: Path) -> None:
    """In a shared folder it is shared too, whatever the umask."""
    path.mkdir()
    if _shared(path.parent) and not path.stat().st_mode & stat.S_IWGRP:
        path.chmod(0o2770)


def ensure_private(path: Path) -> None:
    if not path.exists():
        try:
            os.close(create_private(path))
        except FileExistsError:
            return  # another program was quicker


def flush(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives an empty draft. It takes the file's place in one step, once it is whole and on the disk."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.draft")
    try:
        os.close(create_private(draft))
    except OSError as error:
        error.filename = str(path)  # the name that the user gave
        raise
    try:
        yield draft
        flush(draft)
        draft.replace(path)
        flush(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)


def spare_of(path: Path) -> Path:
    """Where the appliance keeps the last copy of a file that it found sound."""
    return path.with_name(f"{path.stem}.spare{path.suffix}")


def mark_of(path: Path) -> object:
    """Something that differs once the file has changed."""
    try:
        about = path.stat()
    except OSError:
        return None
    return path, about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns


def sweep(folder: Path, pattern: str = ".*") -> None:
    """Remove the drafts that a power cut has left, since they may hold faces."""
    for draft in folder.glob(f"{pattern}.draft"):
        shutil.rmtree(draft, ignore_errors=True) if draft.is_dir() else draft.unlink(missing_ok=True)


def _shared(folder: Path) -> bool:
    return bool(folder.stat().st_mode & stat.S_ISGID)
