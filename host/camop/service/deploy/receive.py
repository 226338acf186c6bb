"""The box's end of a deploy. It reads an offer, says what it lacks, reads that, and reports each step."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from camop.core.paths import PACKAGE, deployed, in_use, releases
from camop.errors import CamopError
from camop.people.gallery import FILE, Gallery, StoredFace, StoredHead, key_of
from camop.service.deploy.health import check_health, state_now
from camop.service.deploy.parts import VERSION, digest, files_of, name_of
from camop.service.deploy.releases import Releases


class Receiver:
    def __init__(self, home: Path, reading: IO[bytes], tell: Callable[[dict[str, object]], object]) -> None:
        self._home, self._reading, self._tell = home, reading, tell
        self._releases, self._gallery = Releases(releases()), Gallery(home / FILE)

    def serve(self) -> None:
        self._tell({"version": VERSION})
        try:
            offer = json.loads(self._reading.readline())
        except ValueError as error:
            raise CamopError("The deploy was cut off. Nothing has changed.") from error
        if offer["rollback"]:
            return self._roll_back(offer["dry_run"])
        have = self._files_here()
        known = self._people_here() if offer["faces"] else set()
        faces = [(name, sha) for name, sha in offer["faces"] if (key_of(name), sha) not in known]
        heads = [
            (name, model, sha) for name, model, sha in offer["heads"] if (key_of(name), sha) not in known
        ]
        wanted = [sha for listing in offer["parts"].values() for sha in listing.values() if sha not in have]
        wanted = list(dict.fromkeys(wanted + [sha for *_, sha in faces + heads]))
        self._tell({"wanted": wanted})
        if offer["dry_run"]:
            return None
        sent = {sha: self._read(sha, offer["sizes"][sha]) for sha in wanted}
        with self._releases.locked():
            self._install(offer, lambda sha: sent[sha] if sha in sent else have[sha].read_bytes())
        self._add_faces([(name, sent[sha]) for name, sha in faces])
        for name, model, sha in heads:
            self._gallery.set_head(StoredHead(name, model, sent[sha]))
        return None

    def _say(self, text: str) -> None:
        with suppress(OSError):  # once switched, it must see the health check through even if ssh has gone
            self._tell({"step": text})

    def _files_here(self) -> dict[str, Path]:
        folders = (PACKAGE, in_use("models"), in_use("device"), self._releases.root / "parts")
        return {digest(path.read_bytes()): path for folder in folders for path in files_of(folder).values()}

    def _people_here(self) -> set[tuple[str, str]]:
        heads = {(key_of(head.name), digest(head.network)) for head in self._gallery.heads()}
        return heads | {(key_of(name), digest(crop)) for name, crop in self._gallery.crops()}

    def _read(self, sha: str, size: int) -> bytes:
        if digest(content := self._reading.read(size)) != sha:
            raise CamopError("The deploy was cut off, or a file arrived damaged. Nothing has changed.")
        return content

    def _install(self, offer: dict[str, Any], content_of: Callable[[str], bytes]) -> None:
        unchanged = all(
            (now := deployed(part)) and now.name == name_of(part, it) for part, it in offer["parts"].items()
        )
        parts = {
            part: self._releases.store(part, listing, content_of) for part, listing in offer["parts"].items()
        }
        if unchanged:
            self._say("That release is in use already.")
            return self._flash() if offer["flash"] else None
        release = self._releases.assemble(parts, offer["flash"])
        self._say("The hashes are right. Running the self-test.")
        with TemporaryDirectory() as runner:
            Path(runner, "current").symlink_to(release.resolve())
            _camop("self-test", "The self-test failed, so nothing has changed.", CAMOP_RELEASES=runner)
        before = state_now(self._home)
        self._releases.switch(release)
        self._say(f"Switched to release {release.name}.")
        try:
            if offer["flash"]:
                self._flash()
            if before:
                check_health(self._home, before)
        except CamopError as error:
            self._undo(release)
            raise CamopError(f"{error} The release before is in use again.") from error
        return self._say(
            "The service is healthy." if before else "No service is running, so none was checked."
        )

    def _roll_back(self, dry_run: bool) -> None:
        if not (release := self._releases.current):
            raise CamopError("There is nothing to roll back: what was installed is in use.")
        earlier = self._releases.before(release)
        name = f"release {earlier.name}" if earlier else "what was installed"
        if not dry_run:
            with self._releases.locked():
                self._undo(release)
        self._say(f"{'Would roll' if dry_run else 'Rolled'} back to {name}.")

    def _undo(self, release: Path) -> None:
        self._releases.switch(self._releases.before(release))
        if (release / "flashed").exists():
            self._flash()

    def _flash(self) -> None:
        self._say("Flashing the board.")
        _camop("flash", "The board could not be flashed.")

    def _add_faces(self, faces: list[tuple[str, bytes]]) -> None:
        """Only crops travel, and the box embeds them with its own model. Nobody there is removed."""
        people = defaultdict(list)
        for name, crop in faces:
            people[name].append(StoredFace("deployed", "", b"", crop))
        for name, stored in people.items():
            self._gallery.add(name, stored)
        if faces:
            self._say(f"Added {len(faces)} faces to the gallery.")


def _camop(command: str, failure: str, **environment: str) -> None:
    try:
        done = subprocess.run(
            [sys.executable, "-Pm", "camop", command],
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
    except subprocess.TimeoutExpired as error:
        raise CamopError(f"{failure} It hung.") from error
    if done.returncode:
        raise CamopError(f"{failure} {done.stderr.strip().rpartition(chr(10))[2]}")
