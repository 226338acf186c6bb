"""What the user sets, in settings.toml; and what camop measures, in calibration.json."""

import json
import tomllib
from dataclasses import asdict
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from camop.errors import CamopError
from camop.follow.director import Mode
from camop.follow.mount import Calibration
from camop.follow.zones import Zone
from camop.optics import STILL, Angles
from camop.paths import home

Degrees = Annotated[float, Field(ge=-360, le=360)]
CALIBRATION_FORMAT = 1


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Area(Section):
    left: Degrees = -360
    right: Degrees = 360
    bottom: Degrees = -360
    top: Degrees = 360

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.left > self.right or self.bottom > self.top:
            raise ValueError("left must be below right, and bottom below top")
        return self

    @property
    def zone(self) -> Zone:
        return Zone(self.left, self.right, self.bottom, self.top)


class Preset(Section):
    pan: Degrees = 0
    tilt: Degrees = 0


class Settings(Section):
    format: Literal[1] = 1
    camera: str = Field("0", coerce_numbers_to_str=True)
    upside_down: bool = False
    port: str | None = None
    follow: list[str] = []
    mode: Mode = Mode.PRESENTER
    style: Literal["calm", "normal", "lively"] = "normal"
    controller: Literal["camop", "paper"] = "camop"
    limits: Area = Area()
    ignore: list[Area] = []
    presets: dict[str, Preset] = {}
    home: str = "home"

    @model_validator(mode="after")
    def _home_exists(self) -> Self:
        if self.home not in (*self.presets, "home"):
            raise ValueError(f"there is no preset called {self.home!r}; add it under [presets]")
        return self

    @property
    def home_pose(self) -> Angles:
        preset = self.presets.get(self.home)
        return Angles(preset.pan, preset.tilt) if preset else STILL


def load_settings(**overrides: object) -> Settings:
    """The file's settings, under any overrides that are not None."""
    path = home() / "settings.toml"
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
        return Settings.model_validate(
            written | {key: value for key, value in overrides.items() if value is not None}
        )
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "home"
        fault = (
            "no such setting"
            if first["type"] == "extra_forbidden"
            else first["msg"].removeprefix("Value error, ")
        )
        raise CamopError(f"{path}: `{where}`: {fault}. See docs/settings.md.") from error
    except (OSError, ValueError) as error:
        raise CamopError(f"{path}: {error}. Correct it, and save it as UTF-8 TOML.") from error


def load_calibration() -> Calibration | None:
    path = home() / "calibration.json"
    if not path.exists():
        return None
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > CALIBRATION_FORMAT:
            raise CamopError(f"{path} was written by a newer camop. Upgrade camop, or run `camop calibrate`.")
        return TypeAdapter(Calibration).validate_python(stored)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise CamopError(f"{path} is damaged. Run `camop calibrate` to make it again.") from error


def save_calibration(calibration: Calibration) -> None:
    draft = home() / "calibration.draft"
    try:
        draft.write_text(json.dumps({"format": CALIBRATION_FORMAT, **asdict(calibration)}, indent=2) + "\n")
        draft.replace(draft.with_suffix(".json"))
    except OSError as error:
        raise CamopError(
            f"The calibration cannot be saved in {draft.parent} ({error.strerror}). Free some space."
        ) from error
