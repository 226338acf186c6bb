"""Watch every mouth, hear the sound, and work out who was speaking when."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from camop.core.geometry import Array
from camop.signals.speech.av_sync import DELAYS, LIPS, STEP, agreements, liveliness, sound_of
from camop.signals.speech.lips import Lips
from camop.signals.speech.vad import Voice
from camop.signals.stabilizer import Held

NOBODY = 0
VOICED = 0.4  # the detector's chance
USUAL_DELAY, DELAY_SPREAD = 0.015, 0.075  # seconds
# In seconds of perfect agreement: to begin speaking; to change speaker in the middle of a voice.
ENTRY, INTERRUPTION = 0.05, 0.4
INSTANT, STIRRING = 0.12, 0.5  # seconds; how far lips at work move in them


class Heard(NamedTuple):
    """A step every `STEP` seconds."""

    times: Array
    tracks: Array  # who speaks, or NOBODY
    agreements: Array
    sound: bool  # whether there was any to go by


class AvMatcher:
    def __init__(self, kept: float, interruption: float = INTERRUPTION) -> None:
        """It remembers `kept` seconds."""
        self._kept, self._interruption, self._lips = kept, interruption, dict[int, Lips]()
        self.voice: Voice | None = None

    def hear(self, time: float, samples: Array) -> None:
        """This alone may be called from another thread."""
        self.voice = self.voice or Voice(self._kept)
        self.voice.hear(time, samples)

    def watch(self, time: float, faces: Sequence[Held]) -> None:
        for held in faces:
            if (track := held.face.track) not in self._lips:
                self._lips[track] = Lips(self._kept)
            self._lips[track].watch(held)
        self._lips = {
            track: lips for track, lips in self._lips.items() if time - lips.moved.latest < self._kept
        }

    def judge(self, start: float, end: float, by_sound: bool) -> Heard:
        times = np.arange(start, max(end, start + STEP), STEP)
        mouths = {track: lips.moved for track, lips in self._lips.items() if lips.moved.latest > start}
        voiced = self._voiced(times) if by_sound else np.ones(len(times), bool)
        if not (mouths and voiced.any()):
            return Heard(times, np.full(len(times), NOBODY), np.zeros(len(times)), by_sound)
        if by_sound and self.voice:
            gains = agreements(list(mouths.values()), sound_of(self.voice.heard, times), times)
            entries = ENTRY * (1 + ((DELAYS - USUAL_DELAY) / DELAY_SPREAD) ** 2)
            changes = self._interruption * voiced
        else:
            gains = [liveliness(moved, times)[:, None] for moved in mouths.values()]
            entries, changes = np.array([3 * ENTRY]), np.zeros(len(times))
        table = np.hstack([np.zeros((len(times), 1)), *gains])
        path = likeliest_path(table * STEP, np.concatenate([[0], np.tile(entries, len(mouths))]), changes)
        tracks = np.concatenate([[NOBODY], np.repeat(list(mouths), len(entries))])[path]
        return Heard(times, np.where(voiced, tracks, NOBODY), table[np.arange(len(times)), path], by_sound)

    def is_moving(self, track: int, time: float) -> bool:
        """Whether those lips have moved in the instant before `time`."""
        shapes = self._lips[track].moved.at(np.linspace(time - INSTANT, time, 4))[0] @ LIPS
        return bool(np.ptp(shapes[:, 0]) > STIRRING)

    def _voiced(self, times: Array) -> Array:
        if not (self.voice and self.voice.heard.latest > times[0]):
            return np.zeros(len(times), bool)
        chances, known = self.voice.heard.at(times)
        return np.asarray(known & (chances[:, 0] > VOICED))


def likeliest_path(gains: Array, entries: Array, changes: Array) -> Array:
    """Viterbi's: a state for each row of `gains`. A change costs the row's and the new state's price."""
    totals, stayed, leaders = -entries, np.empty(gains.shape, bool), np.empty(len(gains), int)
    for step, gain in enumerate(gains):
        leaders[step] = leader = totals.argmax()
        entered = totals[leader] - changes[step] - entries
        stayed[step] = totals >= entered
        totals = np.maximum(totals, entered) + gain
    path, state = np.empty(len(gains), int), totals.argmax()
    for step in reversed(range(len(gains))):
        path[step] = state
        state = state if stayed[step, state] else leaders[step]
    return path
