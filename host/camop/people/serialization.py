"""Between faces in memory and the gallery's bytes."""

import cv2
import numpy as np

from camop.core.geometry import Image
from camop.people.gallery import PLAIN_SIDE, DamagedError, Gallery, StoredFace
from camop.vision.align import SIDE
from camop.vision.recognizer import AlignedFace, Recognizer

EMBEDDING_BYTES = 512 * 4
DAMAGED = "A face in the gallery is damaged. Restore the file, or move it aside and enrol again."


def to_stored(
    portrait: AlignedFace, source: str, recognizer: Recognizer, plain: Image | None = None
) -> StoredFace:
    source = source.encode(errors="replace").decode()  # a file's name need not be text
    given = None if plain is None else _png(plain)
    return StoredFace(source, recognizer.hash, _packed(portrait), _png(portrait.crop), given)


def from_png(png: bytes, side: int = SIDE) -> Image:
    crop = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR_RGB) if png else None
    if crop is None or crop.shape != (side, side, 3):
        raise DamagedError(DAMAGED)
    return np.asarray(crop)


def check(face: StoredFace) -> None:
    """One unsound embedding would spoil every match against the gallery."""
    if len(face.embedding) != EMBEDDING_BYTES or not (abs(np.frombuffer(face.embedding, "<f4")) <= 1).all():
        raise DamagedError(DAMAGED)
    from_png(face.crop)
    if face.plain is not None:
        from_png(face.plain, PLAIN_SIDE)


def bring_up_to_date(gallery: Gallery, recognizer: Recognizer) -> None:
    """Faces that another model embedded are embedded afresh."""
    for batch in gallery.crops_not_from(recognizer.hash):
        fresh = {face: _packed(recognizer.embed(from_png(png))) for face, png in batch}
        gallery.replace_embeddings(recognizer.hash, fresh)


def _png(image: Image) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()


def _packed(portrait: AlignedFace) -> bytes:
    return portrait.embedding.astype("<f4").tobytes()
