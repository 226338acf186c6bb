"""When to run the recognizer: on a face that is new, doubtful or due, and never on every frame."""

from collections.abc import Iterable

from camop.core.geometry import Box, Image
from camop.people.matcher import Matcher
from camop.tracking.change_gate import glimpse
from camop.tracking.identity import Identifier, Identity, Verdict
from camop.tracking.roi_detector import RoiDetector
from camop.tracking.track import Track
from camop.vision.face import Face
from camop.vision.recognizer import AlignedFace

RECHECK, RECHECK_UNSURE = 2.0, 0.25  # seconds
SURPRISE = 0.5  # of misfit
BLINK = 0.15  # seconds unseen after which a face must prove itself
PLAIN_FACE = 0.5  # with no name to prove, it must score this: the back of a head can score less
CHECKS_A_SECOND, URGENT_CHECKS_A_SECOND, CHECKS_AT_ONCE = 2.0, 45.0, 4.0  # of unnamed faces
CHECKS_AT_FIRST = 12


class RecognitionScheduler:
    def __init__(self, matcher: Matcher, roi_detector: RoiDetector) -> None:
        self.identifier, self._matcher, self._roi_detector = Identifier(matcher), matcher, roi_detector
        self._credit: float = CHECKS_AT_FIRST

    def adopt(self, matcher: Matcher, roi_detector: RoiDetector, tracks: Iterable[Track]) -> None:
        """Everyone is looked at again. Whoever is still enrolled keeps their name until then."""
        self.identifier.adopt(matcher)
        self._matcher, self._roi_detector = matcher, roi_detector
        for track in tracks:
            name = track.identity.name
            track.identity = (
                Identity(name, checks=1, verdict=Verdict.SAME) if name in matcher.names else Identity()
            )

    def begin(self, image: Image, time: float) -> None:
        self._image, self._time = image, time
        self._portraits: dict[Face, AlignedFace] = {}

    def judge(self, track: Track, face: Face, cost: float, contested: bool) -> Verdict:
        """SAME if the track may take this face. `contested`: it might as well be another track's."""
        doubtful = contested or cost > SURPRISE or not track.seen
        identity = track.identity
        returning = self._time - track.seen_at > BLINK and not track.seen
        if identity.name is None:
            if returning and face.score < PLAIN_FACE:
                return Verdict.UNSURE
            if doubtful:  # it may have changed hands, so ask again soon
                identity.checks = min(identity.checks, 1)
            return Verdict.SAME
        sure = identity.verdict is Verdict.SAME
        look = glimpse(self._image, face.box)
        steady = identity.glimpses.steady(look, doubtful)
        due = self._time - identity.checked_at >= (RECHECK if sure else RECHECK_UNSURE)
        if steady and not due and (sure or not contested):
            identity.glimpses.take(look, checked=False)
            return Verdict.SAME
        verdict = self.identifier.judge(identity, self._portrait(face), contested)
        must_prove = contested or returning or (doubtful and not track.clear) or cost > 2 * SURPRISE
        if verdict is Verdict.OTHER or (verdict is Verdict.UNSURE and must_prove):
            return verdict
        identity.verdict, identity.checked_at = verdict, self._time
        identity.glimpses.take(look, checked=True)
        return Verdict.SAME

    def name_strangers(self, tracks: Iterable[Track], effort: float, urgent: bool) -> list[Track]:
        """Spend the allowance on unnamed tracks, longest waiting first. Returns guests newly named."""
        changed: list[Track] = []
        if not self._matcher.names:
            return changed
        rate = URGENT_CHECKS_A_SECOND if urgent else CHECKS_A_SECOND
        unnamed = [track for track in tracks if track.seen_at == self._time and not track.identity.name]
        for track in sorted(unnamed, key=lambda track: (track.identity.checked_at, -track.box.size)):
            identity, free = track.identity, track.face in self._portraits
            whole = track.clear and track.box.share_inside(Box.of(self._image)) > 0.95
            if whole and not identity.whole:  # the first good look at it
                identity.checks = min(identity.checks, 1)
            due = self._time - identity.checked_at >= _timeout(identity, urgent)
            if free or (due and self._credit >= 1):
                self._credit -= not free
                was_guest = identity.guest
                self.identifier.learn(identity, self._portrait(track.face), whole)
                changed += [track] * bool(was_guest and identity.name)
                identity.checked_at, identity.checks = self._time, identity.checks + 1
                identity.glimpses.take(glimpse(self._image, track.box), checked=True)
        self._credit = min(self._credit + effort * rate, CHECKS_AT_ONCE)
        return changed

    def note_bystanders(self, followed: Track, tracks: Iterable[Track]) -> None:
        """Remember who is in view beside a confirmed face, so that a lookalike never takes its place."""
        name = followed.identity.name
        if name and followed.seen and followed.identity.verdict is Verdict.SAME:
            for track in tracks:
                if track.identity.portrait and track.seen:
                    self.identifier.seen_beside(name, track.identity)

    def _portrait(self, face: Face) -> AlignedFace:
        if face not in self._portraits:
            sharp = self._roi_detector.face_at(self._image, face.box) or face
            self._portraits[face] = self._matcher.recognizer.portrait(self._image, sharp)
        return self._portraits[face]


def _timeout(identity: Identity, urgent: bool) -> float:
    """Seconds until an unnamed face is worth another embedding. Each one that names nobody lengthens it."""
    wait = (0.25 if identity.guest else 0.015) * 2.0 ** min(identity.checks, 8)
    return min(wait, 2.0) if urgent else min((30 if identity.guest else 16) * wait, 30.0)
