"""A track while it is known to be one person: its best faces, and when it is worth another embedding."""

from math import inf

import numpy as np

from camop.archive.crops import blend, to_jpeg
from camop.archive.shot_detection import Moment
from camop.archive.types import Trace
from camop.core.geometry import Array, Box
from camop.tracking.face_evidence import UNLIKE
from camop.vision.recognizer import AlignedFace, Recognizer

FACES_KEPT = 3
CLEAR_QUALITY = 0.82  # only a face this good can prove that it is someone else
SHARP, SETTLING = 0.88, 0.7  # a first face of less quality is followed by a second after so many seconds
JOLT, RESTLESS = 7.0, 2.5  # a face may be another's after so many grey levels, above so many times its usual
# A glimpse's change since the last embedding that is worth another: for a clear face, a poor one, an old one.
DRIFT, DRIFT_POOR, DRIFT_STALE = 0.35, 0.07, 0.15
FIRST_WAIT, LONGEST_WAIT, STALE = 0.4, 3.0, 10.0  # seconds between embeddings


class Tracklet:
    def __init__(self, start: float, moment: Moment, box: Box) -> None:
        self.start, self.end = start, inf  # it has an end only while the face is lost
        self.looked, self.seen_at, self.box = moment, moment.time, box
        self._places = [(moment.time, *box)]
        self._faces: list[AlignedFace] = []
        self._usual = 0.0
        self._glimpse: Array | None = None
        self._checks, self._checked_at, self._wait = 0, -inf, FIRST_WAIT / 2
        self.in_doubt = False  # it may have changed hands, and no face since has been fit to tell

    @property
    def lost(self) -> bool:
        return self.end < inf

    def place(self, time: float, box: Box) -> None:
        self.seen_at, self.box, self.end = time, box, inf
        if time - self._places[-1][0] >= 1:
            self._places.append((time, *box))

    def jolted(self, levels: float) -> bool:
        sudden = levels > JOLT + RESTLESS * self._usual
        self._usual += 0.3 * (min(levels, JOLT + self._usual) - self._usual)
        return sudden

    def overdue(self, time: float) -> bool:
        """However still it is, a track gets a few faces: an encoder blurs the first pictures after a cut."""
        if self._checks >= FACES_KEPT or self._glimpse is None:
            return False
        sharp = self._faces and self._faces[0].quality >= SHARP
        return time - self._checked_at >= (STALE if sharp or self._checks > 1 else SETTLING)

    def due(self, time: float, glimpse: Array) -> bool:
        if self._glimpse is None or self.overdue(time):
            return True
        drift, waited = 1 - float(glimpse @ self._glimpse), time - self._checked_at
        poor = self.in_doubt or not self._faces or self._faces[0].quality < CLEAR_QUALITY
        limit = DRIFT_POOR if poor else DRIFT_STALE if waited > STALE else DRIFT
        return waited >= self._wait and drift > limit

    def is_another(self, portrait: AlignedFace, recognizer: Recognizer) -> bool:
        """In doubt, a face must prove that it is the same. Otherwise it must be clear, and nothing like."""
        if not (self._faces and recognizer.usable(portrait)):
            return False
        similarity = max(map(portrait.similarity, self._faces))
        if self.in_doubt:
            return similarity < recognizer.known
        return similarity < recognizer.known - UNLIKE and portrait.quality >= CLEAR_QUALITY

    def learn(self, time: float, glimpse: Array, portrait: AlignedFace, recognizer: Recognizer) -> None:
        self._checked_at, self._glimpse, self._checks = time, glimpse, self._checks + 1
        self._wait = min(2 * self._wait, LONGEST_WAIT)
        if recognizer.usable(portrait):
            self._faces = sorted([*self._faces, portrait], key=lambda face: -face.quality)[:FACES_KEPT]
            self.in_doubt = False

    @property
    def has_face(self) -> bool:
        return bool(self._faces)

    def trace(self, end: float) -> Trace:
        crops, places = [to_jpeg(face.crop) for face in self._faces], np.array(self._places, np.float32)
        return Trace(
            self.start, min(self.end, end), places, crops, blend(self._faces), self._faces[0].quality
        )
