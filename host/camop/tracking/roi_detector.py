"""Find a frame's faces for little work: close looks where they are expected, and a share of the search."""

from collections.abc import Iterable, Sequence

from camop.core.geometry import Box, Image
from camop.tracking.tile_scheduler import TileScheduler, around
from camop.vision.detector import Detector, Roi
from camop.vision.face import Face, distinct, same_face

KEEP_SCORE = 0.35  # enough to carry a track on; starting one takes the detector's own threshold
CLOSE, WIDE, SHARP = (2.3, 64), (4.4, 96), (2.0, 96)  # looks: faces across, and network pixels
MOST_NEWCOMERS = 8  # in one frame, after the first


class RoiDetector:
    def __init__(self, detector: Detector) -> None:
        self.detector = detector
        self._searches: dict[tuple[int, ...], TileScheduler] = {}

    def find(
        self,
        image: Image,
        expected: Sequence[tuple[Box, bool]],
        known: Sequence[Box],
        effort: float,
        urgent: bool,
    ) -> list[Face]:
        """`expected` boxes come with whether a miss is worth a wider look. `known` faces are left alone."""
        if first := image.shape not in self._searches:
            self._searches = {image.shape: TileScheduler(image.shape[1], image.shape[0])}
        search = self._searches[image.shape].looks(effort, urgent)
        return self.find_by(search, image, expected, known, None if first else MOST_NEWCOMERS)

    def find_by(
        self,
        search: Iterable[Roi],
        image: Image,
        expected: Sequence[tuple[Box, bool]],
        known: Sequence[Box],
        most_newcomers: int | None = None,
        least_hint: float = KEEP_SCORE,
    ) -> list[Face]:
        faces: list[Face] = []
        hints: list[Face] = []  # seen too small or cut off: each needs a close look of its own

        def look_at(look: Roi) -> None:
            for face in self.detector.look(image, look, KEEP_SCORE):
                (faces if face.box.share_inside(look.region) > 0.9 else hints).append(face)

        for box, widen in expected:
            look_at(around(box, *CLOSE))
            if widen and not any(same_face(box, face.box, 0.15) for face in faces):
                look_at(around(box, *WIDE))
        for look in search:
            hints += self.detector.look(image, look, least_hint)
        taken = [*known, *(face.box for face in faces)]
        news = [hint for hint in hints if not any(same_face(hint.box, box, 0.2) for box in taken)]
        for hint in distinct(news, self.detector.overlap)[:most_newcomers]:
            look_at(around(hint.box, *CLOSE))
        return distinct(faces, self.detector.overlap)

    def face_at(self, image: Image, box: Box) -> Face | None:
        """The face in that place, seen large enough for landmarks to recognise it by."""
        closer = self.detector.look(image, around(box, *SHARP), KEEP_SCORE)
        return next((face for face in closer if face.box.iou(box) > 0.6), None)
