"""Find the one person that some photos or videos are of, and choose the faces worth keeping."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import compress, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from camop.core.geometry import Array, Box, Image
from camop.errors import CamopError
from camop.media.inputs import files_of, pictures_of
from camop.media.video import is_video
from camop.people.gallery import PLAIN_SIDE, Gallery, tidy_name
from camop.people.matcher import Matcher
from camop.people.serialization import to_stored
from camop.vision.close_looks import face_at
from camop.vision.engine import FaceEngine
from camop.vision.recognizer import AlignedFace

EVERY = 0.2  # seconds between the faces taken from a video
MOST_PICTURES = 3000  # ten minutes of video
FACES_A_PICTURE = 6  # only the largest can be who is meant
MOST_KEPT, MOST_CROPPED = 24, 100
ALIKE = 0.92  # a face this like one already kept adds nothing
DUPLICATE = 0.995  # the very same picture, enrolled again
# Beside the commonest person, one seen this often might as well be meant: if that is in nearly all; if not.
NEARLY_ALL, RIVAL = 0.8, 0.5
BYSTANDER_SIZE = 1 / 3


@dataclass(frozen=True, eq=False)
class Candidate:
    portrait: AlignedFace
    file: Path
    picture: int
    size: float  # beside the largest face of its picture
    whole: bool  # not cut off by the picture's edge
    plain: Image | None = None  # the picture itself, if it came cropped
    legibility: float = 1.0

    @property
    def sharpness(self) -> float:
        middle = cv2.cvtColor(self.portrait.crop[24:100, 24:88], cv2.COLOR_RGB2GRAY)
        return float(cv2.Laplacian(middle, cv2.CV_32F).std() / (middle.std() + 8))


Person = list[Candidate]
Note = Callable[[str], object]


class Outcome(NamedTuple):
    name: str
    added: int
    faces: int  # that the person now has; 0 if nothing could be read
    failed: bool = False  # some path was of no use


def enrol(gallery: Gallery, name: str, paths: Iterable[Path], photos: FaceEngine, note: Note) -> Outcome:
    """Add the person in one transaction. A file of no use is noted, and the rest still count."""
    tidy_name(name)
    enrolment = Enrolment(photos, note)
    enrolment.read_all(paths)
    return enrolment.store(gallery, name)


class Enrolment:
    """`read` each file or `take_at` each face, then `choose` or `store`."""

    def __init__(self, photos: FaceEngine, note: Note) -> None:
        self._photos, self._recognizer, self._note = photos, photos.recognizer, note
        self.candidates: list[Candidate] = []
        self._pictures, self._failed = 0, False
        if not self._recognizer.stored:
            raise CamopError("Nobody can be enrolled while the recognizer is down. Run `camop doctor`.")

    def read_all(self, paths: Iterable[Path]) -> None:
        waiting = list(paths)[::-1]
        while waiting:
            try:
                if (path := waiting.pop()).is_dir():
                    waiting += files_of(path)[::-1]
                else:
                    self.read(path)
            except CamopError as error:
                self._note(str(error))
                self._failed = True

    def read(self, file: Path) -> None:
        if self._pictures == MOST_PICTURES:
            return
        found: list[Candidate] = []
        for frame in islice(pictures_of(file, EVERY), MOST_PICTURES - self._pictures):
            found += self._faces_in(frame.image, file)
            self._pictures += 1
        if self._pictures == MOST_PICTURES:
            self._note(f"{file}: stopped here, since {MOST_PICTURES} pictures are plenty.")
        if not found:
            raise CamopError(
                f"{file}: no clear face found. Use a sharp, well-lit picture of the face from the front."
            )
        self.candidates += found

    def take_at(self, image: Image, box: Box, source: Path) -> None:
        """The face in that place, if it is good enough to know again."""
        face = face_at(self._photos.detector, image, box)
        if (
            face
            and face.legibility
            and self._recognizer.usable(portrait := self._recognizer.portrait(image, face))
        ):
            self.candidates.append(
                Candidate(portrait, source, self._pictures, 1.0, True, None, face.legibility)
            )
            self._pictures += 1

    def store(self, gallery: Gallery, name: str, person: Person | None = None) -> Outcome:
        """`person` is what `person_called` gave, if that has been asked already."""
        enrolled, matcher = gallery.spelling(name), Matcher.load(gallery, self._recognizer)
        name = enrolled or tidy_name(name)
        if not (chosen := varied(person or self.person_called(name, matcher))):
            return Outcome(name, 0, 0, self._failed)
        embeddings = np.array([c.portrait.embedding for c in chosen])
        for other, score in zip(matcher.names, np.median(matcher.scores_of(embeddings), axis=0), strict=True):
            if other != name and score >= matcher.known:
                self._note(
                    f"This looks like {other}, who is enrolled already. If so, forget one of the names."
                )
        if enrolled:
            chosen = list(compress(chosen, (embeddings @ matcher.faces_of(name).T).max(1) < DUPLICATE))
        added = gallery.add(
            name, [to_stored(c.portrait, str(c.file), self._recognizer, c.plain) for c in chosen]
        )
        return Outcome(name, added, gallery.people()[name], self._failed)

    def choose(self) -> list[Candidate]:
        return varied(self._person(None))

    def person_called(self, name: str, matcher: Matcher) -> Person:
        """Every face of the main person, in order. What is enrolled already can settle who that is."""
        person = self._person(partial(matcher.score, name=name) if name in matcher.names else None)
        return sorted(person, key=lambda face: face.picture)

    def _person(self, similarity_to_enrolled: Callable[[AlignedFace], float] | None) -> Person:
        if not self.candidates:
            return []
        people = sorted(self._people(), key=len, reverse=True)
        common = len(people[0]) >= NEARLY_ALL * len({c.picture for c in self.candidates})
        contenders = [p for p in people if len(p) > (NEARLY_ALL if common else RIVAL) * len(people[0])]
        if similarity_to_enrolled:
            known = self._recognizer.known
            familiar = [p for p in people if median(similarity_to_enrolled(c.portrait) for c in p) >= known]
            contenders = familiar[:1] or contenders
        person = self._the_one(contenders)
        for file in dict.fromkeys(c.file for p in people if p is not person for c in p):
            self._note(f"{file}: skipped the faces of others.")
        return person

    def _faces_in(self, image: Image, file: Path) -> list[Candidate]:
        faces = sorted(self._photos.faces_in(image), key=lambda face: -face.box.size)[:FACES_A_PICTURE]
        inside = Box(1, 1, image.shape[1] - 2, image.shape[0] - 2)
        plain = (
            cv2.resize(image, (PLAIN_SIDE, PLAIN_SIDE), interpolation=cv2.INTER_AREA)
            if self._photos.cropped
            else None
        )
        return [
            Candidate(
                portrait,
                file,
                self._pictures,
                face.box.size / faces[0].box.size,
                face.box.share_inside(inside) > 0.97,
                plain,
                face.legibility,
            )
            for face in faces
            if self._recognizer.usable(portrait := self._recognizer.portrait(image, face))
        ]

    def _people(self) -> Iterable[Person]:
        """Group the faces: start from the one most like the others, gather its like, and repeat."""
        embeddings = np.array([c.portrait.embedding for c in self.candidates])
        pictures = np.array([c.picture for c in self.candidates])
        same, left = self._recognizer.same, np.ones(len(embeddings), bool)
        company = np.array([np.count_nonzero(embeddings @ embedding >= same) for embedding in embeddings])
        for seed in np.argsort(-company, kind="stable"):
            if left[seed]:
                members = _best_of_each(embeddings @ embeddings[seed], pictures, left, same)
                centre = embeddings[members].sum(axis=0)
                similarity = embeddings @ centre / np.linalg.norm(centre)
                members = _best_of_each(
                    similarity, pictures, left, self._recognizer.known if len(members) > 1 else same
                )
                left[members] = left[seed] = False
                yield [self.candidates[i] for i in members]

    def _the_one(self, contenders: list[Person]) -> Person:
        def size(person: Person) -> float:
            return median(c.size for c in person)

        main = max(contenders, key=size)
        for rival in contenders:
            cut_off = not any(c.whole for c in rival) and all(c.whole for c in main)
            if rival is not main and size(rival) > BYSTANDER_SIZE * size(main) and not cut_off:
                files = ", ".join(dict.fromkeys([str(main[0].file), str(rival[0].file)]))
                raise CamopError(
                    f"{files}: more than one person, and no telling who is meant. Add a photo of them alone."
                )
        return main


def _best_of_each(similarity: Array, pictures: Array, left: Array, least: float) -> Array:
    """Indices of the likest face in each picture: nobody is in one twice."""
    alike = np.flatnonzero(left & (similarity >= least))
    alike = alike[np.argsort(-similarity[alike])]
    return alike[np.unique(pictures[alike], return_index=True)[1]]


def varied(person: Person) -> list[Candidate]:
    """The best face, then again and again the one least like those chosen.

    Of a video, frames that are blurred or far less legible than the best are left out: they match strangers.
    """
    if not person:
        return []
    # Cropped photos were chosen by hand, and eigenfaces need every light that they show.
    by_hand = all(c.plain is not None and not is_video(c.file) for c in person)
    most, alike = (MOST_CROPPED, DUPLICATE) if by_hand else (MOST_KEPT, ALIKE)
    sharpness = {c: c.sharpness for c in person}
    blurred, illegible = 0.6 * median(sharpness.values()), 0.6 * max(c.legibility for c in person)
    sharp = [
        c for c in person if not is_video(c.file) or (sharpness[c] >= blurred and c.legibility >= illegible)
    ]
    sharp = sharp or [max(person, key=lambda c: c.legibility)]
    embeddings = np.array([c.portrait.embedding for c in sharp])
    quality = np.array([c.portrait.quality for c in sharp])
    chosen = [int(quality.argmax())]
    nearest = embeddings @ embeddings[chosen[0]]
    while len(chosen) < most and nearest.min() < alike:
        chosen.append(int(np.where(nearest < alike, nearest - 2 * quality, np.inf).argmin()))
        nearest = np.maximum(nearest, embeddings @ embeddings[chosen[-1]])
    return [sharp[i] for i in chosen]
