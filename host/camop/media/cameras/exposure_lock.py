"""Hold a USB camera's exposure and white balance. Their hunting is far stronger than a pulse."""

import fcntl
import struct
from contextlib import suppress
from pathlib import Path

CONTROL = struct.Struct("Ii")
GET, SET = 0xC008561B, 0xC008561C  # VIDIOC_G_CTRL and VIDIOC_S_CTRL
MANUAL = {0x009A0901: 1, 0x0098090C: 0, 0x00980912: 0}  # automatic exposure, white balance and gain


class UsbLock:
    """A camera keeps its controls after it is closed, so they are put back as they were."""

    def __init__(self, device: str) -> None:
        self._device, self._held = Path(device), False
        self._before: dict[int, int] = {}

    def hold(self, wanted: bool) -> None:
        if wanted != self._held:
            self._held = wanted
            self._before = self._swap(MANUAL if wanted else self._before)

    def close(self) -> None:
        self.hold(False)

    def _swap(self, values: dict[int, int]) -> dict[int, int]:
        """Set those of the controls that the camera has, and give what they were."""
        before = {}
        for control, value in values.items():
            with suppress(OSError), self._device.open("rb+", buffering=0) as camera:
                was = CONTROL.unpack(fcntl.ioctl(camera, GET, CONTROL.pack(control, 0)))[1]
                fcntl.ioctl(camera, SET, CONTROL.pack(control, value))
                before[control] = was
        return before
