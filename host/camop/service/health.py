"""The computer's own health: disk, temperature and supply voltage."""

import shutil
from pathlib import Path
from typing import NamedTuple

SYS = Path("/sys/class")
HOT = 80.0  # Celsius, where a Pi begins to slow itself
LEAST_FREE = 100e6


class Health(NamedTuple):
    """None where this computer has no such sensor."""

    free_bytes: int
    celsius: float | None
    under_voltage: bool | None

    @classmethod
    def read(cls, home: Path, sys: Path = SYS) -> "Health":
        millidegrees = _number(sys / "thermal/thermal_zone0/temp")
        supplies = (
            name.parent for name in sys.glob("hwmon/*/name") if name.read_text().strip() == "rpi_volt"
        )
        alarm = next((_number(supply / "in0_lcrit_alarm") for supply in supplies), None)
        return cls(
            shutil.disk_usage(home).free,
            None if millidegrees is None else millidegrees / 1000,
            None if alarm is None else bool(alarm),
        )

    @property
    def faults(self) -> dict[str, str]:
        found = {
            "disk": self.free_bytes < LEAST_FREE and "The disk is full. Delete some recordings.",
            "temperature": (self.celsius or 0) >= HOT
            and "The computer is too hot. Give it a fan, or more air.",
            "power": self.under_voltage
            and "The supply voltage has sagged. Use the official supply, and give the motors their own.",
        }
        return {part: fault for part, fault in found.items() if isinstance(fault, str)}


def _number(path: Path) -> int | None:
    try:
        return int(path.read_text())
    except (OSError, ValueError):
        return None
