"""Pulse and speech in the appliance. Neither costs anything until it is asked for."""

import time
from math import inf

from camop.follow.step import FrameResult
from camop.follow.target_selector import Mode, TargetSelector
from camop.media.microphone import Chunk
from camop.signals.pulse.rate_tracker import Reading
from camop.signals.pulse.readings import RateTrackers
from camop.signals.speech.active_speaker import ActiveSpeaker
from camop.signals.stabilizer import Stabilizer

MEASURING = 300.0  # seconds, after which the exposure is let go, should nobody switch pulse off


class LiveSignals:
    def __init__(self, selector: TargetSelector) -> None:
        self._selector, self._pulse_until = selector, -inf
        self._pulse: tuple[Stabilizer, RateTrackers] | None = None
        self.readings: dict[int | None, Reading] = {}  # the latest of each track in view
        self.floor: ActiveSpeaker | None = None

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

    def watch(self, shot: FrameResult) -> None:
        image, scene = shot.frame.image, shot.scene
        self.floor = (self.floor or ActiveSpeaker()) if self._selector.mode is Mode.SPEAKER else None
        self._selector.floor = self.floor.watch(image, scene) if self.floor else None
        self._pulse = (self._pulse or (Stabilizer(), RateTrackers())) if self.pulse_on else None
        latest = {}
        if self._pulse:
            steadier, rate_trackers = self._pulse
            held = steadier.hold(image, scene.time, scene.faces)
            known = self.readings | {
                reading.track: reading for reading in rate_trackers.add(scene.time, held, shot.frame.key)
            }
            latest = {track: known[track] for track in known.keys() & {it.face.track for it in held}}
        self.readings = latest
