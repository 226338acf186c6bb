"""The pictures in what the user names: photos, videos and folders of either."""

from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

from camop.core.geometry import Image
from camop.errors import CamopError
from camop.media.inputs import pictures_of

EVERY = 0.25  # seconds between the frames that are taken from a video


def pictures(files: list[Path], title: str) -> Iterator[tuple[Path, Image]]:
    """A bad file is named and passed over, since a large set nearly always holds one."""
    for file in tqdm(files, f"Reading {title}", unit="file", mininterval=1):
        try:
            yield from ((file, frame.image) for frame in pictures_of(file, EVERY))
        except CamopError as error:
            tqdm.write(f"Left out {error}")
