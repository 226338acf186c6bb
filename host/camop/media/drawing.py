"""Boxes and labels drawn onto pictures."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from camop.core.geometry import Box, Image, Point

Colour = tuple[int, int, int]
GREEN, GREY, AMBER, BLUE, DARK = (
    (70, 220, 120),
    (215, 215, 215),
    (255, 190, 60),
    (110, 190, 255),
    (24, 24, 28),
)


def draw_box(image: Image, box: Box, colour: Colour, label: str = "") -> None:
    corners = (round(box.x), round(box.y)), (round(box.x + box.w), round(box.y + box.h))
    cv2.rectangle(image, *corners, colour, max(1, image.shape[1] // 600))
    if label:
        draw_label(image, (box.x, box.y), label, colour)


def draw_label(image: Image, bottom_left: Point, text: str, colour: Colour) -> None:
    height, width = image.shape[:2]
    tag = _tag(text, colour, max(10, width // 64))[:height, :width]
    x = min(max(round(bottom_left[0]), 0), width - tag.shape[1])
    y = min(max(round(bottom_left[1]) - tag.shape[0], 0), height - tag.shape[0])
    image[y : y + tag.shape[0], x : x + tag.shape[1]] = tag


@lru_cache(256)
def _tag(text: str, colour: Colour, size: int) -> Image:
    font = _font(size)
    tag = Pillow.new("RGB", (round(font.getlength(text)) + size // 2, size * 4 // 3), colour)
    ImageDraw.Draw(tag).text((size // 4, size // 12), text, DARK, font)
    return np.asarray(tag)


@lru_cache(4)
def _font(size: int) -> ImageFont.FreeTypeFont:
    """matplotlib's DejaVu spells most names. It is found without the slow import."""
    package = find_spec("matplotlib")
    assert package and package.origin
    return ImageFont.truetype(Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)


def save_marked(image: Image, marks: Iterable[tuple[Box, str]], folder: Path, stem: str) -> None:
    """Save a copy with labelled boxes, under a name that overwrites nothing."""
    canvas = image.copy()
    for box, label in marks:
        draw_box(canvas, box, GREEN, label)
    folder.mkdir(parents=True, exist_ok=True)
    for attempt in count(1):
        with (
            suppress(FileExistsError),
            (folder / f"{stem}{f'-{attempt}' * (attempt > 1)}.jpg").open("xb") as file,
        ):
            Pillow.fromarray(canvas).save(file, "JPEG", quality=92)
            return
