"""From a frame to the people in it: plan looks, detect, track, identify."""

from math import exp, inf

from camop.core.geometry import Box, Image, Point, clamp
from camop.core.optics import Angles, View
from camop.media.frame import Frame
from camop.people.matcher import Matcher
from camop.tracking.association import STRONG
from camop.tracking.dropouts import LastFound, anchors, bridged
from camop.tracking.face_evidence import PICKED
from camop.tracking.identity import Identifier
from camop.tracking.person_finder import PersonFinder
from camop.tracking.recognition_scheduler import RecognitionScheduler
from camop.tracking.roi_planner import RoiPlanner
from camop.tracking.scene import Sighting
from camop.tracking.track import Track
from camop.tracking.tracker import Tracker
from camop.vision.body_engine import BodyEngine
from camop.vision.close_looks import face_at
from camop.vision.detector import Detector

MOST_EFFORT = 0.2  # seconds of budget for one frame
TURNING = 12.0  # degrees a second that bring enough new room into view to double the search
RECOVERY = 5.0  # seconds over which a skipped frame is forgotten, while there is a target
COAST, COAST_STANDING = 0.3, 0.5  # seconds for which the target is reported by prediction alone


class Stages:
    def __init__(self, detector: Detector, bodies: BodyEngine | None, matcher: Matcher) -> None:
        self._detector, self._bodies = detector, bodies
        self._tracker, self.identifier = Tracker(), Identifier(matcher)
        self._scheduler = RecognitionScheduler()
        self._planner: RoiPlanner | None = None
        self._followed: Track | None = None
        self._last_found: LastFound | None = None
        self._time, self._strain = -inf, 0.0
        self._view: View | None = None

    def adopt(self, detector: Detector, bodies: BodyEngine | None, matcher: Matcher) -> None:
        """Every face is looked at again."""
        self._detector, self._bodies, self._scheduler = detector, bodies, RecognitionScheduler()
        self.identifier.adopt(matcher)

    def pick(self, number: int | None) -> None:
        """From now on that person is `picked`, on whichever track they are."""
        track = self._numbered(number)
        self.identifier.pick(track) if track else self.identifier.forget(PICKED)

    def update(
        self, frame: Frame, time: float, view: View, target: int | None, point: Point | None = None
    ) -> tuple[Sighting, ...]:
        """Everyone in `frame`, exposed at `time`. It looks hardest at the `target` track, and at `point`."""
        tracker, image = self._tracker, frame.image
        planner = self._watch_scenery(image, time, view)
        tracker.predict(time, view)
        # Attention stays with the last target for as long as its track lives.
        self._followed = followed = self._numbered(
            target or (self._followed.number if self._followed else None)
        )
        urgent = not (target and followed) or followed.missed
        effort = self._effort(frame, time, view, urgent)
        plan = planner.plan(tracker.tracks, followed, time, effort, urgent, self._has_bodies)
        if point:
            plan = planner.attending(plan, tracker.tracks, point)
        detections = PersonFinder(self._detector, self._bodies, image, time).find(plan, tracker.tracks)
        if (last := self._last_found) and last.track is followed and self._has_bodies:
            detections = bridged(detections, last, image, time)
        self._identify(tracker.update(detections, time, view, plan.sought), image, effort, urgent)
        if followed and followed.found_at == time and anchors(followed):
            self._last_found = LastFound(
                followed, time, image, followed.box, abs(followed.pace) / followed.size
            )
        self.identifier.settle(tracker.tracks, time, followed)
        return tuple(self._sighting(track, view) for track in tracker.tracks if self._reported(track, view))

    @property
    def _has_bodies(self) -> bool:
        return self._bodies is not None and not self._bodies.fault

    def _numbered(self, number: int | None) -> Track | None:
        return next((track for track in self._tracker.tracks if track.number == number), None)

    def _watch_scenery(self, image: Image, time: float, view: View) -> RoiPlanner:
        if not self._planner or self._planner.picture != Box.of(image):
            self._planner = RoiPlanner(Box.of(image))
        present = [track.extent or track.box for track in self._tracker.tracks if not track.missed]
        if shift := self._planner.scenery.watch(image, time, view, present):
            for track in self._tracker.tracks:
                track.shift(Angles(view.lens.degrees(shift[0]), -view.lens.degrees(shift[1])))
        return self._planner

    def _effort(self, frame: Frame, time: float, view: View, urgent: bool) -> float:
        """A computer that skips frames is short of time, so it searches and recognises less."""
        turned = 0 if urgent else view.pose.distance((self._view or view).pose)
        elapsed, self._time, self._view = time - self._time, time, view
        self._strain = max(frame.skipped, self._strain * exp(-max(elapsed, 0) / RECOVERY))
        strain = frame.skipped if urgent else self._strain
        return clamp(elapsed + turned / TURNING, 0, MOST_EFFORT) / (1 + strain) ** 2

    def _identify(self, found: list[Track], image: Image, effort: float, urgent: bool) -> None:
        identifier = self.identifier
        for track in found:
            identifier.link(track)
        if not identifier.has_candidates:
            return
        for track in self._scheduler.due(identifier.identities, found, image, effort, urgent):
            if face := face_at(self._detector, image, track.box) or track.face:
                aligned = identifier.faces.matcher.recognizer.portrait(image, face)
                whole = track.clear and track.box.share_inside(Box.of(image)) > 0.95
                if identifier.see_face(track, aligned, face.legibility, whole):
                    self._tracker.renumber(track)

    def _reported(self, track: Track, view: View) -> bool:
        inside, followed = track.box.share_inside(view.lens.picture), track is self._followed
        if not track.missed and (track.found_at == self._time or inside > 0.2):
            return not (followed and track.detection.score < STRONG and self._behind_another(track))
        lately = self._time - track.found_at <= (COAST_STANDING if track.standing else COAST)
        return followed and lately and inside > 0.9 and not (track.at_edge or self._behind_another(track))

    def _behind_another(self, track: Track) -> bool:
        """A guess at a place there would pass for them."""
        bodies = (other.body for other in self._tracker.tracks if not (other.missed or other is track))
        return any(body.holds(track.box.centre) for body in bodies if body)

    def _sighting(self, track: Track, view: View) -> Sighting:
        identity, body, measured = self.identifier.identities[track], track.body, track.found_at == self._time
        return Sighting(
            track.number,
            track.box,
            track.angles,
            track.size,
            identity.name,
            seen=track.face is not None,
            measured=measured and not track.detection.upstaged,
            clear=track.clear,
            checked=self._scheduler.had_its_turn(track),
            legible=identity.legible,
            landmarks=track.face.landmarks if track.face and measured else (),
            outline=body,
            lifelike=track.lifelike or not self._has_bodies,
            picked=identity.picked,
            doubt=track.doubt,
        )
