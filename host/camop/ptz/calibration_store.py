"""What camop measures of its head and keeps: the calibration, and the pose at which it last rested."""

import json
from dataclasses import asdict
from pathlib import Path

from pydantic import TypeAdapter

from camop.core.optics import STILL, Angles
from camop.core.storage import write_whole
from camop.errors import CamopError
from camop.ptz.mount import Calibration

FORMAT = 1


def load_calibration(home: Path) -> Calibration | None:
    path = home / "calibration.json"
    if not path.exists():
        return None
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise CamopError(f"{path} was written by a newer camop. Upgrade camop, or run `camop calibrate`.")
        return TypeAdapter(Calibration).validate_python(stored)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise CamopError(f"{path} is damaged. Run `camop calibrate` to make it again.") from error


def save_calibration(home: Path, calibration: Calibration) -> None:
    _save(home / "calibration.json", asdict(calibration))


def load_pose(home: Path) -> Angles:
    """In the board's own angles. If it is not known, the centre is the least bad guess."""
    try:
        stored = json.loads((home / "pose.json").read_bytes())
        return Angles(float(stored["pan"]), float(stored["tilt"]))
    except (OSError, ValueError, KeyError, TypeError):
        return STILL


def save_pose(home: Path, pose: Angles) -> None:
    _save(home / "pose.json", pose._asdict())


def _save(path: Path, values: dict[str, object]) -> None:
    try:
        write_whole(path, json.dumps({"format": FORMAT, **values}, indent=2).encode() + b"\n")
    except OSError as error:
        raise CamopError(f"{path} cannot be saved ({error.strerror}). Free some space.") from error
