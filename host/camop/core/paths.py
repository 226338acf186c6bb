"""Where camop keeps its state and finds what it ships with."""

import os
from pathlib import Path

import platformdirs

from camop.errors import CamopError

PACKAGE = Path(__file__).parents[1]
PORTRAITS = PACKAGE / "sim" / "portraits"


def home() -> Path:
    """The folder for the gallery and settings. It holds faces, so it is made for its owner alone."""
    folder = _home()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.scandir(folder).close()
    except OSError as error:
        raise CamopError(
            f"Cannot use {folder} ({error.strerror}). After `make install`, log in again; otherwise set"
            " CAMOP_HOME to a folder of yours."
        ) from error
    return folder


def releases() -> Path:
    """Where deployed models and programs are kept. `current` there is the one in use."""
    return Path(os.environ.get("CAMOP_RELEASES") or _home() / "releases")


def deployed(part: str) -> Path | None:
    """The links are resolved, so that all that is read from the result is of one release."""
    folder = Path(os.path.realpath(releases() / "current" / part))
    return folder if os.path.isdir(folder) else None  # noqa: PTH112  Path.is_dir raises where it may not look


def shipped(name: str) -> Path:
    """`models` or `device`: inside an installed package, or at the top of a checkout."""
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parents[1] / name


def in_use(name: str) -> Path:
    """`models` or `device`: as deployed, or else as shipped."""
    chosen = name == "models" and os.environ.get("CAMOP_MODELS")
    return Path(chosen) if chosen else deployed(name) or shipped(name)


def _home() -> Path:
    return Path(os.environ.get("CAMOP_HOME") or platformdirs.user_data_dir("camop")).expanduser()
