"""The two networks for bodies, for as long as they work. While they do not, only faces are found."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from camop.core.geometry import Array, Image
from camop.vision.appearance import AppearanceModel
from camop.vision.body import Body
from camop.vision.detector import Roi
from camop.vision.litert import NetworkError
from camop.vision.person_detector import PersonDetector

RETRY = 60  # calls between tries of a network that has failed: about two seconds
Result = TypeVar("Result")


class BodyEngine:
    def __init__(self, threads: int, folder: Path, note: Callable[[str], object]) -> None:
        """It does not fail for want of the networks: `fault` says why they are not in use."""
        self.networks: tuple[PersonDetector, AppearanceModel] | None = None
        self.fault: str | None = None
        self._note, self._wait = note, 0
        try:
            self.networks = PersonDetector(threads, folder), AppearanceModel(threads, folder)
        except NetworkError as error:
            self._fail(error)

    def look(self, image: Image, roi: Roi, min_score: float) -> list[Body]:
        return self._run(lambda detector, _: detector.look(image, roi, min_score)) or []

    def detect(self, image: Image, min_score: float | None = None) -> list[Body]:
        return self._run(lambda detector, _: detector.detect(image, min_score)) or []

    def embed(self, image: Image, body: Body) -> Array | None:
        return self._run(lambda _, appearance: appearance.describe(image, body))

    def _run(self, ask: Callable[[PersonDetector, AppearanceModel], Result]) -> Result | None:
        self._wait -= 1
        if not self.networks or self._wait >= 0:
            return None
        try:
            result = ask(*self.networks)
        except NetworkError as error:
            self._fail(error)
            return None
        if self.fault:
            self.fault = None
            self._note("The networks for bodies work again.")
        return result

    def _fail(self, error: NetworkError) -> None:
        told, self._wait = self.fault, RETRY
        self.fault = f"{error} Only faces are found, so whoever turns away is lost."
        if not told:
            self._note(self.fault)
