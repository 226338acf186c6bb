"""The firmware as the host knows it: its settings, and the build that identifies both."""

import json
import runpy
from binascii import crc32
from pathlib import Path
from typing import Any

from camop.core.paths import in_use


def sources() -> list[Path]:
    return sorted(in_use("device").glob("*.py"))


def board_settings(changes: dict[str, Any]) -> dict[str, Any]:
    """The defaults under `changes`, checked by the board's own code. A ValueError names a wrong one."""
    defaults = json.loads((in_use("device") / "settings.json").read_text())
    checked = runpy.run_path(str(in_use("device") / "config.py"))["checked"]
    return dict(checked(_merged(defaults, changes)))


def build_of(settings: dict[str, Any]) -> str:
    """What a board flashed now, with these settings, would report."""
    content = b"".join(map(Path.read_bytes, sources())) + json.dumps(settings, sort_keys=True).encode()
    return f"{crc32(content):08x}"


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new
