"""Where camop keeps its state and finds what it ships with."""

import os
from pathlib import Path

import platformdirs

from camop.errors import CamopError

PACKAGE = Path(__file__).parent


def home() -> Path:
    """The folder for the gallery and settings. It holds faces, so it is made for its owner alone."""
    folder = Path(os.environ.get("CAMOP_HOME") or platformdirs.user_data_dir("camop")).expanduser()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise CamopError(
            f"Cannot use {folder} ({error.strerror}). Set CAMOP_HOME to a folder of yours."
        ) from error
    return folder


def shipped(name: str) -> Path:
    """`models` or `device`: inside an installed package, or at the top of a checkout."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parents[1] / name
