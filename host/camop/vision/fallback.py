"""The network for as long as it works, and the cascade for as long as it does not."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from camop.core.geometry import Image
from camop.vision.detector import Detector, Roi
from camop.vision.face import Face
from camop.vision.litert import NetworkError
from camop.vision.neural_detector import NeuralDetector

RETRY = 100  # looks between tries of a network that has failed: about two seconds


class Fallback(Detector):
    def __init__(self, threads: int, folder: Path, note: Callable[[str], object]) -> None:
        """It does not fail for want of the network: `fault` says why that is not in use."""
        self.neural: NeuralDetector | None = None
        self.fault: str | None = None
        self._note, self._wait = note, 0
        try:
            self.neural = neural = NeuralDetector(threads, folder)
            self.name, self.min_score, self.overlap = neural.name, neural.min_score, neural.overlap
        except NetworkError as error:
            self._fail(error)

    @cached_property
    def cascade(self) -> Detector:
        """Slow to load, so whoever cannot wait asks for it early."""
        from camop.vision.cascade.detector import Cascade

        return Cascade()

    def look(self, image: Image, look: Roi, min_score: float) -> list[Face]:
        self.pixels_run += look.width * look.height
        return self._either(lambda detector: detector.look(image, look, min_score))

    def detect(self, image: Image, min_score: float | None = None) -> list[Face]:
        return self._either(lambda detector: detector.detect(image, min_score))

    def _either(self, ask: Callable[[Detector], list[Face]]) -> list[Face]:
        self._wait -= 1
        if self.neural and self._wait < 0:
            try:
                faces = ask(self.neural)
                if self.fault:
                    self.name, self.fault = self.neural.name, None
                    self._note("The detector's network works again.")
                return faces
            except NetworkError as error:
                self._fail(error)
        return ask(self.cascade)

    def _fail(self, error: NetworkError) -> None:
        told, self._wait = self.fault, RETRY
        self.name, self.fault = "cascade", f"{error} The Haar cascade stands in."
        if not told:
            self._note(self.fault)
