"""The pictures behind a path: a photo, a folder or a video."""

from collections.abc import Iterator
from pathlib import Path

from camop.errors import CamopError
from camop.media.frame import Frame
from camop.media.stills import files_in, is_still, read_image
from camop.media.video import is_video, read_video


def files_of(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if files := [file for file in files_in(path) if is_still(file) or is_video(file)]:
        return files
    raise CamopError(f"{path}: holds no photos or videos. Give a folder that does.")


def pictures_of(file: Path, every: float) -> Iterator[Frame]:
    """A photo, or a video's frames so many seconds apart."""
    return read_video(file, every) if is_video(file) else iter([Frame(read_image(file), 0.0)])
