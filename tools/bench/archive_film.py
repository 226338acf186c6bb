"""A film assembled from clips and photos, in which it is known who is on screen when."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import av
import cv2
import platformdirs

from camop.core.geometry import Box, Image
from camop.core.storage import replacing
from camop.media.scaling import enlarged
from camop.media.stills import read_image
from camop.media.video import is_video, read_video
from tools.bench.casts import celebrities
from tools.dataset import dataset

WIDTH, HEIGHT, RATE = 1280, 720, 30
CACHE = platformdirs.user_cache_path("camop-bench")  # encoding it takes minutes
ENROLLED_PHOTOS = 3
LENGTHS = (1, 1, 1.5, 2, 3, 4, 5, 7)  # seconds
LAYOUTS: tuple[list[Box], ...] = (
    [Box(160, 0, 960, 720)],
    [Box(160, 0, 960, 720)],
    [Box(320, 120, 640, 480)],
    [Box(0, 120, 640, 480), Box(640, 120, 640, 480)],
    [Box(20, 210, 400, 300), Box(440, 210, 400, 300), Box(860, 210, 400, 300)],
    [Box(x, y, 480, 360) for x in (160, 640) for y in (0, 360)],
    [Box(0, 0, 960, 720), Box(960, 440, 320, 240)],
    [],
)


class Person(NamedTuple):
    name: str
    enrolled: list[Path]  # never shown. A stranger has none
    shown: list[Path]


class Showing(NamedTuple):
    name: str
    source: Path
    place: Box
    first: int
    after: int  # frames

    @property
    def seconds(self) -> tuple[float, float]:
        return self.first / RATE, self.after / RATE


class Film(NamedTuple):
    path: Path
    people: list[Person]
    showings: list[Showing]
    cuts: list[float]


def film(number: int = 2, minutes: int = 6, preset: str = "veryfast") -> Film:
    """Film 1 served to choose constants, and none of its people is in another."""
    random, people = Random(number), _cast(number)
    scenery = sorted(dataset("backgrounds/scenes").iterdir())
    showings, sets, first = list[Showing](), dict[int, Path](), 0
    while first < (total := minutes * 60 * RATE):
        after = min(first + round(random.choice(LENGTHS) * RATE) + random.randrange(8), total)
        after = total if total - after < RATE else after
        sets[first] = random.choice(scenery)
        showings += _shot(random, people, first, after)
        first = after
    path = CACHE / f"film{number}-{minutes}min-{preset}.mp4"
    if not path.exists():
        _encode(path, _pictures(showings, sets, total), preset)
    return Film(path, people, showings, [first / RATE for first in sets if first])


def _cast(number: int) -> list[Person]:
    tuning = number == 1
    clips = {who: sorted(dataset("video/signers").glob(f"{who}_*")) for who in ("a" if tuning else "bcd")}
    speaker = "s1" if tuning else "s26"
    clips[speaker] = sorted(dataset("grid").glob(f"{speaker}/*.mpg"))
    famous = celebrities()[1::2] if tuning else celebrities()[::2][8 * (number - 2) :]
    others = [folder for folder in sorted(dataset("lfw").iterdir()) if len(list(folder.glob("*"))) in (2, 3)]
    return [
        *(Person(f"person {who}", files[:1], files[1:]) for who, files in clips.items()),
        *(Person(it[0].parent.name, it[:ENROLLED_PHOTOS], it[ENROLLED_PHOTOS:]) for it in famous[:8]),
        *(Person(it.name, [], sorted(it.iterdir())) for it in others[tuning::2][:60]),
    ]


def _shot(random: Random, people: list[Person], first: int, after: int) -> Iterator[Showing]:
    """In some long shots, one place changes hands or empties, with no cut."""
    filmed = [person for person in people if is_video(person.shown[0])]
    weights = [1 / len(filmed) if p in filmed else 1 / 12 if p.enrolled else 1 / 90 for p in people]
    for place in random.choice(LAYOUTS):
        changes = after - first > 3 * RATE and random.random() < 0.4
        middle = random.randrange(first + RATE, after - RATE) if changes else after
        for begin, end in {(first, middle): 0, (middle, after): 0}:
            if begin < end and not (changes and random.random() < 0.25):
                (chosen,) = random.choices(range(len(people)), weights)
                weights[chosen] = 0
                yield Showing(people[chosen].name, random.choice(people[chosen].shown), place, begin, end)


@lru_cache(8)
def _material(source: Path) -> list[Image]:
    images = [frame.image for frame in read_video(source)] if is_video(source) else [read_image(source)]
    return images + images[::-1]


def _pictures(showings: list[Showing], sets: dict[int, Path], total: int) -> Iterator[Image]:
    """Clips run to and fro. Photos drift and grow, so that nothing is ever still."""
    for number in range(total):
        if number in sets:
            backdrop = cv2.resize(read_image(sets[number]), (WIDTH, HEIGHT))
        canvas = backdrop.copy()
        for _, source, (x, y, w, h), first, _ in (it for it in showings if it.first <= number < it.after):
            images, age = _material(source), number - first
            image, (x, y, w, h) = images[age % len(images)], map(int, (x, y, w, h))
            if is_video(source):
                canvas[y : y + h, x : x + w] = cv2.resize(image, (w, h))
            else:
                side = 240 - 0.15 * age
                left = x + (w - h) // 2
                canvas[y : y + h, left : left + h] = enlarged(
                    image, Box(0.1 * age, 0.1 * age, side, side), h, h
                )
        yield canvas


def _encode(path: Path, pictures: Iterator[Image], preset: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft, av.open(str(draft), "w", "mp4") as container:
        stream = container.add_stream(
            "libx264", RATE, {"preset": preset, "crf": "23"}, width=WIDTH, height=HEIGHT
        )
        stream.codec_context.thread_type = "FRAME"  # or else each picture is cut into slices
        for picture in pictures:
            planes: Image = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)
            container.mux(stream.encode(av.VideoFrame.from_numpy_buffer(planes, "yuv420p")))
        container.mux(stream.encode(None))
