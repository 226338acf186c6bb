"""The Raspberry Pi's camera modules, through picamera2."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import cv2

from camop.core.geometry import Box
from camop.errors import CamopError
from camop.media.cameras.metering import Meter
from camop.media.frame import Frame

RATE = 30
WIDEST, SMALL = 2304, 640
TIMEOUT = 1.5  # seconds; by default a capture waits for ever
CONTINUOUS_FOCUS = 2
AUTOMATIC = ("AeEnable", "AwbEnable")


def present() -> bool:
    if not find_spec("picamera2"):
        return False
    try:
        return any("/usb" not in camera["Id"] for camera in _library().global_camera_info())
    except CamopError:
        return False


def frames(
    number: int, subject: Callable[[], Box | None], locked: Callable[[], bool]
) -> Generator[Frame, None, None]:
    try:
        with closing(_library()(number)) as camera:
            _start(camera)
            meter, held = Meter(), False
            while True:
                frame = _capture(camera)
                if locked() != held:
                    held = not held  # picamera2 refuses a control that the camera lacks, as a grey one does
                    camera.set_controls(
                        {name: not held for name in AUTOMATIC if name in camera.camera_controls}
                    )
                if not held and (stops := meter.correction(frame, subject())) is not None:
                    camera.set_controls({"ExposureValue": stops})
                yield frame
    except (IndexError, RuntimeError, OSError) as error:
        raise CamopError(
            f"The camera module gives no picture ({str(error) or 'it does not answer'}). Stop any program"
            " that holds it; or shut down, and reseat its ribbon cable."
        ) from error


def _library() -> Any:
    try:
        from picamera2 import Picamera2
    except (ImportError, ValueError) as error:  # the second when NumPy is not the system's
        raise CamopError(f"picamera2 cannot be loaded ({error}). Run `make install`.") from error
    return Picamera2


def _start(camera: Any) -> None:
    mode = _full_view(camera.sensor_modes)
    width, height = mode["size"]
    main, small = ((side, round(side * height / width / 2) * 2) for side in (min(width, WIDEST), SMALL))
    controls = {"FrameRate": RATE} | (
        {"AfMode": CONTINUOUS_FOCUS} if "AfMode" in camera.camera_controls else {}
    )
    configuration = camera.create_video_configuration(
        main={"size": main, "format": "BGR888"},  # which is R, G, B in memory
        lores={"size": small, "format": "YUV420"},  # a Pi 4 allows nothing else
        sensor={"output_size": mode["size"], "bit_depth": mode["bit_depth"]},
        colour_space=import_module("libcamera").ColorSpace.Smpte170m(),  # OpenCV's; the default is Rec. 709
        controls=controls,
        buffer_count=4,
        queue=False,
    )
    camera.configure(configuration)
    camera.start()


def _full_view(modes: list[dict[str, Any]]) -> dict[str, Any]:
    """The smallest mode that sees the most. Left to itself, picamera2 would take one that crops."""
    quick = [mode for mode in modes if mode.get("fps", 0) >= RATE - 1]
    if not quick:
        raise RuntimeError(f"it has no mode for {RATE} frames a second")
    most = max(mode["crop_limits"][2] for mode in quick)
    wide = [mode for mode in quick if mode["crop_limits"][2] >= 0.98 * most]
    return min(wide, key=lambda mode: (mode["size"][0], -mode["size"][1], abs(mode["bit_depth"] - 10)))


def _capture(camera: Any) -> Frame:
    try:
        request = camera.capture_request(wait=TIMEOUT)
    except TimeoutError:
        camera.cancel_all_and_flush()  # or closing would wait too
        raise
    try:
        arrived, about = time.monotonic(), request.get_metadata()
        image, planes = request.make_array("main"), request.make_array("lores")
    finally:
        request.release()
    # The stamp is the first row's readout, so the exposure came before it.
    exposed = about["SensorTimestamp"] / 1e9 - about["ExposureTime"] / 2e6
    small = cv2.cvtColor(planes, cv2.COLOR_YUV2RGB_I420)[:, :SMALL]  # rows are padded to the stride
    return Frame(image, arrived, exposed if 0 < arrived - exposed < 1 else None, small=small)
