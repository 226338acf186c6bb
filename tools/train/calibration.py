"""Pictures that set the quantisation ranges. None comes from a set that its model is scored on."""

import random

import cv2
import numpy as np

from camop.core.geometry import Box, Image
from camop.media.scaling import cut
from camop.media.stills import read_image
from camop.vision import appearance
from camop.vision.align import align
from camop.vision.detector import Detector
from camop.vision.person_detector import PersonDetector
from tools.dataset import dataset


def sample(folder: str, count: int, rng: random.Random) -> list[Image]:
    return [read_image(path) for path in rng.sample(sorted(dataset(folder).rglob("*.jpg")), count)]


def relit(picture: Image, rng: random.Random) -> Image:
    """One picture in four is darkened, as rooms often are."""
    return (picture * rng.choice([1, 1, 1, rng.uniform(0.25, 0.7)])).astype(np.uint8)


def scenes(count: int = 120) -> list[Image]:
    """640x480 scenes strewn with portraits of every size that the detector answers for."""
    rng = random.Random(0)
    portraits = sample("genki/images", 600, rng)
    made = []
    for backdrop in sample("backgrounds/scenes", count, rng):
        scene = cv2.resize(backdrop, (640, 480))
        for side in sorted((round(20 * 20 ** rng.random()) for _ in range(8)), reverse=True):
            x, y = rng.randrange(640 - side), rng.randrange(480 - side)
            portrait = cv2.resize(rng.choice(portraits), (side, side), interpolation=cv2.INTER_AREA)
            scene[y : y + side, x : x + side] = portrait
        made.append(relit(scene, rng))
    return made


def aligned_faces(detector: Detector, count: int = 200) -> list[Image]:
    rng = random.Random(0)
    photos = sample("genki/images", count // 2, rng) + sample("utkface", count // 2, rng)
    return [relit(align(photo, detector.detect_cropped(photo).landmarks), rng) for photo in photos]


def gatherings(count: int = 160) -> list[Image]:
    """320x192 parts of photos of events, in which people are of every size."""
    rng = random.Random(0)
    made = []
    for photo in sample("wider/images", count, rng):
        picture = Box.of(photo)
        width = min(picture.w, picture.h * 320 / 192) * rng.uniform(0.5, 1)
        height = width * 192 / 320
        part = Box(rng.uniform(0, picture.w - width), rng.uniform(0, picture.h - height), width, height)
        made.append(relit(cut(photo, part, 320, 192), rng))
    return made


def bodies(detector: PersonDetector, count: int = 200) -> list[Image]:
    rng = random.Random(0)
    crops = [
        cut(photo, body.box, appearance.WIDTH, appearance.HEIGHT)
        for photo in sample("wider/images", count, rng)
        for body in detector.detect(photo)[:3]
    ]
    return [relit(crop, rng) for crop in rng.sample(crops, count)]
