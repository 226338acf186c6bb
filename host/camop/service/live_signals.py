"""Pulse and speech in the appliance. Neither costs anything until it is asked for."""

import time
from math import inf

from camop.follow.step import Shot
from camop.follow.target_selector import Director, Mode
from camop.media.microphone import Chunk
from camop.signals.pulse.rate_tracker import Reading
from camop.signals.pulse.readings import Gauges
from camop.signals.speech.active_speaker import Floor
from camop.signals.stabilizer import Steadier

MEASURING = 300.0  # seconds, after which the exposure is let go, should nobody switch pulse off


class Senses:
    def __init__(self, director: Director) -> None:
        self._director, self._pulse_until = director, -inf
        self._pulse: tuple[Steadier, Gauges] | None = None
        self.readings: dict[int | None, Reading] = {}  # the latest of each track in view
        self.floor: Floor | None = None

    @property
    def pulse_on(self) -> bool:
        return time.monotonic() < self._pulse_until

    def switch_pulse(self, on: bool) -> None:
        """Any thread may."""
        self._pulse_until = time.monotonic() + MEASURING if on else -inf

    def hear(self, chunk: Chunk) -> None:
        """From the microphone's thread."""
        if floor := self.floor:
            floor.hear(chunk)

    def watch(self, shot: Shot) -> None:
        image, scene = shot.frame.image, shot.scene
        self.floor = (self.floor or Floor()) if self._director.mode is Mode.SPEAKER else None
        self._director.floor = self.floor.watch(image, scene) if self.floor else None
        self._pulse = (self._pulse or (Steadier(), Gauges())) if self.pulse_on else None
        latest = {}
        if self._pulse:
            steadier, gauges = self._pulse
            held = steadier.hold(image, scene.time, scene.faces)
            known = self.readings | {
                reading.track: reading for reading in gauges.add(scene.time, held, shot.frame.key)
            }
            latest = {track: known[track] for track in known.keys() & {it.face.track for it in held}}
        self.readings = latest
