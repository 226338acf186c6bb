"""The parts of a release, as lists of files and their hashes."""

import hashlib
import json
from pathlib import Path

Listing = dict[str, str]  # the SHA-256 of each file, by its path within the part
VERSION = 1  # of the conversation


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def files_of(folder: Path) -> dict[str, Path]:
    found = {path.relative_to(folder): path for path in sorted(folder.rglob("*")) if path.is_file()}
    return {str(name): path for name, path in found.items() if not any(map(_is_litter, name.parts))}


def name_of(part: str, listing: Listing) -> str:
    """A part is stored under its content's name, so one that has not changed does not move."""
    return f"{part}-{digest(json.dumps(listing, sort_keys=True).encode())[:12]}"


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name == "__pycache__"
