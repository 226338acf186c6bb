"""Inputs far larger than the usual, made from the data."""

from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
from PIL import Image as Pillow

from camop.core.geometry import Array
from camop.media.stills import read_image
from camop.people.gallery import Gallery
from camop.people.serialization import to_stored
from camop.vision.engine import FaceEngine
from tools.bench.archive_formats import ffmpeg
from tools.bench.casts import celebrities
from tools.dataset import dataset


def crowd(people: int, each: int) -> Array:
    """Enrol made-up people, who share a hundred real crops. Returns their embeddings."""
    chance, photos = np.random.default_rng(0), FaceEngine()
    files = (file for theirs in celebrities() for file in theirs[:2])
    faces = cycle([to_stored(photos.subject(str(file)), "", photos.recognizer) for file in files])
    embeddings = chance.standard_normal((people, each, 512), np.float32) / np.float32(512**0.5)
    for person, theirs in enumerate(embeddings):
        stored = [
            next(faces)._replace(source=f"{person}-{i}.jpg", embedding=e.tobytes())
            for i, e in enumerate(theirs)
        ]
        Gallery().add(f"Person {person}", stored)
    return embeddings.reshape(-1, 512)


def enlarged(photo: Path, path: Path) -> Path:
    """To 48 megapixels, with the grain of a real sensor."""
    image = cv2.resize(read_image(photo)[31:219], (8000, 6000))
    grain = np.random.default_rng(0).integers(0, 6, image.shape, np.uint8)
    Pillow.fromarray(cv2.add(image, grain)).save(path, quality=92)
    return path


def group_photo(path: Path) -> Path:
    """200 people, in ten rows."""
    heads = [read_image(file)[50:200, 50:200] for file in sorted(dataset("lfw").glob("*/*_0001.jpg"))[:200]]
    Pillow.fromarray(np.vstack([np.hstack(heads[i : i + 20]) for i in range(0, 200, 20)])).save(
        path, quality=92
    )
    return path


def album(folder: Path, count: int) -> list[Path]:
    """LFW's photos, again and again, each with an ending of its own so that no two files are the same."""
    folder.mkdir()
    for number, file in enumerate(islice(cycle(sorted(dataset("lfw").glob("*/*.jpg"))), count)):
        (folder / f"{number}.jpg").write_bytes(file.read_bytes() + b"%d" % number)
    return sorted(folder.iterdir())


def talk(path: Path, height: int, seconds: int) -> Path:
    """A GRID sentence with its sound, as H.264, repeated."""
    once = path.with_stem("once")
    picture = f"scale=-2:{height},pad={height * 16 // 9}:{height}"
    ffmpeg(
        "-i",
        sorted(dataset("grid/s26").glob("*.mpg"))[0],
        "-vf",
        picture,
        "-preset",
        "veryfast",
        "-crf",
        18,
        once,
    )
    ffmpeg("-stream_loop", -1, "-i", once, "-t", seconds, "-c", "copy", path)
    once.unlink()
    return path
