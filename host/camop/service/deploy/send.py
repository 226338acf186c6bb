"""The laptop's end of a deploy: one ssh connection, over which only what the box lacks is sent."""

import json
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from camop.errors import CamopError
from camop.people.gallery import Gallery
from camop.service.deploy.parts import VERSION, Listing, digest, files_of


@dataclass
class Offer:
    flash: bool = False
    rollback: bool = False
    dry_run: bool = False
    parts: dict[str, Listing] = field(default_factory=dict)
    faces: list[tuple[str, str]] = field(default_factory=list)
    heads: list[tuple[str, str, str]] = field(default_factory=list)
    contents: dict[str, tuple[str, bytes]] = field(default_factory=dict)  # a name to show, and the bytes

    def add_part(self, part: str, folder: Path) -> None:
        self.parts[part] = {}
        for name, path in files_of(folder).items():
            self.parts[part][name] = sha = digest(content := path.read_bytes())
            self.contents[sha] = f"{part}/{name}", content

    def add_gallery(self, gallery: Gallery) -> None:
        for name, crop in gallery.crops():
            self.faces.append((name, sha := digest(crop)))
            self.contents[sha] = f"a face of {name}", crop
        for name, model, network in gallery.heads():
            self.heads.append((name, model, sha := digest(network)))
            self.contents[sha] = f"the trained head of {name}", network

    def line(self) -> bytes:
        sizes = {sha: len(content) for sha, (_, content) in self.contents.items()}
        return json.dumps(vars(self) | {"contents": None, "sizes": sizes}).encode() + b"\n"


def send(offer: Offer, command: Sequence[str], say: Callable[[str], object]) -> None:
    """`command` runs `camop receive` on the box. Its errors, and ssh's, go straight to the user."""
    box = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert box.stdin and box.stdout
    with suppress(BrokenPipeError), box:
        for line in box.stdout:
            match json.loads(line) if line.startswith(b"{") else None:  # a login script may chatter
                case {"version": version} if version != VERSION:
                    raise CamopError(
                        "The box's camop is too different to deploy to. Run `make install` there."
                    )
                case {"version": _}:
                    box.stdin.write(offer.line())
                case {"wanted": wanted}:
                    for name, content in map(offer.contents.__getitem__, wanted):
                        say(
                            f"{'Would send' if offer.dry_run else 'Sending'} {name} ({len(content):,} bytes)."
                        )
                        box.stdin.write(b"" if offer.dry_run else content)
                    if not wanted:
                        say("The box has every file already.")
                case {"step": step}:
                    say(step)
            box.stdin.flush()
    if box.returncode in (127, 255):
        raise CamopError("camop could not be reached on the box. Check that `ssh HOST camop --help` works.")
    if box.returncode:
        raise CamopError("The deploy failed.")
