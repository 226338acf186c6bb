"""Find and open the board's serial port."""

import errno
import termios

import serial
from serial.tools.list_ports import comports

from camop.errors import CamopError

MICROPYTHON_PICO = (0x2E8A, 0x0005)
PORT_ERRORS = (OSError, termios.error)  # pyserial lets the second through, and it is no OSError

MISSING = "does not exist. Plug the board in, or leave out --port to find it by its USB identity."
BUSY = "is busy. Stop the program that holds it, such as another camop, mpremote or Thonny."
FORBIDDEN = "is not yours to open. Run `sudo usermod -aG dialout $USER` and log in again."
GONE = "does not answer. Replug the board."
OTHER = "is not a serial port. Name the board's, such as /dev/ttyACM0."
ADVICE = {errno.ENOENT: MISSING, errno.EAGAIN: BUSY, errno.EBUSY: BUSY, errno.EACCES: FORBIDDEN}
ADVICE |= dict.fromkeys((errno.ENODEV, errno.ENXIO, errno.EIO), GONE)


def find_port() -> str | None:
    try:
        found = [port.device for port in comports() if (port.vid, port.pid) == MICROPYTHON_PICO]
    except TypeError:  # pyserial's, when a device leaves the bus while it is being listed
        return None
    if len(found) > 1:
        raise CamopError(f"Several boards are plugged in ({', '.join(found)}). Choose one with --port.")
    return found[0] if found else None


def open_port(name: str) -> serial.Serial:
    try:
        return serial.Serial(name, 115200, timeout=0, exclusive=True)
    except PORT_ERRORS as error:
        raise CamopError(f"Port {name} {ADVICE.get(getattr(error, 'errno', 0), OTHER)}") from error
