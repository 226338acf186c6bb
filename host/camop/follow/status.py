"""Say what the operator is doing, and why not when it is not following."""

from enum import StrEnum

from camop.core.zones import Zone
from camop.follow.framing import pose_framing
from camop.follow.motion_monitor import MotionMonitor
from camop.follow.step import FrameResult
from camop.follow.target_selector import Mode, TargetSelector
from camop.media.flow import too_dark

SMALLEST_KNOWN = 20  # pixels across; docs/benchmarks.md has the identification rate by size
BEYOND = 3.0  # degrees past a limit
BUMP_SHOWN = 5.0  # seconds


class Status(StrEnum):
    FOLLOWING = "Following."
    STARTING = "Starting."
    NO_SETTINGS = "Not following: the settings cannot be read."
    NO_PICTURE = "Not following: there is no picture."
    NO_MODELS = "Not following: the face models cannot be loaded."
    NO_GALLERY = "Not following: the gallery cannot be read."
    NO_BOARD = "Not steering: the board is not connected. The digital crop frames what it can."
    HOMING = "Homing: the motors are finding their end switches."
    CALIBRATING = "Calibrating: the head wiggles for about nine seconds."
    UNCALIBRATED = "Not steering: the head is not calibrated. The digital crop frames what it can."
    MANUAL = "Steered by hand."
    PAUSED = "Following is switched off."
    NOBODY_ENROLLED = "Not following: nobody is enrolled. Use the console, or `camop enroll NAME PHOTO`."
    TOO_DARK = "Not following: the picture is too dark. Add light."
    TOO_FAR = "Not following: the faces are too far to recognise. Come closer, or fit a longer lens."
    OUT_OF_REACH = "The presenter is out of reach, beyond the travel limits."
    IGNORED = "Not following: the only match is in an ignore zone, is one of two, or is a picture."
    ONLY_GUESTS = "Not following: no presenter is among the people in view."
    NOBODY_IN_VIEW = "Not following: nobody is in view."
    STALLED = "A motor has stalled: the picture does not turn with it. Check its power and its cable."
    BUMPED = "The tripod was bumped. Limits, presets and ignore zones may have shifted."


class Reporter:
    def __init__(self, selector: TargetSelector, reach: Zone | None) -> None:
        """`reach` is None for a fixed camera."""
        self._selector, self._reach, self._watch = selector, reach, MotionMonitor()
        self._beyond = False

    def status(self, shot: FrameResult) -> Status:
        if self._reach:
            self._watch.observe(shot)
        scene, selector, bumped = shot.scene, self._selector, self._watch.bumped_at
        if scene.target and self._reach:
            wanted = pose_framing(scene.target.angles, shot.view.lens)
            self._beyond = wanted.distance(self._reach.nearest(wanted)) > BEYOND
        if self._watch.stalled:
            return Status.STALLED
        if bumped is not None and scene.time - bumped < BUMP_SHOWN:
            return Status.BUMPED
        if scene.target:
            return Status.OUT_OF_REACH if self._beyond else Status.FOLLOWING
        if selector.mode is Mode.PRESENTER and not selector.presenters:
            return Status.NOBODY_ENROLLED
        if too_dark(shot.frame.image):
            return Status.TOO_DARK
        if any(
            selector.mode is not Mode.PRESENTER or face.name in selector.presenters for face in scene.people
        ):
            return Status.IGNORED
        if any(face.box.w < SMALLEST_KNOWN and not face.name for face in scene.people):
            return Status.TOO_FAR
        if self._beyond:
            return Status.OUT_OF_REACH
        return Status.ONLY_GUESTS if scene.people else Status.NOBODY_IN_VIEW
