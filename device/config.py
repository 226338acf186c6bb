"""Read settings.json, and refuse it unless every value is possible."""

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PIN = list(range(23)) + [26, 27, 28]  # 23 to 25 are wired inside a Pico
AXIS = {
    "low": (-360, 0),
    "high": (0, 360),
    "servo": {"pin": PIN, "centre_us": (500, 2500), "us_per_degree": (2, 25)},
    "stepper": {
        "step_pin": PIN,
        "dir_pin": PIN,
        "enable_pin": PIN,
        "degrees_per_step": (0.001, 2),
        "switch_pin": PIN + ["none"],
        "switch_at": (-360, 360),
    },
}
# A tuple gives bounds; a list gives choices.
ALLOWED = {
    "motors": ["servo", "stepper"],
    "speed": (1, 200),
    "acceleration": (10, 2000),
    "jerk": (100, 400000),
    "pan": AXIS,
    "tilt": AXIS,
}
MOST_STEPS_A_SECOND = 25000
SWITCH_ROOM = 3  # degrees of travel beyond an end switch, to stop in
LONGEST_RAMP = 0.25  # seconds from full acceleration to full braking; more would outgrow small integers


def load(path: str) -> "dict[str, Any]":
    try:
        with open(path) as file:
            settings: dict[str, Any] = json.load(file)
    except (OSError, ValueError):
        raise ValueError("file")  # noqa: B904  MicroPython cannot chain exceptions
    return checked(settings)


def checked(settings: "dict[str, Any]") -> "dict[str, Any]":
    """Raises ValueError with the name of the first setting that is missing, unknown or out of range."""
    check(settings, ALLOWED, "")
    require(2 * settings["acceleration"] / settings["jerk"] <= LONGEST_RAMP, "jerk")
    pins: list[int] = []
    for name in ("pan", "tilt"):
        axis = settings[name]
        motor = axis[settings["motors"]]
        if settings["motors"] == "servo":
            for end in ("low", "high"):
                require(
                    400 <= motor["centre_us"] + axis[end] * motor["us_per_degree"] <= 2600, f"{name}.{end}"
                )
        else:
            require(settings["speed"] / motor["degrees_per_step"] <= MOST_STEPS_A_SECOND, "speed")
            if motor["switch_pin"] != "none":
                inside = axis["low"] + SWITCH_ROOM <= motor["switch_at"] <= axis["high"] - SWITCH_ROOM
                require(inside, f"{name}.stepper.switch_at")
        for key in motor:
            if key.endswith("pin") and motor[key] != "none":
                require(motor[key] not in pins, f"{name}.{settings['motors']}.{key}")
                pins.append(motor[key])
    if settings["motors"] == "servo":  # pins 16 apart share one PWM output
        require(abs(pins[0] - pins[1]) != 16, "tilt.servo.pin")
    return settings


def require(condition: bool, name: str) -> None:
    if not condition:
        raise ValueError(name)


def check(value: "Any", allowed: "Any", name: str) -> None:
    if isinstance(allowed, dict):
        require(isinstance(value, dict), name or "file")
        for key in list(value) + list(allowed):
            inner = f"{name}.{key}" if name else key
            require(key in value and key in allowed, inner)
            check(value[key], allowed[key], inner)
    elif isinstance(allowed, tuple):
        require(type(value) in (int, float) and allowed[0] <= value <= allowed[1], name)
    else:
        require(type(value) in (int, str) and value in allowed, name)
