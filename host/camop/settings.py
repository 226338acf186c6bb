"""What the user sets, in settings.toml. docs/settings.md is the reference."""

import datetime
import tomllib
from collections.abc import Mapping
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from unicodedata import normalize

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    IPvAnyNetwork,
    ValidationError,
    field_validator,
    model_validator,
)

from camop.core.optics import STILL, Angles
from camop.core.storage import write_whole
from camop.core.zones import Zone
from camop.errors import CamopError
from camop.follow.target_selector import Mode
from camop.people.gallery import tidy_name
from camop.ptz.pico.firmware import board_settings

FILE = "settings.toml"
Degrees = Annotated[float, Field(ge=-360, le=360)]
Port = Annotated[int, Field(ge=0, le=65535)]
KEYWORDS = {"auto", "none", "pi", "pi:0", "pi:1"}


def _folded(word: object) -> object:
    return normalize("NFKC", word).strip().lower() if isinstance(word, str) else word


def _keyword_or_name(text: object) -> object:
    """A keyword may be typed in any case. A file's or a device's name is left as it is."""
    return _folded(text) if isinstance(text, str) and _folded(text) in KEYWORDS else text


AnyCase = BeforeValidator(_folded)
Source = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True), BeforeValidator(_keyword_or_name)]
Day = Annotated[Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"], AnyCase]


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


class Console(Section):
    listen: str = "0.0.0.0"
    port: Port = 8420


class Video(Section):
    height: int = Field(default=720, ge=180, le=1080)
    fps: int = Field(default=30, ge=10, le=60)
    kilobits: int = Field(default=4000, ge=200, le=20000)


class Sound(Section):
    microphone: Source = "auto"
    latency_ms: float = Field(default=0, ge=-1000, le=1000)


class Session(Section):
    days: list[Day] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
    start: datetime.time
    minutes: int = Field(ge=1, le=1440)


class Recording(Section):
    folder: Path | None = None
    on_boot: bool = False
    segment_minutes: float = Field(default=5, ge=0.02, le=20)
    schedule: list[Session] = []


class Push(Section):
    url: str = Field(pattern=r"^rtmps?://")


class Visca(Section):
    peers: list[IPvAnyNetwork] = Field(min_length=1)
    listen: str = "0.0.0.0"
    port: Port = 52381


class Ptz(Section):
    units_per_degree: float = Field(default=14.4, ge=1, le=360)
    header: bool = True


class Mqtt(Section):
    host: str = Field(min_length=1)
    port: int = Field(default=1883, ge=1, le=65535)
    username: str | None = None
    password: str | None = None
    tls: bool = False
    name: str | None = Field(default=None, pattern=r"^[A-Za-z0-9_-]{1,64}$")


class Settings(Section):
    format: int = Field(default=1, ge=1, le=1)
    camera: Source = "auto"
    upside_down: bool = False
    port: Annotated[str | None, BeforeValidator(_keyword_or_name)] = None
    follow: list[str] = []
    mode: Annotated[Mode, AnyCase] = Mode.PRESENTER
    style: Annotated[Literal["calm", "normal", "lively"], AnyCase] = "normal"
    controller: Annotated[Literal["camop", "paper"], AnyCase] = "camop"
    limits: Area = Area()
    ignore: list[Area] = Field(default=[], max_length=64)
    presets: dict[Annotated[str, Field(min_length=1, max_length=100)], Preset] = Field(
        default={}, max_length=256
    )
    home: str = "home"
    board: dict[str, Any] = {}
    console: Console = Console()
    video: Video = Video()
    sound: Sound = Sound()
    recording: Recording = Recording()
    push: Push | None = None
    visca: Visca | None = None
    ptz: Ptz = Ptz()
    mqtt: Mqtt | None = None

    @field_validator("follow")
    @classmethod
    def _are_names(cls, names: list[str]) -> list[str]:
        try:
            return [tidy_name(name) for name in names]
        except CamopError as error:
            raise ValueError("each must be a name") from error

    @field_validator("board")
    @classmethod
    def _board_accepts(cls, changes: dict[str, Any]) -> dict[str, Any]:
        try:
            board_settings(changes)
        except ValueError as error:
            raise ValueError(f"`{error}` is unknown or impossible") from error
        return changes

    @model_validator(mode="after")
    def _home_exists(self) -> Self:
        if self.home not in (*self.presets, "home"):
            raise ValueError(f"there is no preset called {self.home!r}; add it under [presets]")
        return self

    def preset(self, name: str) -> Angles | None:
        """`home` is the centre, until it is set."""
        preset = self.presets.get(name)
        return Angles(preset.pan, preset.tilt) if preset else STILL if name == "home" else None


def load_settings(path: Path, overrides: Mapping[str, object] | None = None) -> Settings:
    """The file's settings, under any overrides that are not None."""
    return parse_settings(path.read_bytes() if path.exists() else b"", path, overrides)


def parse_settings(content: bytes, path: Path, overrides: Mapping[str, object] | None = None) -> Settings:
    given = {key: value for key, value in (overrides or {}).items() if value is not None}
    try:
        return Settings.model_validate(tomllib.loads(_text(content)) | given)
    except ValidationError as error:
        raise CamopError(f"{path}: {fault_in(error)}. See docs/settings.md.") from error
    except ValueError as error:
        raise CamopError(f"{path}: {error}. Correct it, and save it as UTF-8 TOML.") from error


def _text(content: bytes) -> str:
    return TextIOWrapper(BytesIO(content), "utf-8-sig").read()  # with any kind of line ending


def fault_in(error: ValidationError) -> str:
    first = error.errors()[0]
    fault = "no such setting" if first["type"] == "extra_forbidden" else first["msg"]
    where = ".".join(map(str, first["loc"]))
    return f"`{where}`: " * bool(where) + fault.removeprefix("Value error, ")


def edit_settings(path: Path, changes: Mapping[tuple[str, ...], object]) -> None:
    """Set each path of keys, or with None remove it. The user's comments and layout stay."""
    import tomlkit

    content = path.read_bytes() if path.exists() else b"format = 1\n"
    parse_settings(content, path)
    document = tomlkit.parse(_text(content))
    for (*tables, key), value in changes.items():
        table: Any = document
        for name in tables:
            table = table.setdefault(name, {})
        if value is None:
            table.pop(key, None)
        else:
            try:
                table[key] = value
            except TypeError as error:
                raise CamopError(f"`{key}` cannot hold a null. Leave that part out.") from error
    content = tomlkit.dumps(document).encode()
    parse_settings(content, path)
    write_whole(path, content)
