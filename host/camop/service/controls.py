"""What an operator can do, whether by the console, a joystick or MQTT. Any thread may call these."""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

from camop.core.geometry import Box
from camop.core.optics import Angles
from camop.core.zones import Zone
from camop.errors import CamopError
from camop.follow.arbiter import FASTEST
from camop.follow.step import FrameResult
from camop.people.enrolment import Enrolment, Outcome, enrol
from camop.people.gallery import tidy_name
from camop.ptz.mount import Calibration
from camop.service.loop import Appliance
from camop.service.reloader import LoadedModels
from camop.service.systemd import runtime_file
from camop.tracking.scene import Sighting

POSING, POSES = 0.2, 15  # seconds between the faces taken from the live picture, and how many
Result = TypeVar("Result")


class Controls:
    def __init__(self, appliance: Appliance) -> None:
        self.appliance, self._arbiter, self._reloader = (
            appliance,
            appliance.head_manager.arbiter,
            appliance.reloader,
        )

    @property
    def pose(self) -> Angles:
        return self.appliance.head_manager.mount.driven_at(time.monotonic())

    def drive(self, pan: float, tilt: float, seconds: float) -> None:
        """Speeds are shares of the fastest, -1 to 1. The board is told before this returns."""
        self._require_head()
        self._arbiter.drive(Angles(pan * FASTEST, tilt * FASTEST), seconds)

    def go_to(self, place: Angles, share: float = 1.0) -> None:
        self._require_head()
        self._arbiter.go_to(place, share * FASTEST)

    def recall(self, name: str) -> None:
        if (place := self.appliance.settings.preset(name)) is None:
            raise CamopError(f"There is no preset called {name!r}. Save one first.")
        self.go_to(place)

    def save_preset(self, name: str) -> None:
        self._require_head()
        place = {axis: round(angle, 2) for axis, angle in self.pose._asdict().items()}
        self._reloader.edit({("presets", tidy_name(name)): place})

    def delete_preset(self, name: str) -> None:
        was_home = self.appliance.settings.home == name
        self._reloader.edit(dict.fromkeys([("presets", name)] + [("home",)] * was_home))

    def change(self, settings: Mapping[str, object]) -> None:
        self._reloader.edit({(key,): value for key, value in settings.items()})

    def ignore(self, part: Box) -> None:
        """`part` of the latest picture is in shares of its width and height."""
        view = self._shot().view
        xs, ys = (part.x, part.x + part.w), (part.y, part.y + part.h)
        pans, tilts = zip(
            *(view.to_room((x * view.lens.width, y * view.lens.height)) for x in xs for y in ys), strict=True
        )
        zone = Zone(*(round(edge, 1) for edge in (min(pans), max(pans), min(tilts), max(tilts))))
        self.change(
            {"ignore": [*(area.model_dump() for area in self.appliance.settings.ignore), zone._asdict()]}
        )

    def follow(self, on: bool) -> None:
        """Switched on, it follows the presenter again, whoever was picked."""
        self._arbiter.follow(on)
        if on:
            self.appliance.submit(self.appliance.selector.release)

    def pick(self, track: int) -> None:
        def pick() -> None:
            if not (person := _person(self._shot(), track)):
                raise CamopError("That person is no longer in view. Tap them again.")
            self.appliance.selector.pick(person)
            self._arbiter.follow(True)

        _outcome(self.appliance.submit(pick))

    def enrol_live(self, name: str, track: int, note: Callable[[str], object]) -> Outcome:
        """Takes three seconds."""
        tidy_name(name)
        enrolment = Enrolment(self._eyes().photos, note)
        for _ in range(POSES):
            shot = self.appliance.shot
            if shot and (person := _person(shot, track)) and person.seen and person.clear:
                enrolment.take_at(shot.frame.image, person.box, Path("the live picture"))
            time.sleep(POSING)
        return self._enrolled(enrolment.store(self._reloader.gallery, name))

    def enrol_files(self, name: str, files: Sequence[Path], note: Callable[[str], object]) -> Outcome:
        return self._enrolled(enrol(self._reloader.gallery, name, files, self._eyes().photos, note))

    def forget(self, name: str) -> dict[str, object]:
        """Gives the name, and those of the recordings that may show them, which are left alone."""
        from camop.service.forget import forget_person  # it brings the index's libraries

        forgotten = forget_person(name, self.appliance.home)
        self._reloader.refresh()
        return {"name": forgotten.name, "recordings": [path.name for path in forgotten.recordings]}

    def calibrate(self) -> Calibration:
        if self.appliance.measuring:
            raise CamopError("It is calibrating already. Wait for that to end.")
        return _outcome(self.appliance.submit(self.appliance.calibrate))

    def record(self, on: bool) -> None:
        self.appliance.output_manager.recorder.record(on)

    def lend_board(self, seconds: float) -> None:
        if head := self.appliance.head_manager.head:
            head.lend(seconds)

    def shut_down(self) -> None:
        """The service has no right to do that. A unit of systemd's does it when it sees this file."""
        if not (request := runtime_file("poweroff")):
            raise CamopError("Only the installed service can shut the computer down. See `make install`.")
        request.touch()

    def _require_head(self) -> None:
        if not self.appliance.head_manager.ready:
            raise CamopError("No head is ready to be steered. Check the board's cable.")

    def _shot(self) -> FrameResult:
        if shot := self.appliance.shot:
            return shot
        raise CamopError("There is no picture just now. Check the camera.")

    def _eyes(self) -> LoadedModels:
        if eyes := self._reloader.eyes:
            return eyes
        raise CamopError(self._reloader.faults["models"])

    def _enrolled(self, outcome: Outcome) -> Outcome:
        self._reloader.refresh()
        return outcome


def _person(shot: FrameResult, track: int) -> Sighting | None:
    return next((person for person in shot.scene.people if person.track == track), None)


def _outcome(order: Future[Result]) -> Result:
    try:
        return order.result(30)
    except TimeoutError as error:
        order.cancel()
        raise CamopError("camop is too busy to do that. Try again.") from error
