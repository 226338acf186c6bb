"""Who has the floor now. It is slow to give it away, so that a cough or a "yes" does not take it."""

from math import inf
from pathlib import Path

import av
import numpy as np

from camop.core.geometry import Image
from camop.media import microphone
from camop.signals.speech import vad
from camop.signals.speech.av_matcher import NOBODY, AvMatcher, Heard
from camop.signals.speech.av_sync import STEP
from camop.signals.speech.soundtrack import Soundtrack
from camop.signals.stabilizer import Stabilizer
from camop.tracking.scene import Scene

EVERY, RECENT = 0.08, 2.4  # seconds between judgements, and that each looks back
CLAIM, CLAIM_WITHIN = 0.6, 1.2  # seconds of speech that take the floor, and the time to say them in
INTERRUPTION = 0.1  # cheaper than in a recording, since there is no hindsight to put it right
HOLD = 2.0  # seconds for which a new speaker keeps it, whatever happens
DEAF = 1.0  # seconds without sound, after which the lips alone decide


class ActiveSpeaker:
    def __init__(self, video: Path | None = None) -> None:
        """It hears the `video`'s own sound, if there is one to watch."""
        self._steadier, self.listener = Stabilizer(), AvMatcher(RECENT + 1, INTERRUPTION)
        self._soundtrack = video and Soundtrack(video, self.listener.hear)
        self._resampler = av.AudioResampler("flt", "mono", vad.RATE)
        self._judged = self._taken = -inf
        self.holder: int | None = None
        self.by_sound = False

    def hear(self, chunk: microphone.Chunk) -> None:
        """From the microphone's thread."""
        piece = av.AudioFrame.from_ndarray(chunk.samples, "fltp", "stereo")
        piece.sample_rate = microphone.RATE
        for part in self._resampler.resample(piece):
            self.listener.hear(chunk.time, part.to_ndarray()[0])

    def watch(self, image: Image, scene: Scene) -> int | None:
        """The track that has the floor, if anyone has spoken yet."""
        time, listener = scene.time, self.listener
        if self._soundtrack:
            self._soundtrack.play_until(time + STEP)
        listener.watch(time, self._steadier.hold(image, time, scene.faces))
        if time - self._judged >= EVERY:
            heard_until = listener.voice.heard.latest if listener.voice else -inf
            self._judged, self.by_sound = time, time - heard_until < DEAF
            end = min(time, heard_until) if self.by_sound else time
            heard = listener.judge(end - RECENT, end, self.by_sound)
            speaker = int(heard.tracks[-1])
            if (
                speaker not in (NOBODY, self.holder)
                and time - self._taken >= HOLD
                and self._claims(heard, speaker)
            ):
                self.holder, self._taken = speaker, time
        return self.holder

    def _claims(self, heard: Heard, speaker: int) -> bool:
        """They have spoken for long enough, and are still at it."""
        steps = np.flatnonzero((heard.tracks == speaker) & (heard.times > heard.times[-1] - CLAIM_WITHIN))
        return len(steps) * STEP >= CLAIM and self.listener.is_moving(speaker, heard.times[-1])
