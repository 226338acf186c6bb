"""Aligned faces, and whose they are, kept ready in a folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from camop.core.geometry import Array, Box
from camop.core.storage import replacing
from camop.errors import CamopError
from camop.media.inputs import files_of
from camop.vision.align import SIDE, align
from camop.vision.detector import Detector
from camop.vision.face import main_face
from tools.train.neural.sources import pictures


@dataclass(frozen=True)
class Portraits:
    """As samples, each is a face, its person's number, and some other face."""

    file: Path
    people: Array  # a number for each face, from 0 up

    @cached_property
    def crops(self) -> Array:
        return np.memmap(self.file, np.uint8, "r", shape=(len(self.people), SIDE, SIDE, 3))

    @property
    def headcount(self) -> int:
        return int(self.people.max()) + 1

    def __getitem__(self, number: int) -> tuple[Array, Array, Array]:
        own, other = np.random.default_rng(number).integers(len(self.people), size=2)
        return np.array(self.crops[own]), self.people[own], np.array(self.crops[other])

    def __reduce__(self) -> tuple[type, tuple[Path, Array]]:
        return Portraits, (self.file, self.people)  # a worker maps the crops anew, and is not sent them


def owners(folders: Sequence[Path]) -> dict[Path, str]:
    """Each file's person: the subfolder that it is in. A loose file is a person of its own."""
    return {
        file: file.relative_to(folder).parts[0] if folder in file.parent.parents else str(file.resolve())
        for folder in folders
        for file in files_of(folder)
    }


def aligned(owner_of: dict[Path, str], detector: Detector, folder: Path) -> Portraits:
    """The main face of each picture. They are read only if the folder does not hold them yet."""
    index, crops = folder / "people.npy", folder / "crops.rgb"
    if not index.exists():
        folder.mkdir(exist_ok=True)
        names = []
        with crops.open("wb") as file:
            for source, image in pictures(list(owner_of), folder.name):
                if face := main_face(detector.detect(image), Box.of(image)):
                    file.write(align(image, face.landmarks).tobytes())
                    names.append(owner_of[source])
        if not names:
            raise CamopError(f"No face was found among the {folder.name}. Give photos of faces.")
        with replacing(index) as draft, draft.open("wb") as file:
            np.save(file, np.unique(names, return_inverse=True)[1])
    return Portraits(crops, np.load(index))
