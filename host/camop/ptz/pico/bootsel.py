"""Put MicroPython on a Pico that was plugged in with its BOOTSEL button held."""

import os
import struct
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from camop.errors import CamopError

DOWNLOADS = "https://micropython.org/download"
MOUNTS = ("media/*", "media/*/*", "run/media/*/*", "mnt", "mnt/*")
BLOCK, MAGIC = 512, b"UF2\nWQ]\x9e"


class Chip(NamedTuple):
    board: str  # MicroPython's name for it
    drive: str  # as its drive's INFO_UF2.TXT says
    family: int  # as a UF2 file says


CHIPS = {"0003": Chip("RPI_PICO", "RPI-RP2", 0xE48BFF56), "000f": Chip("RPI_PICO2", "RP2350", 0xE48BFF59)}


def waiting_chip(root: Path = Path("/")) -> Chip | None:
    found = []
    for vendor in root.glob("sys/bus/usb/devices/*/idVendor"):
        product = vendor.with_name("idProduct").read_text().strip()
        found += [CHIPS[product]] if vendor.read_text().strip() == "2e8a" and product in CHIPS else []
    if len(found) > 1:
        raise CamopError("Several boards are in BOOTSEL mode. Unplug all but camop's.")
    return found[0] if found else None


def install_micropython(
    chip: Chip, uf2: Path | None, note: Callable[[str], object], root: Path = Path("/"), site: str = DOWNLOADS
) -> None:
    """The board restarts by itself once it has the last block."""
    drive, url = _drive(chip, root), f"{site}/{chip.board}/{chip.board}-latest.uf2"
    if uf2:
        image = uf2.read_bytes()
    else:
        note(f"Fetching MicroPython from {url}")
        try:
            with urllib.request.urlopen(url, timeout=30) as download:
                image = download.read()
        except OSError as error:
            raise CamopError(
                f"{url} cannot be fetched ({error}). Get it elsewhere, and name it with --uf2."
            ) from error
    if not _suits(image, chip):
        raise CamopError(f"{uf2 or url} is not a whole UF2 file for this board. Use {url}.")
    with (drive / "micropython.uf2").open("wb", 0) as file:
        file.write(image)
        with suppress(OSError):  # the drive vanishes under us
            os.fsync(file)


def _drive(chip: Chip, root: Path) -> Path:
    for pattern in MOUNTS:
        for about in root.glob(f"{pattern}/INFO_UF2.TXT"):
            if f"Board-ID: {chip.drive}" in about.read_text(errors="replace"):
                return about.parent
    raise CamopError(
        "The board is in BOOTSEL mode, but its drive is not mounted."
        f" Run `udisksctl mount -b /dev/disk/by-label/{chip.drive}`, and flash again."
    )


def _suits(image: bytes, chip: Chip) -> bool:
    if len(image) % BLOCK or not image.startswith(MAGIC):
        return False
    blocks = (struct.unpack_from("<3I", image, start + 20) for start in range(0, len(image), BLOCK))
    return any(family == chip.family and number == count - 1 for number, count, family in blocks)
