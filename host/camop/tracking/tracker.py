"""Join faces into tracks, looking and recognising no more than is needed."""

from itertools import count
from math import inf

from camop.faces.detector import Detector, Look
from camop.faces.face import Face, distinct, same_face
from camop.faces.recognizer import Portrait
from camop.media.frame import Frame
from camop.optics import View
from camop.people.roster import Roster
from camop.tracking.identity import Identifier, Identity, Verdict, glimpse
from camop.tracking.scene import Sighting
from camop.tracking.search import Search, around
from camop.tracking.track import Track

KEEP_SCORE = 0.35  # enough to carry a track on; starting one takes the detector's own threshold
CLOSE, WIDE, SHARP = (2.3, 64), (4.4, 96), (2.0, 96)  # looks: faces across, and network pixels
GLANCE_EVERY, GLANCES_A_FRAME = 0.1, 2  # at those who are not followed
MOST_NEWCOMERS, MOST_TRACKS = 6, 200
NEAR = 1.5  # face sizes within which two tracks could be confused
COAST, COAST_STANDING = 0.3, 0.6  # seconds for which a followed person is reported by prediction alone
MEMORY, MEMORY_FOLLOWED = 0.7, 3.0

# A named face is embedded again once its glimpse is less like the last checked one than this.
STEADY, STEADY_IN_DOUBT, JUMP = 0.5, 0.93, 0.5
RECHECK, RECHECK_UNSURE = 2.0, 0.25
CHECKS_A_SECOND, URGENT_CHECKS_A_SECOND, CHECKS_AT_ONCE = 2.0, 45.0, 4.0


class Tracker:
    def __init__(self, detector: Detector, roster: Roster) -> None:
        self._detector, self._identifier = detector, Identifier(roster)
        self._tracks: list[Track] = []
        self._numbers = count(1)
        self._followed: Track | None = None
        self._searches: dict[tuple[int, ...], Search] = {}
        self._check_credit = CHECKS_AT_ONCE
        self._time = -inf

    def update(self, frame: Frame, time: float, view: View, target: int | None) -> tuple[Sighting, ...]:
        """Everyone in `frame`, exposed at `time`. The `target` track gets most attention; with none, the search."""
        effort = min(max(time - self._time, 0), 0.1) / (1 + frame.skipped) ** 2
        self._time, self._image, self._view = time, frame.image, view
        self._portraits: dict[Face, Portrait] = {}
        self._followed = next((t for t in self._tracks if t.number == target), self._followed)
        for track in self._tracks:
            track.predict(time, view)
        urgent = not (self._followed and self._followed.seen and target is not None)
        watched = self._watched()
        faces = self._find_faces(watched, effort, urgent)
        self._assign(faces, watched)
        self._name_strangers(effort, urgent)
        self._tracks = [track for track in self._tracks if self._remembered(track)]
        if self._followed not in self._tracks:
            self._followed = None
        return tuple(self._sighting(track) for track in self._tracks if self._reported(track))

    def _watched(self) -> list[Track]:
        """The followed track, those near it, and whichever others have waited longest."""
        followed, picture = self._followed, self._view.lens.picture
        shown = [track for track in self._tracks if track.box.share_inside(picture) > 0.2]
        near = [track for track in shown if followed and followed.gap(track.box) < NEAR]
        due = [t for t in shown if t not in near and self._time - t.looked_at >= GLANCE_EVERY - 0.005]
        return near + sorted(due, key=lambda track: track.looked_at)[:GLANCES_A_FRAME]

    def _find_faces(self, watched: list[Track], effort: float, urgent: bool) -> list[Face]:
        faces: list[Face] = []
        hints: list[Face] = []

        def look_at(look: Look, least: float = KEEP_SCORE) -> None:
            for face in self._detector.look(self._image, look, least):
                (faces if face.box.share_inside(look.region) > 0.9 else hints).append(face)

        for track in watched:
            look_at(around(track.box, *CLOSE))
            if (track.seen or track is self._followed) and all(track.gap(face.box) > 0.6 for face in faces):
                look_at(around(track.box, *WIDE))
        first = self._image.shape not in self._searches
        if first:
            self._searches = {self._image.shape: Search(self._image.shape[1], self._image.shape[0])}
        for look in self._searches[self._image.shape].looks(effort, urgent):
            hints += self._detector.look(self._image, look, KEEP_SCORE)
        known = [track.box for track in self._tracks if track.seen and track not in watched]
        known += [face.box for face in faces]
        news = [h for h in hints if not any(same_face(h.box, box, 0.2) for box in known)]
        for hint in distinct(news, self._detector.overlap)[: MOST_TRACKS if first else MOST_NEWCOMERS]:
            look_at(around(hint.box, *CLOSE))
        return distinct(faces, self._detector.overlap)

    def _assign(self, faces: list[Face], watched: list[Track]) -> None:
        """Give each face to the track that it fits best, if the track's identity allows."""
        fits = [(track.misfit(self._time, face.box), track, face) for track in self._tracks for face in faces]
        fits = sorted((fit for fit in fits if fit[0] < inf), key=lambda fit: fit[0])
        likely: dict[Track, Face] = {}
        for _, track, face in fits:
            if track not in likely and face not in likely.values():
                likely[track] = face
        owners: dict[Face, Track] = {}
        # Named tracks choose first, and may take a face from a better fit if it proves to be theirs.
        for misfit, track, face in sorted(
            fits, key=lambda fit: (not fit[1].identity.name, likely.get(fit[1]) is not fit[2])
        ):
            free = face not in owners and track not in owners.values()
            if free and (track in watched or likely.get(track) is face and misfit < 1 or not track.seen):
                rivals = (
                    t for t in self._tracks if t is not track and t not in likely and t.gap(face.box) < NEAR
                )
                contested = likely.get(track) is not face or any(rivals)
                if self._admits(track, face, contested, doubtful=not track.seen or misfit > JUMP):
                    owners[face] = track
        for track in watched:
            track.seen, track.looked_at = False, self._time
        for face in faces:
            if face in owners:
                owners[face].see(self._time, face, self._view)
            elif face.score >= self._detector.min_score and len(self._tracks) < MOST_TRACKS:
                if not any(
                    t.seen and t not in watched and same_face(t.box, face.box, 0.2) for t in self._tracks
                ):
                    self._tracks.append(Track(next(self._numbers), self._time, face, self._view))

    def _admits(self, track: Track, face: Face, contested: bool, doubtful: bool) -> bool:
        identity = track.identity
        if identity.name is None:
            if (contested or doubtful) and identity.checks > 1:  # it may have changed hands: ask again soon
                identity.checks = 1
            return True
        sure = identity.verdict is Verdict.SAME
        look = glimpse(self._image, face.box)
        steady = look @ identity.glimpse >= (STEADY_IN_DOUBT if contested or doubtful else STEADY)
        due = self._time - identity.checked_at >= (RECHECK if sure else RECHECK_UNSURE)
        if steady and not due and (sure or not contested):
            return True
        verdict = self._identifier.judge(identity.name, self._portrait(face), contested)
        unplaced = self._time - track.motion.time
        if verdict is Verdict.OTHER or (verdict is Verdict.UNSURE and (contested or unplaced > COAST)):
            return False
        identity.verdict, identity.checked_at, identity.glimpse = verdict, self._time, look
        return True

    def _name_strangers(self, effort: float, urgent: bool) -> None:
        """Spend the allowance of embeddings on the unnamed, newest first. One already made is free."""
        if not self._identifier.roster.names:
            return
        rate = URGENT_CHECKS_A_SECOND if urgent else CHECKS_A_SECOND
        self._check_credit = min(self._check_credit + effort * rate, CHECKS_AT_ONCE)
        unnamed = [track for track in self._tracks if track.seen_at == self._time and not track.identity.name]
        for track in sorted(unnamed, key=lambda track: (track.identity.checked_at, -track.box.size)):
            identity, free = track.identity, track.face in self._portraits
            if free or (
                self._check_credit >= 1 and self._time - identity.checked_at >= _patience(identity, urgent)
            ):
                self._check_credit -= not free
                self._identifier.learn(identity, self._portrait(track.face))
                identity.checked_at, identity.glimpse = self._time, glimpse(self._image, track.box)
                identity.checks += 1

    def _portrait(self, face: Face) -> Portrait:
        """The recognizer needs exact landmarks, so the face is first found again at a larger size."""
        if face not in self._portraits:
            closer = self._detector.look(self._image, around(face.box, *SHARP), KEEP_SCORE)
            best = next((other for other in closer if other.box.iou(face.box) > 0.6), face)
            self._portraits[face] = self._identifier.roster.recognizer.portrait(self._image, best)
        return self._portraits[face]

    def _remembered(self, track: Track) -> bool:
        if track.seen:
            return track.box.share_inside(self._view.lens.picture) > 0.2 or _leave(track)
        return self._time - track.motion.time < (MEMORY_FOLLOWED if track is self._followed else MEMORY)

    def _reported(self, track: Track) -> bool:
        if track.seen or track is not self._followed:
            return track.seen
        standing = abs(track.motion.velocity.pan) < 2 * self._view.lens.degrees(track.box.size)
        return self._time - track.motion.time <= (COAST_STANDING if standing else COAST)

    def _sighting(self, track: Track) -> Sighting:
        identity, size = track.identity, self._view.lens.degrees(track.box.size)
        return Sighting(
            track.number,
            track.box,
            self._view.to_room(track.box.centre),
            size,
            identity.name,
            track.seen,
            measured=track.motion.time == self._time,
            checked=identity.checks > 0,
            legible=identity.legible,
        )


def _leave(track: Track) -> bool:
    track.seen = False
    return True


def _patience(identity: Identity, urgent: bool) -> float:
    """Seconds until an unnamed face is worth another embedding. Each one that names nobody lengthens it."""
    wait = (0.25 if identity.guest else 0.03) * 2.0 ** min(identity.checks, 8)
    return min(wait, 2.0) if urgent else min(4 * wait, 10.0)
