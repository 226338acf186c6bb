"""Whether the models in use work on this computer, tried on the demo's portraits."""

import cv2

from camop.core.geometry import Box, Image
from camop.core.paths import PORTRAITS
from camop.errors import CamopError
from camop.media.stills import read_image
from camop.vision.cascade.detector import Cascade
from camop.vision.eigenfaces import Eigenfaces
from camop.vision.engine import FaceEngine
from camop.vision.face import main_face
from camop.vision.neural_detector import NeuralDetector
from camop.vision.recognizer import AlignedFace


def self_test() -> str:
    photos = FaceEngine(detector=NeuralDetector())
    recognizer, cure = photos.recognizer, f"Restore the models in {photos.models}."

    def portrait(image: Image) -> AlignedFace:
        if face := main_face(photos.faces_in(image), Box.of(image)):
            return recognizer.portrait(image, face)
        raise CamopError(f"The detector misses a plain face. {cure}")

    her, other = (read_image(PORTRAITS / name) for name in ("eileen-collins.jpg", "grace-hopper.jpg"))
    first, again, stranger = map(portrait, (her, cv2.resize(her[:, ::-1], None, fx=0.7, fy=0.7), other))
    if not recognizer.usable(first) or first.similarity(again) < recognizer.known:
        raise CamopError(f"The recognizer does not know a face again. {cure}")
    if first.similarity(stranger) >= min(recognizer.same, recognizer.known):
        raise CamopError(f"The recognizer takes two people for one. {cure}")
    if not photos.bodies.detect(her):
        raise CamopError(photos.bodies.fault or f"The person detector misses a plain body. {cure}")
    stand_in = Cascade().detect(her)
    if not (stand_in and Eigenfaces().portrait(her, stand_in[0]).quality):
        raise CamopError(f"The cascade misses a plain face. {cure}")
    return "They find faces, and tell them apart."
