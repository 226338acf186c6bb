"""One run of a scenario: set the studio up, let the head calibrate itself, follow, and keep the score."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from random import Random

from camop.core.optics import View
from camop.follow.arbiter import Arbiter
from camop.follow.controllers import CONTROLLERS, MakeController
from camop.follow.pipeline import Pipeline
from camop.follow.step import FrameResult, See, operate
from camop.follow.target_selector import Mode, TargetSelector
from camop.media.frame import Frame
from camop.ptz.calibrate import calibrate
from camop.ptz.mount import Calibration, Mount
from camop.signals.speech.active_speaker import ActiveSpeaker
from camop.sim.actors import Actors
from camop.sim.baselines import Motionless, Pid
from camop.sim.camera import Hardware, Render
from camop.sim.conversation import Conversation
from camop.sim.hardware import VirtualHardware
from camop.sim.metrics import Log
from camop.sim.renderer import Renderer
from camop.sim.scenarios import SCENARIOS, Script
from camop.tracking.scene import Scene

# The modelled processing time, in seconds, of one AVX2 core.
FRAME_COST, DETECTOR_PIXEL_COST, EMBEDDING_COST = 3e-4, 4.2e-8, 4.6e-7 * 112**2
BODY_PIXEL_COST, APPEARANCE_COST = 7.2e-8, 6e-4
LIPS_COST = 1e-3  # a face

SIM_CONTROLLERS: dict[str, MakeController] = {
    **CONTROLLERS,
    "pid": lambda *_: Pid(),
    "none": lambda *_: Motionless(),
}


@dataclass(frozen=True)
class Plan:
    scenario: str
    seed: int = 0
    controller: MakeController = CONTROLLERS["camop"]
    style: str = "normal"
    hardware: Hardware = field(default_factory=Hardware)
    slowdown: float = 1.0
    calibration: Calibration | None = None  # measured at the start, unless given

    def script(self) -> Script:
        return SCENARIOS[self.scenario](Random(self.seed))


class Runner:
    """Go through `shots()`, and then read `log`."""

    def __init__(self, plan: Plan, cast: Actors, note: Callable[[str], object] = lambda _: None) -> None:
        self.plan, self._cast, self._note = plan, cast, note
        self.selector = TargetSelector(
            Mode.SPEAKER if self._script().turns else Mode.PRESENTER, cast.matcher.names
        )
        self.selector.steering = True

    def shots(self) -> Iterator[FrameResult]:
        plan, script = self.plan, self._script()
        with closing(VirtualHardware(plan.hardware, plan.seed)) as self.rig:
            rig = self.rig
            self.mount = self._mount(plan.calibration or self._calibrate())
            render, see = self._eyes(script)
            arbiter = Arbiter(rig.now)
            arbiter.take(self.mount, partial(plan.controller, self.mount, plan.style))
            self.log = self._log(script)
            for frame in rig.film(render, script.seconds):
                shot = operate(frame, see, arbiter.direct, self.mount, rig.now)
                self.log.add(shot, rig.camera.exposure_of(frame))
                yield shot

    def run(self) -> Log:
        for _ in self.shots():
            pass
        return self.log

    def _script(self) -> Script:
        return self.plan.script()

    def _mount(self, calibration: Calibration) -> Mount:
        return Mount(self.rig.link, calibration)

    def _log(self, script: Script) -> Log:
        lens = self.plan.hardware.mounting.lens(*script.sensor)
        return Log(script, lens, self.mount.reach, self.rig.now(), self.rig.camera.pose_at)

    def _studio(self, script: Script) -> Renderer:
        lens = self.plan.hardware.mounting.lens(*script.sensor)
        return Renderer(script, lens, self._cast.presenter, self._cast.guests, self.plan.seed)

    def _calibrate(self) -> Calibration:
        """In the empty room, at the small size to which calibration would shrink the picture anyway."""
        frames = self.rig.film(self._studio(Script(60, None, sensor=(480, 270))).render, 60)
        calibration = calibrate(frames, self.rig.link, self.rig.now)
        self.rig.spend(0.3)
        return calibration

    def _eyes(self, script: Script) -> tuple[Render, See]:
        return (
            self._talking(script, self._see()) if script.turns else (self._studio(script).render, self._see())
        )

    def _see(self) -> See:
        """The real pipeline, which costs virtual time by the work that it does."""
        cast = self._cast
        self.pipeline = pipeline = Pipeline(
            cast.detector, cast.bodies, cast.matcher, self.selector, self._note
        )

        def work() -> float:
            faces = (
                cast.detector.pixels_run * DETECTOR_PIXEL_COST
                + cast.matcher.recognizer.faces_run * EMBEDDING_COST
            )
            if not cast.bodies.networks:
                return faces
            person, appearance = cast.bodies.networks
            return faces + person.pixels_run * BODY_PIXEL_COST + appearance.bodies_run * APPEARANCE_COST

        def see(frame: Frame, time: float, view: View) -> Scene:
            before = work()
            scene = pipeline.see(frame, time, view)
            self.rig.spend(self.plan.slowdown * round(FRAME_COST + work() - before, 6))
            return scene

        return see

    def _talking(self, script: Script, see: See) -> tuple[Render, See]:
        """The microphone has heard all up to the exposure of each frame."""
        cast, floor, start, heard = self._cast, ActiveSpeaker(), self.rig.now(), 0.0
        talk = Conversation(script, cast.seated(len(script.guests)), cast.detector, self.plan.seed)

        def see_and_hear(frame: Frame, time: float, view: View) -> Scene:
            nonlocal heard
            floor.listener.hear(start + heard, talk.between(heard, heard := max(time - start, heard)))
            scene = see(frame, time, view)
            self.selector.floor = floor.watch(frame.image, scene)
            self.rig.spend(self.plan.slowdown * LIPS_COST * len(scene.faces))
            return scene

        lens = self.plan.hardware.mounting.lens(*script.sensor)
        return Renderer(script, lens, talk.figures[0], talk.figures[1:], self.plan.seed).render, see_and_hear
