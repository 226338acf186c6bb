"""Photos, read upright whatever their format."""

import os
import re
import warnings
from functools import cache
from pathlib import Path

import numpy as np

from camop.core.geometry import Image
from camop.errors import CamopError

MAX_MEGAPIXELS = 250
SUFFIXES = {".avif", ".bmp", ".heic", ".heif", ".jfif", ".jpeg", ".jpg", ".mpo", ".pgm", ".png", ".ppm"}
SUFFIXES |= {".tif", ".tiff", ".webp"}


@cache
def _prepare_pillow() -> None:
    """Not on import: commands on videos come through here too, and it would slow their start."""
    import pillow_heif
    from PIL import Image as Pillow

    pillow_heif.register_heif_opener()
    Pillow.MAX_IMAGE_PIXELS = MAX_MEGAPIXELS * 1_000_000 // 2  # Pillow warns at this, and refuses at twice it
    warnings.simplefilter("ignore", Pillow.DecompressionBombWarning)


def read_image(path: str | Path) -> Image:
    from PIL import Image as Pillow
    from PIL import ImageOps, UnidentifiedImageError

    _prepare_pillow()
    try:
        with Pillow.open(path) as picture:
            ImageOps.exif_transpose(picture, in_place=True)
            if picture.mode.startswith("I"):  # 16-bit grey, which convert() would clip to white
                return np.dstack([(np.asarray(picture) >> 8).astype(np.uint8)] * 3)
            return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))
    except Pillow.DecompressionBombError as error:
        raise CamopError(f"{path}: over {MAX_MEGAPIXELS} megapixels. Scale it down first.") from error
    except UnidentifiedImageError as error:
        raise CamopError(f"{path}: not a picture. Give a photo such as a JPEG, PNG or HEIC.") from error
    except (OSError, ValueError, EOFError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or str(error).strip()
        raise CamopError(
            f"{path}: cannot be read ({cause}). Check the path, or copy the file again."
        ) from error


def is_still(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def files_in(folder: Path) -> list[Path]:
    """The files under a folder, but for hidden ones, with 2.jpg before 10.jpg."""

    def natural(path: Path) -> list[str | int]:
        return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", os.fspath(path)))]

    shown = (
        path for path in folder.rglob("*") if not any(p[0] == "." for p in path.relative_to(folder).parts)
    )
    return sorted(filter(Path.is_file, shown), key=natural)
