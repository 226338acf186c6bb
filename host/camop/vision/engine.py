"""Faces from photo files."""

from collections.abc import Callable
from functools import cached_property

from camop.core.geometry import Box, Image
from camop.core.paths import in_use
from camop.errors import CamopError
from camop.media.stills import read_image
from camop.vision.attributes import AttributeModel
from camop.vision.body_engine import BodyEngine
from camop.vision.detector import Detector
from camop.vision.eigenfaces import Eigenfaces
from camop.vision.face import Face, main_face
from camop.vision.fallback import Fallback
from camop.vision.features import OpenRecognizer
from camop.vision.litert import NetworkError
from camop.vision.recognizer import AlignedFace, NeuralRecognizer, Recognizer


class FaceEngine:
    def __init__(
        self,
        threads: int = 1,
        cropped: bool = False,
        min_score: float | None = None,
        note: Callable[[str], object] = lambda _: None,
        detector: Detector | None = None,
    ) -> None:
        """`note` is told whenever something stands in for a network."""
        self._threads, self.cropped, self._min_score, self.note = threads, cropped, min_score, note
        self.models = in_use("models")  # found once, so that a deploy cannot come between the two
        self.detector = detector or Fallback(threads, self.models, note)
        self._recognizer_fault: str | None = None

    @cached_property
    def recognizer(self) -> Recognizer:
        return NeuralRecognizer(self._threads, self.models)

    @cached_property
    def bodies(self) -> BodyEngine:
        return BodyEngine(self._threads, self.models, self.note)

    @cached_property
    def opened(self) -> OpenRecognizer:
        """It takes the recognizer's place, so that one run serves both embedding and description."""
        self.recognizer = opened = OpenRecognizer(self._threads, self.models)
        return opened

    @cached_property
    def describer(self) -> AttributeModel:
        return AttributeModel(self.opened, self.models)

    def accept_eigenfaces(self) -> "FaceEngine":
        """Let them stand in if the recognizer cannot run. That is for following alone."""
        try:
            self.recognizer  # noqa: B018
        except NetworkError as error:
            self.recognizer, self._recognizer_fault = Eigenfaces(), standing_in(error)
            self.note(self._recognizer_fault)
        return self

    @property
    def faults(self) -> list[str]:
        """Why any network is not in use."""
        detector = self.detector.fault if isinstance(self.detector, Fallback) else None
        return [fault for fault in (detector, self._recognizer_fault, self.bodies.fault) if fault]

    def faces(self, file: str) -> tuple[Image, list[Face]]:
        image = read_image(file)
        return image, self.faces_in(image)

    def faces_in(self, image: Image) -> list[Face]:
        return (
            [self.detector.detect_cropped(image)]
            if self.cropped
            else self.detector.detect(image, self._min_score)
        )

    def subject(self, file: str) -> AlignedFace:
        """The face that the photo is of."""
        return self.subject_of(read_image(file), file)

    def subject_of(self, image: Image, source: object) -> AlignedFace:
        if face := main_face(self.faces_in(image), Box.of(image)):
            return self.recognizer.portrait(image, face)
        raise CamopError(
            f"{source}: no face found. Use a sharp, well-lit picture of the face from the front."
        )


def standing_in(error: NetworkError) -> str:
    return f"{error} Eigenfaces stand in, and may not know the presenter."
