"""A worker's whole job: the faces in one photo, or in one piece of a video."""

from functools import cache

import numpy as np

from camop.archive.crops import to_jpeg
from camop.archive.reembed import recognizer_called
from camop.archive.shot_detection import CUT, SIDE, History
from camop.archive.tile_scheduler import Sweep
from camop.archive.tracklet import Take
from camop.archive.types import Findings, Piece, Trace
from camop.core.geometry import Image
from camop.errors import CamopError
from camop.media.sparse_decode import Skim, Skimmed
from camop.media.stills import read_image
from camop.people.matcher import Roster
from camop.tracking.change_gate import glimpse
from camop.tracking.roi_detector import Scout
from camop.tracking.track import Track
from camop.tracking.tracker import Tracker
from camop.vision.detector import Detector
from camop.vision.recognizer import Recognizer
from camop.vision.registry import detector_called

STEP = 0.25  # seconds between looks
SMALLEST = 12  # pixels across; the recognizer can make nothing of less
LIKE_THE_NEXT = 0.7  # the least correlation of a face's glimpses a step apart


@cache
def engine(detector: str, method: str) -> tuple[Detector, Recognizer]:
    return detector_called(detector), recognizer_called(method)


def scan(piece: Piece) -> Findings:
    detector, recognizer = engine(piece.recipe.detector, piece.recipe.method)
    if recognizer.hash != piece.recipe.model:
        raise CamopError(f"{piece.path}: its worker has other models. Install the same camop on all.")
    if piece.origin is None:
        return Findings(_in_photo(read_image(piece.path), detector, recognizer), [], 0.0)
    skim = Skim(piece.path, piece.origin, piece.start, piece.end, STEP, piece.threads)
    viewing = Viewing(detector, recognizer)
    for skimmed in skim:
        viewing.see(skimmed)
    viewing.finish(skim.reached, skim.following)
    return Findings(viewing.traces, viewing.cuts, skim.reached)


def _in_photo(image: Image, detector: Detector, recognizer: Recognizer) -> list[Trace]:
    faces = (face for face in detector.detect(image) if face.box.w >= SMALLEST)
    portraits = ((face.box, recognizer.portrait(image, face)) for face in faces)
    return [
        Trace(0, 0, np.array([(0, *box)], np.float32), [to_jpeg(face.crop)], face.embedding, face.quality)
        for box, face in portraits
        if recognizer.usable(face)
    ]


class Viewing:
    """Turns pictures into traces. The tracker says which face is which, and the thumbnails say when."""

    def __init__(self, detector: Detector, recognizer: Recognizer) -> None:
        self._scout, self._recognizer = Scout(detector), recognizer
        self._nobody = Roster(recognizer, {})
        self._tracker = Tracker(detector, self._nobody)
        self._history = History()
        self._sweep: Sweep | None = None
        self._takes: dict[int, Take] = {}
        self.traces: list[Trace] = []
        self.cuts: list[float] = []

    def see(self, skimmed: Skimmed) -> None:
        cut = self._history.add(skimmed)
        if cut and self._sweep:
            self._end_shot(skimmed.since)
            self.cuts.append(skimmed.since)
        if cut or skimmed.due:
            self._look(skimmed, cut)

    def finish(self, time: float, following: Skimmed | None) -> None:
        """Encoders put keyframes at cuts, so a piece often ends at one."""
        self._end_shot(time)
        if following and self._sweep and self._history.add(following):
            self.cuts.append(time)

    def _end_shot(self, time: float) -> None:
        for number in list(self._takes):
            self._close(number, time)
        self._tracker = Tracker(self._scout.detector, self._nobody)

    def _look(self, skimmed: Skimmed, cut: bool) -> None:
        history, now = self._history, self._history.now
        width, height = skimmed.upright.size_of(skimmed.picture)
        if not self._sweep or self._sweep.size != (width, height):
            self._sweep, history.scale = Sweep(width, height), SIDE / max(width, height)
        shown = {number: take for number, take in self._takes.items() if not take.lost}
        unchanged = {
            n
            for n, take in shown.items()
            if not (history.differ(take.box, take.looked, now) or take.overdue(now.time))
        }
        search = self._sweep.looks(history, (take.box for take in shown.values()), cut)
        for number in unchanged:
            shown[number].place(now.time, shown[number].box)
        if not search and len(unchanged) == len(self._takes):
            return
        image = skimmed.upright(skimmed.picture)
        tracks = self._tracker.review(image, now.time, search, unchanged)
        for number in sorted(self._takes.keys() - {track.number for track in tracks}):
            self._close(number, now.time)
        self._begin([track for track in tracks if track.number not in self._takes], image)
        for track in tracks:
            take = self._takes[track.number]
            if track.seen and track.number not in unchanged:
                self._attend(track, image)
            elif not track.seen and not take.lost:
                take.end = history.sharpest(take.box, take.seen_at, now.time)[1]

    def _begin(self, tracks: list[Track], image: Image) -> None:
        """The search comes round only now and then, so each new face is followed back to where it came in."""
        history, later = self._history, self._history.now
        pending = {track.number: (track.box, glimpse(image, track.box), later) for track in tracks}
        for track in tracks:
            self._takes[track.number] = Take(history.moments[0].since, later, track.box)
        for moment in list(history.moments)[-2::-1] if pending else ():
            if not moment.source:
                continue
            moved = [
                number for number, (box, _, seen) in pending.items() if history.differ(box, moment, seen)
            ]
            earlier = moment.source.upright(moment.source.picture) if moved else image
            for number in moved:
                box, look, _ = pending.pop(number)
                faces = self._scout.find_by((), earlier, [(box, False)], ())
                face = max(faces, key=lambda face: face.box.iou(box), default=None)
                if face and (before := glimpse(earlier, face.box)) @ look > LIKE_THE_NEXT:
                    pending[number] = face.box, before, moment
                else:
                    self._takes[number].start = history.sharpest(box, moment.time, later.time)[1]
            later = moment

    def _attend(self, track: Track, image: Image) -> None:
        """Embed the face if it is new, doubtful or due, and begin another take if it is someone else's."""
        take, now, box = self._takes[track.number], self._history.now, track.box
        levels, when = self._history.sharpest(box, take.end if take.lost else take.seen_at, now.time)
        sudden = take.jolted(levels) or take.lost
        take.in_doubt |= sudden
        look = glimpse(image, box)
        if box.w >= SMALLEST and (sudden or take.due(now.time, look)):
            portrait = self._recognizer.portrait(image, self._scout.face_at(image, box) or track.face)
            if take.is_another(portrait, self._recognizer) or (levels > CUT and sudden and not take.has_face):
                self._close(track.number, when)
                take = self._takes[track.number] = Take(when, now, box)
            take.learn(now.time, look, portrait, self._recognizer)
        take.looked = now
        take.place(now.time, box)

    def _close(self, number: int, time: float) -> None:
        if (take := self._takes.pop(number)).has_face:
            self.traces.append(take.trace(time))
