"""Aligned faces or crops of bodies, and whose they are, kept ready in a folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from camop.core.geometry import Array, Box, Image
from camop.core.storage import replacing
from camop.errors import CamopError
from camop.media.inputs import files_of
from camop.vision.align import SIDE, align
from camop.vision.detector import Detector
from camop.vision.face import main_face
from tools.train.neural.sources import pictures


@dataclass(frozen=True)
class Portraits:
    """As samples, each is a crop, its person's number, and some other crop."""

    file: Path
    people: Array  # a number for each crop, from 0 up
    shape: tuple[int, int]  # height and width

    @cached_property
    def crops(self) -> Array:
        return np.memmap(self.file, np.uint8, "r", shape=(len(self.people), *self.shape, 3))

    @property
    def headcount(self) -> int:
        return int(self.people.max()) + 1

    @property
    def comparable(self) -> bool:
        """Whether there are several people, and several crops of one."""
        return 1 < self.headcount < len(self.people)

    def __getitem__(self, number: int) -> tuple[Array, Array, Array]:
        own, other = np.random.default_rng(number).integers(len(self.people), size=2)
        return np.array(self.crops[own]), self.people[own], np.array(self.crops[other])

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # A worker maps the crops anew, and is not sent them.
        return Portraits, (self.file, self.people, self.shape)


def owners(folders: Sequence[Path]) -> dict[Path, str]:
    """Each file's person: the subfolder that it is in. A loose file is a person of its own."""
    return {
        file: file.relative_to(folder).parts[0] if folder in file.parent.parents else str(file.resolve())
        for folder in folders
        for file in files_of(folder)
    }


def aligned(owner_of: dict[Path, str], detector: Detector, folder: Path) -> Portraits:
    """The main face of each picture."""

    def crop_of(image: Image) -> Image | None:
        face = main_face(detector.detect(image), Box.of(image))
        return align(image, face.landmarks) if face else None

    return kept(owner_of, crop_of, (SIDE, SIDE), "face", folder)


def kept(
    owner_of: dict[Path, str],
    crop_of: Callable[[Image], Image | None],
    shape: tuple[int, int],
    subject: str,
    folder: Path,
) -> Portraits:
    """The pictures are read only if the folder does not hold their crops yet."""
    index, crops = folder / "people.npy", folder / "crops.rgb"
    if not index.exists():
        folder.mkdir(exist_ok=True)
        names = []
        with crops.open("wb") as file:
            for source, image in pictures(list(owner_of), folder.name):
                if (crop := crop_of(image)) is not None:
                    file.write(crop.tobytes())
                    names.append(owner_of[source])
        if not names:
            raise CamopError(f"No {subject} was found among the {folder.name}. Give photos that show one.")
        with replacing(index) as draft, draft.open("wb") as file:
            np.save(file, np.unique(names, return_inverse=True)[1])
    return Portraits(crops, np.load(index), shape)
