"""A worker's whole job: the people in one photo, or in one piece of a video."""

from functools import cache

import numpy as np

from camop.archive.crops import to_jpeg
from camop.archive.reembed import recognizer_called
from camop.archive.shot_detection import CUT, SIDE, ThumbnailHistory
from camop.archive.tile_scheduler import ChangeTileScheduler
from camop.archive.tracklet import Tracklet
from camop.archive.types import Findings, Piece, Trace
from camop.core.geometry import Image
from camop.core.optics import View
from camop.core.paths import in_use
from camop.errors import CamopError
from camop.media.sparse_decode import DecodedFrame, SparseDecoder
from camop.media.stills import read_image
from camop.tracking.change_gate import glimpse
from camop.tracking.person_finder import PersonFinder
from camop.tracking.roi_planner import Plan
from camop.tracking.track import Track
from camop.tracking.tracker import Tracker
from camop.vision.body_engine import BodyEngine
from camop.vision.close_looks import CLOSE, WEAK_FACE, around, face_at
from camop.vision.detector import Detector, Roi
from camop.vision.recognizer import Recognizer
from camop.vision.registry import detector_called

STEP = 0.25  # seconds between looks
SMALLEST = 12  # pixels across; the recognizer can make nothing of less
FAINT_HINT = 0.2  # the search is coarse, so it takes a close look at less
OUTLINE_EVERY = 0.75  # seconds between looks at the body under a plain face
LOST_FOR = 0.7  # seconds that end a person's time on screen
SWAPPED = 2.0  # a link with a smaller margin ends it too, unless there is a face to go by
LIKE_THE_NEXT = 0.7  # the least correlation of a face's glimpses a step apart


@cache
def engine(detector: str, method: str) -> tuple[Detector, Recognizer]:
    return detector_called(detector), recognizer_called(method)


@cache
def body_engine() -> BodyEngine:
    return BodyEngine(1, in_use("models"), lambda _: None)


def scan(piece: Piece) -> Findings:
    detector, recognizer = engine(piece.recipe.detector, piece.recipe.method)
    if recognizer.hash != piece.recipe.model:
        raise CamopError(f"{piece.path}: its worker has other models. Install the same camop on all.")
    if piece.origin is None:
        return Findings(_in_photo(read_image(piece.path), detector, recognizer), [], 0.0)
    decoder = SparseDecoder(piece.path, piece.origin, piece.start, piece.end, STEP, piece.threads)
    scanner = VideoScanner(detector, body_engine(), recognizer)
    for decoded in decoder:
        scanner.see(decoded)
    scanner.finish(decoder.reached, decoder.following)
    return Findings(scanner.traces, scanner.cuts, decoder.reached)


def _in_photo(image: Image, detector: Detector, recognizer: Recognizer) -> list[Trace]:
    faces = (face for face in detector.detect(image) if face.box.w >= SMALLEST)
    portraits = ((face.box, recognizer.portrait(image, face)) for face in faces)
    return [
        Trace(0, 0, np.array([(0, *box)], np.float32), [to_jpeg(face.crop)], face.embedding, face.quality)
        for box, face in portraits
        if recognizer.usable(face)
    ]


class VideoScanner:
    """Turns pictures into traces. The tracker says who is who, and the thumbnails say when."""

    def __init__(self, detector: Detector, bodies: BodyEngine, recognizer: Recognizer) -> None:
        self._detector, self._bodies, self._recognizer = detector, bodies, recognizer
        self._tracker = Tracker()
        self._history = ThumbnailHistory()
        self._sweep: ChangeTileScheduler | None = None
        self._tracklets: dict[int, Tracklet] = {}
        self.traces: list[Trace] = []
        self.cuts: list[float] = []

    def see(self, decoded: DecodedFrame) -> None:
        cut = self._history.add(decoded)
        if cut and self._sweep:
            self._end_shot(decoded.since)
            self.cuts.append(decoded.since)
        if cut or decoded.due:
            self._look(decoded, cut)

    def finish(self, time: float, following: DecodedFrame | None) -> None:
        """Encoders put keyframes at cuts, so a piece often ends at one."""
        self._end_shot(time)
        if following and self._sweep and self._history.add(following):
            self.cuts.append(time)

    def _end_shot(self, time: float) -> None:
        for number in list(self._tracklets):
            self._close(number, time)
        self._tracker = Tracker()

    def _look(self, decoded: DecodedFrame, cut: bool) -> None:
        history, now = self._history, self._history.now
        width, height = decoded.upright.size_of(decoded.picture)
        if not self._sweep or self._sweep.size != (width, height):
            self._sweep, history.scale = ChangeTileScheduler(width, height), SIDE / max(width, height)
        shown = {number: tracklet for number, tracklet in self._tracklets.items() if not tracklet.lost}
        unchanged = {
            n
            for n, tracklet in shown.items()
            if not (history.differ(tracklet.box, tracklet.looked, now) or tracklet.overdue(now.time))
        }
        search = self._sweep.looks(history, (tracklet.box for tracklet in shown.values()), cut)
        for number in unchanged:
            shown[number].place(now.time, shown[number].box)
        if not search and len(unchanged) == len(self._tracklets):
            return
        image = decoded.upright(decoded.picture)
        tracks = self._review(image, search, self._sweep.for_bodies(search), unchanged)
        for number in sorted(self._tracklets.keys() - {track.number for track in tracks}):
            self._close(number, now.time)
        self._begin([track for track in tracks if track.number not in self._tracklets], image)
        for track in tracks:
            tracklet = self._tracklets[track.number]
            if not (track.missed or track.number in unchanged):
                self._attend(track, image)
            elif track.missed and not tracklet.lost:
                tracklet.end = history.sharpest(tracklet.box, tracklet.seen_at, now.time)[1]

    def _review(self, image: Image, faces: list[Roi], bodies: list[Roi], unchanged: set[int]) -> list[Track]:
        """Every track gets a look, unless it is `unchanged`. Those just lost are listed too."""
        time, view, tracker = self._history.now.time, View.fixed(image), self._tracker
        tracker.tracks = [it for it in tracker.tracks if not it.missed or time - it.found_at < LOST_FOR]
        tracker.predict(time, view)
        for track in tracker.tracks:
            if track.number in unchanged:
                track.update(time, track.detection, view)
        sought = [track for track in tracker.tracks if track.number not in unchanged]
        plan = Plan(sought, bodies, faces, least_hint=FAINT_HINT, outline_every=OUTLINE_EVERY)
        detections = PersonFinder(self._detector, self._bodies, image, time).find(plan, tracker.tracks)
        tracker.update(detections, time, view, sought)
        return tracker.tracks

    def _begin(self, tracks: list[Track], image: Image) -> None:
        """The search comes round only now and then, so each new face is followed back to where it came in."""
        history, later = self._history, self._history.now
        pending = {track.number: (track.box, glimpse(image, track.box), later) for track in tracks}
        for track in tracks:
            self._tracklets[track.number] = Tracklet(history.moments[0].since, later, track.box)
        for moment in list(history.moments)[-2::-1] if pending else ():
            if not moment.source:
                continue
            moved = [
                number for number, (box, _, seen) in pending.items() if history.differ(box, moment, seen)
            ]
            earlier = moment.source.upright(moment.source.picture) if moved else image
            for number in moved:
                box, look, _ = pending.pop(number)
                faces = self._detector.look(earlier, around(box, *CLOSE), WEAK_FACE)
                face = max(faces, key=lambda face: face.box.iou(box), default=None)
                if face and (before := glimpse(earlier, face.box)) @ look > LIKE_THE_NEXT:
                    pending[number] = face.box, before, moment
                else:
                    self._tracklets[number].start = history.sharpest(box, moment.time, later.time)[1]
            later = moment

    def _attend(self, track: Track, image: Image) -> None:
        """Embed the face if it is new, doubtful or due, and begin another take if it is someone else's."""
        tracklet, now, box = self._tracklets[track.number], self._history.now, track.box
        levels, when = self._history.sharpest(
            box, tracklet.end if tracklet.lost else tracklet.seen_at, now.time
        )
        sudden = tracklet.jolted(levels) or tracklet.lost
        tracklet.in_doubt |= sudden
        look = glimpse(image, box)
        if not track.face:
            if track.margin < SWAPPED:
                self._close(track.number, when)
                tracklet = self._tracklets[track.number] = Tracklet(when, now, box)
        elif box.w >= SMALLEST and (sudden or tracklet.due(now.time, look)):
            portrait = self._recognizer.portrait(image, face_at(self._detector, image, box) or track.face)
            if tracklet.is_another(portrait, self._recognizer) or (
                levels > CUT and sudden and not tracklet.has_face
            ):
                self._close(track.number, when)
                tracklet = self._tracklets[track.number] = Tracklet(when, now, box)
            tracklet.learn(now.time, look, portrait, self._recognizer)
        tracklet.looked = now
        tracklet.place(now.time, box)

    def _close(self, number: int, time: float) -> None:
        if (tracklet := self._tracklets.pop(number)).has_face:
            self.traces.append(tracklet.trace(time))
