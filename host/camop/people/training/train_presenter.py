"""`camop train-presenter`: from a short video to an enrolled presenter, with a head if that helps."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from camop.core.geometry import Array
from camop.errors import CamopError
from camop.people.enrolment import Enrolment, Note, Outcome, varied
from camop.people.gallery import Gallery, StoredHead, tidy_name
from camop.people.matcher import Matcher
from camop.people.serialization import from_png
from camop.people.training import presenter
from camop.people.training.presenter import Errors
from camop.vision.engine import FaceEngine
from camop.vision.recognizer import AlignedFace

FEWEST = 5  # faces
HELD_OUT = 4  # one in so many: the last of the presenter's faces, and of the guests
MOST_GUESTS = 200  # faces of the user's own guests


class Coached(NamedTuple):
    enrolment: Outcome
    network: bytes
    gallery: Errors
    head: Errors

    @property
    def adopted(self) -> bool:
        return self.head.beats(self.gallery)


def coach(
    gallery: Gallery,
    name: str,
    paths: Sequence[Path],
    guest_paths: Sequence[Path],
    photos: FaceEngine,
    note: Note,
) -> Coached:
    recognizer, name = photos.recognizer, gallery.spelling(name) or tidy_name(name)
    bank, matcher = presenter.guest_bank(recognizer), Matcher.load(gallery, recognizer)
    enrolment, company = Enrolment(photos, note), Enrolment(photos, note)
    enrolment.read_all(paths)
    company.read_all(guest_paths)
    person = enrolment.person_called(name, matcher)
    if len(person) < FEWEST:
        raise CamopError(f"Too few clear faces ({len(person)}). Give {FEWEST} photos, or 20 s of video.")

    cut = len(person) - max(len(person) // HELD_OUT, 1)
    taught, held_out = [c.portrait for c in person[:cut]], [c.portrait for c in person[cut:]]
    sources = {
        str(c.file) for c in person
    }  # enrolled before from these files, they would give the trial away
    earlier = [recognizer.embed(from_png(f.crop)) for f in gallery.faces_of(name) if f.source not in sources]
    theirs = Matcher(recognizer, {name: [face.embedding for face in taught]})
    guests = [c.portrait for c in company.candidates if theirs.score(c.portrait, name) < theirs.known + 0.1]
    guests += presenter.views(guests, min(4 * len(guests), MOST_GUESTS), recognizer)

    unseen = len(bank) // HELD_OUT
    network = presenter.train_head(
        *presenter.with_made_up(
            _stacked(taught + earlier + presenter.views(taught + earlier, presenter.VIEWS, recognizer)),
            np.vstack([*bank[unseen:], *(face.embedding for face in guests)]),
        )
    )
    enrolled = [face.embedding for face in earlier] + [c.portrait.embedding for c in varied(person[:cut])]
    trying = _stacked(held_out + presenter.views(held_out, presenter.RUNNER_VIEWS, recognizer, seed=1))
    errors = presenter.runner(recognizer, enrolled, network, trying, np.concatenate(bank[:unseen]))
    coached = Coached(enrolment.store(gallery, name, person), network, *errors)
    if coached.adopted:
        gallery.set_head(StoredHead(name, recognizer.hash, network))
    else:
        gallery.drop_head(name)
    return coached


def _stacked(faces: Sequence[AlignedFace]) -> Array:
    return np.array([face.embedding for face in faces])
