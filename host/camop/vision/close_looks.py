"""Close looks: small crops in which a network sees one person at the size that suits it."""

from camop.core.geometry import Box, Image
from camop.vision.detector import Detector, Roi
from camop.vision.face import Face

WEAK_FACE = 0.35  # enough to carry a track on
CLOSE, WIDE, SHARP = (2.3, 64), (4.4, 96), (2.0, 96)  # at a face: faces across, and network pixels
# At a body: the share of the look that it fills, and the look's width and height.
GLANCE, CAREFUL, BROAD, AFAR = (0.75, 64, 96), (0.8, 96, 128), (0.65, 128, 160), (0.5, 64, 96)
LARGEST_HEAD = 20  # network pixels; with a larger head, a close-up comes apart


def around(box: Box, faces_across: float, side: int) -> Roi:
    """A square look, `side` network pixels wide, at where a face is expected."""
    across = max(round(box.size * faces_across), 8)
    x, y = box.centre
    return Roi(Box(round(x - across / 2), round(y - across / 2), across, across), side, side)


def around_body(body: Box, head: Box, fill: float, width: int, height: int) -> Roi:
    step = max(body.w / width / fill, body.h / height / fill, head.h / LARGEST_HEAD, 0.25)
    return Roi(Box(*map(round, Box.around(body.centre, width * step, height * step))), width, height)


def face_at(detector: Detector, image: Image, box: Box) -> Face | None:
    """The face in that place, seen large enough for landmarks to recognise it by."""
    closer = detector.look(image, around(box, *SHARP), WEAK_FACE)
    return next((face for face in closer if face.box.iou(box) > 0.6), None)
