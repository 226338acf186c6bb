"""Who plays in the studio, and whom the host is told about."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from camop.faces.detector import Detector
from camop.faces.photos import Photos
from camop.paths import PORTRAITS
from camop.people.enrolment import Enrolment
from camop.people.material import files_of
from camop.people.roster import Roster
from camop.sim.figures import Figure

PRESENTER = PORTRAITS / "eileen-collins.jpg"
GUESTS = (PORTRAITS / "grace-hopper.jpg", PORTRAITS / "cameraman.jpg")


@dataclass(frozen=True)
class Cast:
    """The roster lives in memory: a simulation never touches the user's gallery."""

    presenter: Figure
    guests: list[Figure]
    roster: Roster
    detector: Detector

    @classmethod
    def load(
        cls,
        presenter: Path | None = None,
        enrol: Path | None = None,
        guests: Sequence[Path] = (),
        threads: int = 1,
        note: Callable[[str], object] = lambda _: None,
    ) -> "Cast":
        if not presenter or not guests:
            note("Public-domain portraits fill the unnamed parts. They are few, so this proves little.")
        if not enrol:
            note("The presenter is enrolled from the very pictures that are shown, which is easy.")
        photos = Photos(threads)
        enrolment = Enrolment(photos, note)
        for file in files_of(enrol or presenter or PRESENTER):
            enrolment.read(file)
        name = "presenter" if presenter or enrol else "Eileen Collins"
        roster = Roster(
            photos.recognizer, {name: [chosen.portrait.embedding for chosen in enrolment.choose()]}
        )
        figures = [
            Figure.load(path, photos.detector) for path in (presenter or PRESENTER, *(guests or GUESTS))
        ]
        return cls(figures[0], figures[1:], roster, photos.detector)
