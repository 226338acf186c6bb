"""The presenter's head against unseen guests, beside the published system on ResNet50."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image as Pillow

from camop.core.geometry import Array, Box, Image
from camop.errors import CamopError
from camop.media.inputs import pictures_of
from camop.media.scaling import cut
from camop.people.enrolment import Enrolment, varied
from camop.people.matcher import Matcher
from camop.people.training import presenter
from camop.vision.classifier import Classifier
from camop.vision.engine import FaceEngine
from camop.vision.face import Face, main_face
from camop.vision.recognizer import AlignedFace
from tools.bench.casts import celebrities
from tools.bench.shell import camop, heading, peer
from tools.dataset import dataset

HALF, SIDE = 1000, 200  # samples of presenters, and as many of guests; each is a picture of this size
BASELINE_GUESTS, TURNED = 1400, 0.9  # the quantile above which a head counts as turned


class Sample(NamedTuple):
    presenter: str  # whose head is asked
    genuine: bool
    picture: Image
    turn: float


def _material() -> dict[str, tuple[list[Path], list[Path]]]:
    """For each presenter, files to train on and other files to test on. None served for tuning."""
    people = {p[0].parent.name: (p[: len(p) // 2], p[len(p) // 2 :]) for p in celebrities()[:25]}
    for name, pattern in (*((it, f"video/signers/{it}_*") for it in "bcd"), ("s26", "grid/s26/*.mpg")):
        clips = sorted(dataset("").glob(pattern))
        people[name] = clips[:1], clips[1:]
    return people


def _heads_in(files: Iterable[Path], photos: FaceEngine, every: float = 0) -> Iterable[tuple[Image, float]]:
    for frame in (frame for file in files for frame in pictures_of(file, every)):
        if face := main_face(photos.faces_in(frame.image), Box.of(frame.image)):
            region = Box(*map(round, Box.around(face.box.centre, *[2 * face.box.size] * 2)))
            yield cut(frame.image, region, SIDE, SIDE).copy(), _turn(face)


def _turn(face: Face) -> float:
    """How far the nose is from between the eyes, along their line."""
    left, right, nose = (complex(*point) for point in face.landmarks[:3])
    return abs(((nose - left) / (right - left)).real - 0.5)


def _samples(photos: FaceEngine) -> list[Sample]:
    """For a presenter on video, every other guest is on video too: for the signers, in the same room."""
    material = _material()
    found = (
        Sample(name, True, *head)
        for name, (_, files) in material.items()
        for head in _heads_in(files, photos)
    )
    genuine = list(islice(found, HALF))
    famous = {p[0].parent for p in celebrities()}
    unknown = iter(
        _heads_in((f for f in sorted(dataset("lfw").glob("*/*_0001.jpg")) if f.parent not in famous), photos)
    )
    filmed = [sample for sample in genuine if len(sample.presenter) <= 3]
    others = cycle(filmed[i] for i in np.random.default_rng(0).permutation(len(filmed)))
    guests = []
    for number, sample in enumerate(genuine):
        in_company = number % 2 and len(sample.presenter) <= 3
        head = (
            next(it for it in others if it.presenter != sample.presenter)[2:] if in_company else next(unknown)
        )
        guests.append(Sample(sample.presenter, False, *head))
    return genuine + guests


def _occluded(picture: Image, chance: np.random.Generator) -> Image:
    """A hand-sized patch, somewhere on the face."""
    x, y = chance.integers(75, 125, 2).tolist()
    colour = chance.uniform(0.2, 1) * np.array((225, 175, 150))
    return cv2.ellipse(
        picture.copy(), (x, y + 10), (20, 30), chance.uniform(0, 180), 0, 360, colour.tolist(), -1
    )


def _saved(images: Iterable[Image], folder: Path) -> list[Path]:
    folder.mkdir()
    paths = []
    for number, image in enumerate(images):
        paths.append(folder / f"{number}.bmp")
        Pillow.fromarray(image).save(paths[-1])
    return paths


def _subjects(files: Sequence[Path], photos: FaceEngine) -> dict[int, AlignedFace]:
    found = {}
    for number, file in enumerate(files):
        with suppress(CamopError):
            found[number] = photos.subject(str(file))
    return found


def presenters(scratch: Path) -> None:
    """29 presenters, each against guests that their head never saw."""
    photos, chance = FaceEngine(), np.random.default_rng(0)
    recognizer, samples = photos.recognizer, _samples(photos)
    pictures = [sample.picture for sample in samples]
    files = _saved(pictures + [_occluded(picture, chance) for picture in pictures], scratch / "samples")
    portraits, (seen_by_hog, _) = _subjects(files, photos), peer("hog", files, scratch)

    rosters, taught = {}, {}
    for name, (paths, _) in _material().items():
        (enrolment := Enrolment(photos, lambda _: None)).read_all(paths)
        person = enrolment.person_called(name, Matcher(recognizer, {}))
        faces = [face.portrait for face in person]
        taught[name] = faces + presenter.views(faces, presenter.VIEWS, recognizer)
        rosters[name] = [face.portrait.embedding for face in varied(person)]
    guests = list(_subjects(sorted(dataset("genki/images").iterdir())[:BASELINE_GUESTS], photos).values())
    guests += presenter.views(guests, len(guests), recognizer)
    everyone = [*portraits.values(), *guests, *(face for faces in taught.values() for face in faces)]
    resnet = dict(
        zip(
            everyone,
            peer("resnet", _saved((f.crop for f in everyone), scratch / "crops"), scratch)[0],
            strict=True,
        )
    )

    said: dict[str, Array] = {}
    bank = np.concatenate(presenter.guest_bank(recognizer))
    for name, faces in taught.items():
        ours = presenter.with_made_up(np.array([face.embedding for face in faces]), bank)
        theirs = [np.array([resnet[face] for face in group]) for group in (faces, guests)]
        head, plain_head, published, plain_published = (
            Classifier(presenter.train_head(inputs[0], inputs[1], pull))
            for inputs in (ours, theirs)
            for pull in (presenter.CENTRE_PULL, 0)
        )
        gallery, both = (
            Matcher(recognizer, {name: rosters[name]}, heads=heads) for heads in ({}, {name: head})
        )
        for number, face in portraits.items():
            if samples[number % len(samples)].presenter == name:
                for system, answer in {
                    "the plain gallery": gallery.identify(face).name,
                    "the gallery and our head": both.identify(face).name,
                    "our head alone": head(face.embedding).argmax(),
                    "our head, no center loss": plain_head(face.embedding).argmax(),
                    "ResNet50": published(resnet[face]).argmax(),
                    "ResNet50, no center loss": plain_published(resnet[face]).argmax(),
                }.items():
                    said.setdefault(system, np.zeros(len(files), bool))[number] = bool(answer)
    for system in ("the gallery and our head", "ResNet50"):
        said[f"{system}, behind HOG"] = said[system] & seen_by_hog
    _tabulate(said, samples)
    done = camop("train-presenter", "s26", *sorted(dataset("grid/s26").glob("*.mpg")))
    print(f"`train-presenter` on 30 s of video: {done.wall:.1f} s, {done.cpu:.1f} of CPU; {done.lines[0]}")


def _tabulate(said: dict[str, Array], samples: Sequence[Sample]) -> None:
    genuine, turn = np.array([(sample.genuine, sample.turn) for sample in samples]).T
    genuine, rows = np.tile(genuine > 0, 2), np.arange(len(samples))
    filmed = np.array([len(sample.presenter) <= 3 for sample in samples])
    turned = rows[turn > np.quantile(turn, TURNED)]
    conditions = {"All": rows, "On video": rows[filmed], "Occluded": rows + len(rows), "Turned": turned}
    heading(
        "Missed, let in",
        *(f"{name}: {genuine[some].sum()}, {(~genuine[some]).sum()}" for name, some in conditions.items()),
    )
    for system, named in said.items():
        cells = (
            f"{(genuine & ~named)[some].sum()}, {(named & ~genuine)[some].sum()}"
            f" ({(named == genuine)[some].mean():.2%})"
            for some in conditions.values()
        )
        print(f"| {system} |", " | ".join(cells), "|")
