"""Who plays in the studio, and whom the host is told about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from camop.core.geometry import Box, Image
from camop.core.paths import PORTRAITS
from camop.media.inputs import files_of, pictures_of
from camop.people.enrolment import EVERY, MOST_KEPT, Enrolment
from camop.people.matcher import Matcher
from camop.sim.sprites import Sprite
from camop.vision.align import align
from camop.vision.body_engine import BodyEngine
from camop.vision.detector import Detector
from camop.vision.eigenfaces import Eigenfaces
from camop.vision.engine import FaceEngine, standing_in
from camop.vision.face import main_face
from camop.vision.litert import NetworkError
from camop.vision.recognizer import Recognizer

PRESENTER = PORTRAITS / "eileen-collins.jpg"
GUESTS = (PORTRAITS / "grace-hopper.jpg", PORTRAITS / "cameraman.jpg")


@dataclass(frozen=True)
class Actors:
    """The matcher lives in memory: a simulation never touches the user's gallery."""

    presenter: Sprite
    guests: list[Sprite]
    matcher: Matcher
    detector: Detector
    bodies: BodyEngine

    @classmethod
    def load(
        cls,
        presenter: Path | None = None,
        enrol: Path | None = None,
        guests: Sequence[Path] = (),
        threads: int = 1,
        note: Callable[[str], object] = lambda _: None,
        shown: bool = True,
    ) -> "Actors":
        """Unless they are `shown`, the sprites play no part."""
        if shown and not (presenter and guests):
            note("Public-domain portraits fill the unnamed parts. They are few, so this proves little.")
        if shown and not enrol:
            note("The presenter is enrolled from the very pictures that are shown, which is easy.")
        photos, name = FaceEngine(threads, note=note), "presenter" if presenter or enrol else "Eileen Collins"
        files = files_of(enrol or presenter or PRESENTER)
        try:
            matcher = _enrolled(name, _chosen_faces(files, photos), photos.recognizer)
        except NetworkError as error:
            note(standing_in(error))
            matcher = _enrolled(name, _main_faces(files, photos), Eigenfaces())
        if not guests and photos.detector.name != "neural":
            guests = GUESTS[:1]  # the other is in profile, which only the network finds
        figures = [
            Sprite.load(path, photos.detector) for path in (presenter or PRESENTER, *(guests or GUESTS))
        ]
        return cls(figures[0], figures[1:], matcher, photos.detector, photos.bodies)

    def seated(self, guests: int) -> list[Sprite]:
        """The presenter and so many guests, who come round again if there are too few."""
        return [self.presenter, *islice(cycle(self.guests), guests)]


def _enrolled(name: str, crops: list[Image], recognizer: Recognizer) -> Matcher:
    return Matcher.embedding(recognizer, lambda: ((name, crop) for crop in crops))


def _chosen_faces(files: list[Path], photos: FaceEngine) -> list[Image]:
    enrolment = Enrolment(photos, photos.note)
    for file in files:
        enrolment.read(file)
    return [chosen.portrait.crop for chosen in enrolment.choose()]


def _main_faces(files: list[Path], photos: FaceEngine) -> list[Image]:
    """Eigenfaces cannot tell who is common to several pictures. These stand for an earlier enrolment."""
    images = (frame.image for file in files for frame in pictures_of(file, EVERY))
    found = ((image, main_face(photos.faces_in(image), Box.of(image))) for image in islice(images, MOST_KEPT))
    return [align(image, face.landmarks) for image, face in found if face]
