"""The people of the scored runs. None of the presenters, and none of the seeds, served for tuning."""

import tempfile
from functools import cache
from pathlib import Path

from camop.sim.actors import Actors
from tools.dataset import dataset

SIGNERS = {"b": ("bird", "please"), "c": ("book", "school"), "d": ("eat", "night"), "a": ("help", "no")}
ENROLLED = 5  # photos


def signer(person: str) -> tuple[Path, Path]:
    """A clip to enrol from, and another to show."""
    enrolled, shown = (dataset(f"video/signers/{person}_{word}.mkv") for word in SIGNERS[person])
    return enrolled, shown


@cache
def celebrities() -> list[list[Path]]:
    """The photos of each LFW person who has at least ten."""
    people = (sorted(folder.iterdir()) for folder in sorted(dataset("lfw").iterdir()) if folder.is_dir())
    return [photos for photos in people if len(photos) >= 2 * ENROLLED]


@cache
def signers_cast(seed: int) -> Actors:
    presenter = "bcd"[seed % 3]
    enrolled, shown = signer(presenter)
    return Actors.load(shown, enrolled, [signer(person)[1] for person in SIGNERS if person != presenter])


def mixed_cast(seed: int) -> Actors:
    """In turn a signer, a GRID speaker and an LFW person, among LFW guests and a signer."""
    people = celebrities()
    guests = [people[(seed + 7 * i) % len(people)][0] for i in range(1, 6)]
    guests.insert(seed % 2, signer("a")[1])
    if seed % 3 == 0:
        enrolled, shown = signer("bcd"[seed // 3 % 3])
    elif seed % 3 == 1:
        clips = sorted(dataset("grid/s26").glob("*.mpg"))
        enrolled, shown = clips[0], clips[1 + seed // 3 % 9]
    else:
        photos = people[seed % len(people)]
        with tempfile.TemporaryDirectory() as folder:
            for photo in photos[:ENROLLED]:
                Path(folder, photo.name).symlink_to(photo.absolute())
            return Actors.load(photos[ENROLLED], Path(folder), guests)
    return Actors.load(shown, enrolled, guests)
