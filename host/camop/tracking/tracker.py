"""Join faces into tracks."""

from collections.abc import Container, Iterable
from itertools import count
from math import inf
from typing import NamedTuple

from camop.core.geometry import Box, Image, clamp
from camop.core.optics import View
from camop.media.frame import Frame
from camop.people.matcher import Matcher
from camop.tracking.identity import Verdict
from camop.tracking.recognition_scheduler import RecognitionScheduler
from camop.tracking.roi_detector import RoiDetector
from camop.tracking.scene import Sighting
from camop.tracking.template_tracker import Shoulders
from camop.tracking.track import Track
from camop.vision.detector import Detector, Roi
from camop.vision.face import Face, same_face
from camop.vision.recognizer import AlignedFace

GLANCE_MOVING, GLANCE_STANDING, GLANCES_A_FRAME = 0.095, 0.39, 2  # at those not followed; seconds apart
MOST_TRACKS = 200
FAINT_HINT = 0.2  # a review searches coarsely, so it takes a close look at less
BLACKOUT = 1.0  # seconds between two frames
NEAR = 1.5  # face sizes within which two tracks could be confused
CONTEST = 0.7  # a track that is short of a face, and fits one within this much of the best, contests it
TURNING = 12.0  # degrees a second that bring enough new room into view to double the search
# Seconds: that a followed person is reported by prediction alone, then by looks alone; that a track is kept.
COAST, COAST_STANDING, LONGEST_HIDDEN = 0.3, 0.5, 60.0
MEMORY, MEMORY_FOLLOWED = 0.7, 3.0
STALING, COVERED_PENALTY = 0.15, 0.3  # off a snapshot's score: each second; for a partly covered face


class Fit(NamedTuple):
    cost: float
    track: Track
    face: Face


class Snapshot(NamedTuple):
    time: float
    score: float
    image: Image
    face: Box
    others: list[Box]


class Tracker:
    def __init__(self, detector: Detector, matcher: Matcher) -> None:
        self._roi_detector = RoiDetector(detector)
        self._namer = RecognitionScheduler(matcher, self._roi_detector)
        self._tracks: list[Track] = []
        self._numbers = count(1)
        self._followed: Track | None = None
        self._best_view: Snapshot | None = None
        self._shoulders: Shoulders | None = None
        self._time = -inf
        self._view: View | None = None

    def adopt(self, detector: Detector, matcher: Matcher) -> None:
        if detector is not self._roi_detector.detector:
            self._roi_detector = RoiDetector(detector)
        self._namer.adopt(matcher, self._roi_detector, self._tracks)

    def confirmed(self) -> list[tuple[str, AlignedFace]]:
        """The latest faces that the gallery itself has confirmed."""
        return list(self._namer.identifier.confirmed)

    def update(self, frame: Frame, time: float, view: View, target: int | None) -> tuple[Sighting, ...]:
        """Everyone in `frame`, exposed at `time`. With no `target` track to attend to, it searches harder."""
        elapsed, turned = clamp(time - self._time, 0, BLACKOUT), view.pose.distance((self._view or view).pose)
        if (
            self._followed and elapsed == BLACKOUT
        ):  # anyone may stand there now, so the face must prove itself
            self._followed.seen = False
        self._time, self._view = time, view
        self._follow(target)
        for track in self._tracks:
            track.predict(time, view)
        shown = [track for track in self._tracks if track.box.share_inside(view.lens.picture) > 0.2]
        watched, followed = self._watched(shown), self._followed
        for track in watched:
            track.clear = not any(other.seen and track.covered_by(other) for other in shown)
        urgent = target is None or not (
            followed and (followed.seen or time - followed.motion.time < 1.5 * elapsed)
        )
        # A computer that skips frames is short of time, so it searches and recognises less.
        effort = min(elapsed + turned / TURNING * (not urgent), 0.1) / (1 + frame.skipped) ** 2
        unwatched = [track for track in shown if track.seen and track not in watched]
        expected = [(track.box, track.seen or track is followed) for track in watched]
        faces = self._roi_detector.find(
            frame.image, expected, [track.box for track in unwatched], effort, urgent
        )
        self._share_out(faces, frame.image, view, unwatched)
        for track in watched:
            track.looked_at = time
        for track in self._namer.name_strangers(self._tracks, effort, urgent):
            if track is not followed:
                track.number = next(self._numbers)  # it changed hands, and its past is someone else's
        if followed:
            self._namer.note_bystanders(followed, self._tracks)
            self._keep_hold(followed, frame.image, view, elapsed)
        for track in watched:
            if track.motion.time < time:
                track.coast()
        self._tracks = [track for track in self._tracks if self._remembered(track)]
        return tuple(track.sighting(time, view) for track in self._tracks if self._reported(track, view))

    def review(
        self, image: Image, time: float, search: Iterable[Roi], unchanged: Container[int]
    ) -> list[Track]:
        """For a recording, seen a few times a second: every track gets a look, unless it is `unchanged`.

        The caller chooses where to `search`. Nobody is followed or named. Tracks just lost are listed too.
        """
        self._time, view = time, View.fixed(image)
        self._tracks = [t for t in self._tracks if t.seen or time - t.seen_at < MEMORY]
        still = [track for track in self._tracks if track.seen and track.number in unchanged]
        for track in self._tracks:
            track.see(time, track.face, view) if track in still else track.predict(time, view)
        expected = [(track.box, track.seen) for track in self._tracks if track not in still]
        faces = self._roi_detector.find_by(
            search, image, expected, [t.box for t in still], MOST_TRACKS, FAINT_HINT
        )
        self._share_out(faces, image, view, still)
        return list(self._tracks)

    def _share_out(self, faces: list[Face], image: Image, view: View, unwatched: list[Track]) -> None:
        self._namer.begin(image, self._time)
        owners = self._owners(faces, unwatched)
        for track in self._tracks:
            track.seen = track in unwatched
        for face in faces:
            if owner := owners.get(face):
                owner.see(self._time, face, view)
            elif face not in owners and self._is_newcomer(face, unwatched):
                self._tracks.append(Track(next(self._numbers), self._time, face, view))

    def _follow(self, target: int | None) -> None:
        """Attention stays with the last target for as long as its track lives."""
        wanted = target or (self._followed and self._followed.number)
        track = next((track for track in self._tracks if track.number == wanted), None)
        if track is not self._followed:
            self._followed, self._best_view, self._shoulders = track, None, None

    def _watched(self, shown: list[Track]) -> list[Track]:
        """The followed track, those near it, and whichever others have waited longest."""
        near = [track for track in shown if self._followed and self._followed.gap(track.box) < NEAR]
        due = [track for track in shown if track not in near and self._glance_due(track)]
        return near + sorted(due, key=lambda track: track.looked_at)[:GLANCES_A_FRAME]

    def _glance_due(self, track: Track) -> bool:
        if self._followed is None and track.identity.name:
            return True  # one of two matches, perhaps: the selector is waiting to see which moves
        settled = track.seen and track.standing
        return self._time - track.looked_at >= (GLANCE_STANDING if settled else GLANCE_MOVING)

    def _owners(self, faces: list[Face], unwatched: list[Track]) -> dict[Face, Track | None]:
        """Give each face to the track that it fits best, if its identity allows. None: no telling."""
        fits = [
            Fit(track.cost(self._time, face.box), track, face) for track in self._tracks for face in faces
        ]
        fits = [fit for fit in fits if fit.cost < (1 if fit.track in unwatched else inf)]
        fits.sort(key=lambda fit: fit.cost)
        likely: dict[Track, Face] = {}
        for _, track, face in fits:
            if track not in likely and face not in likely.values():
                likely[track] = face
        owners: dict[Face, Track | None] = {}
        # Named tracks choose first, and may take a face from a better fit if it proves to be theirs.
        fits.sort(key=lambda fit: (not fit.track.identity.name, likely.get(fit.track) is not fit.face))
        for cost, track, face in fits:
            if not owners.get(face) and track not in owners.values():
                rivals = (
                    fit
                    for fit in fits
                    if fit.face is face and fit.track is not track and fit.track not in likely
                )
                contested = likely.get(track) is not face or any(fit.cost < cost + CONTEST for fit in rivals)
                verdict = self._namer.judge(track, face, cost, contested)
                if verdict is Verdict.SAME:
                    owners[face] = track
                elif verdict is Verdict.UNSURE and cost < 1 and self._time - track.motion.time < COAST:
                    owners[face] = None
        return owners

    def _is_newcomer(self, face: Face, unwatched: list[Track]) -> bool:
        known = any(same_face(track.box, face.box, 0.2) for track in unwatched)
        return (
            face.score >= self._roi_detector.detector.min_score
            and not known
            and len(self._tracks) < MOST_TRACKS
        )

    def _keep_hold(self, track: Track, image: Image, view: View, elapsed: float) -> None:
        """While the followed face is hidden, place it by the head and shoulders."""
        others = [
            t.box
            for t in self._tracks
            if t is not track and t.identity.legible and self._time - t.seen_at < 0.3
        ]
        if track.seen:
            # The last frames before a loss show the face half gone, so a clearer one is kept a while.
            best, self._shoulders = self._best_view, None
            score = track.face.score - COVERED_PENALTY * (not track.clear)
            if not best or score >= best.score - STALING * (self._time - best.time):
                self._best_view = Snapshot(self._time, score, image, track.box, others)
        elif self._best_view and self._time - track.seen_at < LONGEST_HIDDEN:
            self._shoulders = self._shoulders or Shoulders(*self._best_view[2:])
            if box := self._shoulders.find(image, track.box, others, self._time - track.motion.time, elapsed):
                track.place(self._time, box, view)

    def _remembered(self, track: Track) -> bool:
        memory = MEMORY_FOLLOWED if track is self._followed else MEMORY
        return track.seen or self._time - track.motion.time < memory

    def _reported(self, track: Track, view: View) -> bool:
        if track.seen or track is not self._followed:
            return track.seen
        if track.box.share_inside(view.lens.picture) < 0.9 and track.motion.time < self._time:
            return False
        return self._time - track.motion.time <= (COAST_STANDING if track.standing else COAST)
