"""The appliance's one loop. Every part fails and recovers in its own thread; this loop only keeps up."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from types import MappingProxyType
from typing import Any, TypeVar

from camop.core.geometry import Box, Image
from camop.core.reloadable import Reloadable
from camop.core.worker import Worker, give_way
from camop.errors import CamopError
from camop.follow.pipeline import Pipeline
from camop.follow.status import Status
from camop.follow.step import FrameResult, operate
from camop.follow.target_selector import TargetSelector
from camop.media.cameras import Frames, is_recording, open_camera
from camop.media.cameras.capture import Capture
from camop.media.frame import Frame
from camop.people.gallery import key_of
from camop.ptz.mount import Calibration
from camop.service.head_manager import HeadManager
from camop.service.health import Health
from camop.service.live_signals import LiveSignals
from camop.service.output.manager import OutputManager
from camop.service.reloader import IDLE, Reloader
from camop.service.status_reporter import StatusReporter
from camop.service.systemd import runtime_file
from camop.settings import Settings
from camop.vision.fallback import Fallback

TICK = 0.05  # the longest wait for a frame before the rest is seen to
VITAL = ("settings", "gallery", "calibration", "board", "camera")
Result = TypeVar("Result")


class Appliance:
    """Go through `shots()`. Other threads may read its attributes, and act through `submit`."""

    def __init__(
        self,
        home: Path,
        overrides: Mapping[str, object],
        threads: int = 1,
        tell: Callable[[str], object] = lambda _: None,
        camera: Callable[[], Frames] | None = None,
        visitors: Mapping[str, Sequence[Image]] = MappingProxyType({}),
    ) -> None:
        """`camera` stands in for the one that the settings name. `visitors` are known without enrolment."""
        self.home, self._stand_in = home, camera
        self._stack = stack = ExitStack()
        self.reloader = stack.enter_context(closing(Reloader(home, overrides, threads, visitors)))
        self.selector = TargetSelector(self.settings.mode)
        self.live_signals = LiveSignals(self.selector)
        self.output_manager = stack.enter_context(
            closing(OutputManager(home, runtime_file("recording"), self.live_signals.hear))
        )
        self._feed = stack.enter_context(closing(Reloadable[Capture]()))
        self.head_manager = stack.enter_context(closing(HeadManager(home)))
        self._check_health()
        stack.enter_context(closing(health := Worker("health", self._check_health, 1.0, low_priority=True)))
        health.start()
        self.pipeline: Pipeline | None = None
        self.frame: Frame | None = None  # the latest, even if there is no shot of it
        self.shot: FrameResult | None = None
        self.timings: deque[tuple[float, float]] = deque(maxlen=300)  # of shots: when, and since the exposure
        self._status_reporter = StatusReporter(self.selector, self.head_manager, tell)
        self.measuring = self.interrupted = False
        self.remote_faults: dict[str, str | None] = {}
        self._configured: object = None
        self._orders: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()

    @property
    def settings(self) -> Settings:
        return self.reloader.settings

    @property
    def status(self) -> Status:
        return self._status_reporter.status

    @property
    def faults(self) -> dict[str, str]:
        """What is wrong now, by part, each with its cure."""
        feed, head = self._feed.part, self.head_manager.head
        parts = {
            "camera": feed and feed.fault,
            "board": head and head.fault,
            "calibration": self.head_manager.fault,
        }
        if pipeline := self.pipeline:  # a network that never loaded is the reloader's to report
            detector = pipeline.detector
            parts["detector"] = detector.fault if isinstance(detector, Fallback) and detector.neural else None
            parts["bodies"] = pipeline.bodies.fault if pipeline.bodies and pipeline.bodies.networks else None
            parts["recognizer"] = pipeline.fault
        found = (
            self.reloader.faults
            | parts
            | self.output_manager.faults
            | self.remote_faults
            | self.health.faults
        )
        return {part: fault for part, fault in found.items() if fault}

    def close(self) -> None:
        self._stack.close()
        while not self._orders.empty():
            if (outcome := self._orders.get()[1]).set_running_or_notify_cancel():
                outcome.set_exception(CamopError("camop is stopping."))

    def submit(self, action: Callable[[], Result]) -> Future[Result]:
        """Have the loop do something between two frames."""
        self._orders.put((action, outcome := Future[Result]()))
        return outcome

    def wait_ready(self, needed: Sequence[str] = VITAL) -> None:
        """Wait for the camera and the head, and raise the first fault: someone is there to mend it."""
        faults = self.faults
        for name in self.settings.follow if "gallery" not in faults else ():
            if name not in self.reloader.visitors:
                self.reloader.gallery.enrolled(name)
        while not any(part in faults for part in needed):
            self._keep_up()
            time.sleep(0.005)
            faults, feed, waiting = (
                self.faults,
                self._feed.part,
                self.head_manager.hindrance is Status.STARTING,
            )
            if (feed.arrived if feed else self._head_is_coming()) and not (waiting or "board" in faults):
                return
        raise CamopError(next(faults[part] for part in needed if part in faults))

    def shots(self) -> Iterator[FrameResult | None]:
        """A shot for each frame, and None while there is none. It ends only with a recording."""
        threading.Thread(target=_load_ahead, name="loader").start()
        while True:
            self.output_manager.update(self.settings)
            self._keep_up()
            self._obey()
            feed = self._feed.part
            if feed and feed.ended:
                if feed.fault:
                    raise CamopError(feed.fault)
                return
            frame = self._next_frame()
            if frame and self.head_manager.wants_measuring:
                with suppress(CamopError):  # it is among the faults, and will be tried again
                    self.calibrate()
                continue
            shot = self._shoot(frame) if frame else None
            if not shot:
                self.head_manager.arbiter.carry_on()
            self._report()
            yield shot

    def calibrate(self) -> Calibration:
        """From the loop only."""
        head_manager, begun = self.head_manager, time.monotonic()

        def frames() -> Iterator[Frame]:
            returns = head_manager.head and head_manager.head.returns
            while not (self._feed.part and self._feed.part.fault):
                frame = self._next_frame()
                self._report()
                if head_manager.arbiter.touched > begun:
                    raise CamopError("The calibration gave way to the controls. Start it again.")
                if not head_manager.ready or returns != (head_manager.head and head_manager.head.returns):
                    raise CamopError("The board was lost during calibration. Check its cable.")
                if frame:
                    yield frame

        self.measuring, self.shot = True, None
        try:
            return head_manager.measure(frames())
        finally:
            self.measuring = False
            self._status_reporter.forget_shots()

    def calibrate_alone(self) -> Calibration:
        """Instead of `shots`."""
        self.head_manager.fault = None
        if self.settings.port == "none" and self.settings is not IDLE:
            raise CamopError("No board is to be used. Plug one in, and leave out `--port none`.")
        self.wait_ready(("settings", "board", "camera"))
        while self._head_is_coming():
            time.sleep(TICK)
        return self.calibrate()

    def _keep_up(self) -> None:
        settings, eyes = self.settings, self.reloader.eyes
        live = self._stand_in is not None or not is_recording(settings.camera)
        self.head_manager.update(settings, live)
        # A recording plays only once, so it waits for the head.
        waiting = settings is IDLE or (not (live or self._feed.part) and self._head_is_coming())
        self._feed.update(
            None if waiting else (settings.camera, settings.upside_down),
            lambda _: Capture(partial(self._open_camera, settings), self._broadcast, live),
        )
        if eyes and (eyes, settings) != self._configured:
            self._configured = eyes, settings
            if not self.pipeline:
                self.pipeline = Pipeline(
                    eyes.photos.detector, eyes.photos.bodies, eyes.matcher, self.selector
                )
            elif self.pipeline.matcher is not eyes.matcher:
                self.pipeline.adopt(eyes.photos.detector, eyes.photos.bodies, eyes.matcher)
            enrolled = {key_of(name): name for name in eyes.matcher.names}
            named = [enrolled[key] for key in map(key_of, settings.follow) if key in enrolled]
            zones = [area.zone for area in settings.ignore]
            self.selector.configure(settings.mode, named if settings.follow else eyes.matcher.names, zones)

    def _head_is_coming(self) -> bool:
        return self.head_manager.hindrance in (Status.STARTING, Status.HOMING)

    def _obey(self) -> None:
        while not self._orders.empty():
            action, outcome = self._orders.get()
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(action())
                except (CamopError, OSError) as error:
                    outcome.set_exception(error)

    def _open_camera(self, settings: Settings) -> Frames:
        def subject() -> Box | None:
            shot = self.shot
            if not (shot and (target := shot.scene.target) and target.seen):
                return None
            (x, y, w, h), lens = target.box, shot.view.lens
            return Box(lens.width - x - w, lens.height - y - h, w, h) if settings.upside_down else target.box

        camera = self._stand_in or partial(
            open_camera, settings.camera, subject, lambda: self.live_signals.pulse_on
        )
        with closing(camera()) as frames:
            for frame in frames:
                yield frame.upside_down() if settings.upside_down else frame

    def _broadcast(self, frame: Frame) -> None:
        """From the camera's thread, so that slow recognition costs the programme no frames."""
        shot = self.shot
        self.output_manager.show(
            frame.image, self.head_manager.mount.calibration.exposure(frame), shot.scene if shot else None
        )

    def _next_frame(self) -> Frame | None:
        if self.interrupted:
            raise KeyboardInterrupt
        if not (feed := self._feed.part):
            time.sleep(TICK)
            return None
        frame = feed.next(TICK)
        if frame:
            self.frame = frame
        elif feed.fault:
            self.frame = self.shot = None
            self._status_reporter.forget_shots()
        return frame

    def _shoot(self, frame: Frame) -> FrameResult | None:
        head_manager = self.head_manager
        if not self.pipeline or self._head_is_coming():  # until then, nobody knows where it points
            self.shot = None
            return None
        self.selector.steering = head_manager.steering
        direct = head_manager.arbiter.direct if head_manager.ready else lambda *_: None
        self.shot = shot = operate(frame, self.pipeline.see, direct, head_manager.mount, time.monotonic)
        self.timings.append((shot.decided, shot.decided - shot.scene.time))
        self._status_reporter.watch(shot)
        self.live_signals.watch(shot)
        return shot

    def _report(self) -> None:
        faults = self.faults
        obstacles = {
            Status.NO_SETTINGS: self.settings is IDLE,
            Status.NO_PICTURE: "camera" in faults,
            Status.CALIBRATING: self.measuring,
            Status.NO_MODELS: not self.reloader.eyes,
        }
        self._status_reporter.report(
            faults, next((status for status, found in obstacles.items() if found), None)
        )

    def _check_health(self) -> None:
        self.health = Health.read(self.home)


def _load_ahead() -> None:
    """What a crossing or a failing network will call for takes too long to load when it does."""
    give_way()
    import scipy.sparse.csgraph  # noqa: F401

    from camop.vision.cascade.detector import Cascade

    with suppress(CamopError):
        Cascade()
