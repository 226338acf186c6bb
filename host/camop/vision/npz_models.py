"""The models that are plain arrays. They must load when all else fails, so they need no manifest."""

from functools import cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from camop.core.geometry import Array
from camop.core.paths import in_use, shipped
from camop.errors import CamopError


def learnt(name: str) -> dict[str, Array]:
    """From the models in use, or else from those installed. The file's own checksums reveal damage."""
    for folder in (in_use("models"), shipped("models")):
        try:
            return _arrays(path := folder / f"{name}.npz")
        except (OSError, ValueError, EOFError, BadZipFile):
            continue
    raise CamopError(
        f"Model file {path} is missing or corrupt. Reinstall camop, or restore its models folder."
    )


@cache
def _arrays(path: Path) -> dict[str, Array]:
    with np.load(path) as file:
        return {
            key: file[key].astype(np.float32) if file[key].dtype.kind == "f" else file[key] for key in file
        }
