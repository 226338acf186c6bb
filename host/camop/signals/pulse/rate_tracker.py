"""One face's pulse over time. It takes strong evidence to find a rate, and less to keep hold of it."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import ceil

import numpy as np

from camop.core.geometry import Array
from camop.signals.pulse.methods import Method
from camop.signals.pulse.peaks import FAINT, PLAIN, Beat
from camop.signals.pulse.skin import Sample
from camop.signals.pulse.window import DARK, Evidence, Refusal, examine

WINDOW, SHORTEST, LONGEST = 10.0, 6.0, 60.0  # seconds
SLACK = 0.15  # seconds by which the frames may fall short of a window's ends
HINDSIGHT = 20  # windows of a recording that a later, plainer one may still vouch for
DRIFT, DRIFT_UNSEEN = 8.0, 2.0  # bpm from one window to the next, and for each window between
CREDIT, UPKEEP = 16.0, 5.5  # strengths: the most that a rate can save up; what each window costs it
OUTDONE = 1.2  # a rival so many times as strong casts doubt on a rate
FADED = 0.4  # of its amplitude, below which a beat is another's


@dataclass(frozen=True, slots=True)
class Reading:
    track: int | None
    start: float
    end: float
    bpm: float | None = None
    reason: Refusal | None = None
    confidence: float = 0.0
    wave: Array = field(default_factory=lambda: np.empty(0), compare=False, repr=False)

    def summary(self) -> dict[str, object]:
        """As JSON has it, but for the times."""
        bpm, confidence = self.bpm and round(self.bpm, 1), round(self.confidence, 2)
        return {"track": self.track, "bpm": bpm, "reason": self.reason, "confidence": confidence}


class RateTrack:
    """Follows a rate from window to window, for as long as it keeps standing out more than noise would."""

    def __init__(self, beat: Beat) -> None:
        self.bpm, self.credit, self._amplitude, self._unseen = beat.bpm, CREDIT, beat.amplitude, 0
        self._confirmed = False  # by a second window: one alone may pass by luck

    def follow(self, beats: list[Beat]) -> Beat | None:
        reach = DRIFT + DRIFT_UNSEEN * self._unseen
        beats = [it for it in beats if self._confirmed or not it.refuted]
        near = (
            it for it in beats if abs(it.bpm - self.bpm) < reach and it.amplitude > FADED * self._amplitude
        )
        beat = next(near, None) if self.credit > 0 else None
        self.credit = min(self.credit + (beat.strength if beat else FAINT) - UPKEEP, CREDIT)
        self._unseen = 0 if beat else self._unseen + 1
        if beat:
            self._confirmed |= beat.strength > PLAIN / 2
            self.bpm, self._amplitude = beat.bpm, 0.9 * self._amplitude + 0.1 * beat.amplitude
        return beat


class RateTracker:
    def __init__(
        self, track: int, window: float = WINDOW, method: Method = Method.AUTO, hindsight: int = HINDSIGHT
    ) -> None:
        """With no `hindsight`, each reading comes as soon as its window ends."""
        self._track, self._window, self._method, self._hindsight = track, window, method, hindsight
        self._samples: deque[Sample] = deque()
        self._start: float | None = None
        self._begun = False
        self._doubtful: deque[tuple[float, float, Evidence]] = deque()
        self._rate_track: RateTrack | None = None

    def add(self, sample: Sample) -> list[Reading]:
        """Samples come in order of time. Readings do too."""
        readings = []
        if self._samples and sample.time - self._samples[-1].time > self._window:
            readings += self.finish()
        if self._start is None:
            self._start = float(ceil(sample.time - 0.5))
        while sample.time >= self._start + self._window:
            readings += self._read(self._start, self._start + self._window)
            self._start += 1
        self._samples.append(sample)
        return readings

    def finish(self) -> list[Reading]:
        """What is left when the face has gone. A face seen for less than a window gets one reading."""
        readings: list[Reading] = []
        if self._samples and self._start is not None:
            first, last = self._samples[0].time, self._samples[-1].time
            if last + SLACK >= self._start + self._window:
                readings += self._read(self._start, self._start + self._window)
            elif not self._begun and last + SLACK >= first + SHORTEST:
                readings += self._read(first, min(last, first + self._window))
            elif not self._begun:
                reason = Refusal.DARK if self._samples[-1].face.max() < DARK else Refusal.SHORT
                readings.append(Reading(self._track, first, last, reason=reason))
        readings += self._given_up(0)
        self._samples.clear()
        self._start, self._rate_track, self._begun = None, None, False
        return readings

    def _read(self, start: float, end: float) -> Iterator[Reading]:
        while self._samples and self._samples[0].time < start:
            self._samples.popleft()
        self._begun = True
        evidence = examine(list(self._samples), start, end, self._method)
        if beat := self._believed(evidence.beats):
            yield from self._vouched_for(beat)
            yield self._reading(start, end, beat)
        else:
            self._doubtful.append((start, end, evidence))
            yield from self._given_up(self._hindsight)

    def _believed(self, beats: list[Beat]) -> Beat | None:
        rate_track = self._rate_track
        kept = rate_track.follow(beats) if rate_track else None
        if not (beats and beats[0].strength > PLAIN):
            return kept
        best = beats[0]
        lower = [beat for beat in beats if beat.strength >= PLAIN / 2 and _is_overtone(best, beat)]
        plain = next((beat for beat in lower if beat.strength > PLAIN), best)
        if kept and not _gives_way(kept, plain):
            return None if _is_outdone(kept, best) else kept
        if not kept and rate_track and rate_track.credit > 0 and abs(plain.bpm / rate_track.bpm - 2) < 0.1:
            return None  # only the overtone shows just now
        if not kept and lower and plain is best:
            return None  # a faint beat at half the rate is as often the pulse as it is motion
        self._rate_track = RateTrack(plain)
        return plain

    def _vouched_for(self, beat: Beat) -> list[Reading]:
        """Follow a rate back through the windows that were in doubt."""
        readings, rate_track = [], RateTrack(beat)
        while self._doubtful:
            start, end, evidence = self._doubtful.pop()
            refused = Reading(self._track, start, end, reason=evidence.refusal)
            found = rate_track.follow(evidence.beats)
            readings.append(self._reading(start, end, found) if found else refused)
        return readings[::-1]

    def _given_up(self, kept: int) -> Iterator[Reading]:
        while len(self._doubtful) > kept:
            start, end, evidence = self._doubtful.popleft()
            yield Reading(self._track, start, end, reason=evidence.refusal)

    def _reading(self, start: float, end: float, beat: Beat) -> Reading:
        confidence = beat.strength / (beat.strength + PLAIN / 2)
        return Reading(self._track, start, end, beat.bpm, None, confidence, beat.wave)


def _is_overtone(high: Beat, low: Beat) -> bool:
    """A pulse's overtones may stand out more, where there is less noise, but are hardly stronger."""
    multiple = any(abs(high.bpm / times - low.bpm) < 3 for times in (2, 3))
    return multiple and low.amplitude > 0.7 * high.amplitude


def _is_outdone(kept: Beat, rival: Beat) -> bool:
    unrelated = abs(rival.bpm - kept.bpm) > 2.5 * DRIFT and not _is_overtone(rival, kept)
    return unrelated and rival.strength > OUTDONE * kept.strength


def _gives_way(kept: Beat, rival: Beat) -> bool:
    """A rate is given up for its fundamental; or, once it is faint, for any but its own overtone."""
    return _is_overtone(kept, rival) or (kept.strength <= PLAIN / 2 and not _is_overtone(rival, kept))
