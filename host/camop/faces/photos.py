"""Faces from photo files."""

from functools import cached_property

from camop.errors import CamopError
from camop.faces.detector import Detector
from camop.faces.face import Face, main_face
from camop.faces.recognizer import Portrait, Recognizer
from camop.geometry import Box, Image
from camop.media.stills import read_image
from camop.paths import in_use


class Photos:
    def __init__(self, threads: int = 1, cropped: bool = False, min_score: float | None = None) -> None:
        self._threads, self._cropped, self._min_score = threads, cropped, min_score
        self.models = in_use("models")  # found once, so that a deploy cannot come between the two
        self.detector = Detector(threads, self.models)

    @cached_property
    def recognizer(self) -> Recognizer:
        return Recognizer(self._threads, self.models)

    def faces(self, file: str) -> tuple[Image, list[Face]]:
        image = read_image(file)
        return image, self.faces_in(image)

    def faces_in(self, image: Image) -> list[Face]:
        return (
            [self.detector.detect_cropped(image)]
            if self._cropped
            else self.detector.detect(image, self._min_score)
        )

    def subject(self, file: str) -> Portrait:
        """The face that the photo is of."""
        image, faces = self.faces(file)
        if face := main_face(faces, Box.of(image)):
            return self.recognizer.portrait(image, face)
        raise CamopError(f"{file}: no face found. Use a sharp, well-lit picture of the face from the front.")
