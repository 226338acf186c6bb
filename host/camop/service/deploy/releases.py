"""The releases on the box. Nothing in use is ever altered: one link is switched, in one step.

parts/models-HASH/   parts/host-HASH/   parts/device-HASH/
N/                   links to its parts, and to the `previous` release
current -> N         with no link, what was installed is in use
"""

import compileall
import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from camop.core.storage import flush
from camop.errors import CamopError
from camop.service.deploy.parts import Listing, digest, name_of


class Releases:
    def __init__(self, root: Path) -> None:
        self.root = root

    @property
    def current(self) -> Path | None:
        return _target(self.root / "current")

    @contextmanager
    def locked(self) -> Iterator[None]:
        (self.root / "parts").mkdir(parents=True, exist_ok=True)
        with (self.root / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise CamopError("Another deploy is under way. Wait for it to end.") from error
            try:
                yield
            finally:
                self._prune()

    def store(self, part: str, listing: Listing, content_of: Callable[[str], bytes]) -> Path:
        folder = self.root / "parts" / name_of(part, listing)
        if folder.exists() and all(_holds(folder / name, sha) for name, sha in listing.items()):
            return folder
        shutil.rmtree(draft := folder.with_suffix(".draft"), ignore_errors=True)
        for name, sha in listing.items():
            if not (path := draft / name).resolve().is_relative_to(draft.resolve()):
                raise CamopError(f"{name} lies outside the {part} folder.")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content_of(sha))
            if not _holds(path, sha):
                raise CamopError(f"{name} arrived damaged. Deploy again.")
        if part == "host":  # the service may not write here
            compileall.compile_dir(draft, ddir=folder, quiet=2)
        for path in (*draft.rglob("*"), draft):
            flush(path)
        shutil.rmtree(folder, ignore_errors=True)  # only a damaged one can be there
        draft.rename(folder)
        flush(folder.parent)
        return folder

    def assemble(self, parts: dict[str, Path], flashed: bool) -> Path:
        """A new release of these parts, and the current one's others."""
        current = self.current
        kept = (
            {link.name: link.resolve() for link in current.iterdir() if link.is_symlink()} if current else {}
        )
        links = kept | parts | ({"previous": current} if current else {})
        release = self.root / str(max((int(path.name) for path in self._all()), default=0) + 1)
        release.mkdir()
        for name, target in links.items():
            (release / name).symlink_to(os.path.relpath(target.resolve(), release.resolve()))
        if flashed:
            (release / "flashed").touch()
        flush(release)
        return release

    def switch(self, release: Path | None) -> None:
        link, draft = self.root / "current", self.root / "current.draft"
        draft.unlink(missing_ok=True)
        if release:
            draft.symlink_to(release.name)
            draft.replace(link)
        else:
            link.unlink(missing_ok=True)
        flush(self.root)

    @staticmethod
    def before(release: Path) -> Path | None:
        return _target(release / "previous")

    def _all(self) -> list[Path]:
        return [path for path in self.root.iterdir() if path.name.isdecimal()]

    def _prune(self) -> None:
        """Keep the last few releases to go back to."""
        kept, release = list[Path](), self.current
        while release and len(kept) < 4:
            kept.append(release)
            release = self.before(release)
        used = {link.resolve() for release in kept for link in release.iterdir() if link.name != "previous"}
        for path in (*self._all(), *(self.root / "parts").iterdir()):
            if path.resolve() not in {*kept, *used}:
                shutil.rmtree(path)


def _target(link: Path) -> Path | None:
    return link.resolve() if link.exists() else None


def _holds(path: Path, sha: str) -> bool:
    return path.is_file() and digest(path.read_bytes()) == sha
