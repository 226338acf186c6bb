"""Render what a camera would see of the studio.

The room and the people are put together on a canvas whose axes are pan and tilt, and the lens
then maps that to the picture.
"""

from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from math import floor, pi, radians, sin

import cv2
import numpy as np

from camop.core.geometry import Array, Box, Image
from camop.core.optics import Angles, Lens, View
from camop.media.scaling import cut, resized
from camop.sim import room, sprites
from camop.sim.ground_truth import face_angles, face_width
from camop.sim.scenarios import Light, Likeness, Script
from camop.sim.sprites import Sprite
from camop.sim.walking import STRIDE, Place, Walker

SHUTTER = 0.01
NOISE = 3.0  # grey levels
FEED_DELAY, FEED_SHARE = 0.5, 0.45  # the screen shows this much of the picture, this late
GRID, TILT_STEP = 32, 0.25
FLOOR_METRES = 1.5


class Canvas:
    """A piece of the panorama, with people to be laid over it."""

    def __init__(self, image: Image, corner: tuple[int, int], scale: float) -> None:
        self.image, self._corner, self.scale = image, corner, scale

    def point(self, angles: Angles) -> tuple[float, float]:
        return (room.PAN + angles.pan) * self.scale - self._corner[0], (
            room.TILT - angles.tilt
        ) * self.scale - self._corner[1]

    def lay(self, picture: Image, opacity: Array | None, box: Box, smear: float) -> None:
        """Put `picture` at `box`, to a fraction of a pixel, blurred sideways by `smear` pixels."""
        x0, y0 = max(floor(box.x), 0), max(floor(box.y), 0)
        area = self.image[y0 : max(floor(box.y + box.h), 0), x0 : max(floor(box.x + box.w), 0)]
        if not area.size:
            return
        layer = cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA)
        if opacity is not None:
            layer[..., 3] = opacity
        while layer.shape[1] > 1.7 * box.w:
            layer = resized(layer, layer.shape[1] // 2, layer.shape[0] // 2)
        sx, sy = box.w / layer.shape[1], box.h / layer.shape[0]
        matrix = np.array([[sx, 0, box.x - x0 + (sx - 1) / 2], [0, sy, box.y - y0 + (sy - 1) / 2]])
        layer = _smeared(
            cv2.warpAffine(layer, matrix, area.shape[1::-1], borderMode=cv2.BORDER_REPLICATE), smear, 0
        )
        cover = cv2.cvtColor(cv2.extractChannel(layer, 3), cv2.COLOR_GRAY2RGB)
        shown = cv2.multiply(cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB), cover, scale=1 / 255)
        cv2.add(cv2.multiply(area, cv2.bitwise_not(cover), scale=1 / 255), shown, area)


class Renderer:
    def __init__(
        self, script: Script, lens: Lens, presenter: Sprite, guests: Sequence[Sprite], seed: int
    ) -> None:
        self._script, self._lens, self._presenter = script, lens, presenter
        self._scale = radians(lens.focal)
        self._walls = room.panorama(seed, self._scale)
        if script.similar_clothes:
            guests = [guest.dressed_like(presenter) for guest in guests]
        self._cast = [(walker, guests[i % len(guests)]) for i, walker in enumerate(script.guests)]
        self._cast += [(script.presenter, presenter)] if script.presenter else []
        self._random = np.random.default_rng(seed)
        grain = self._random.standard_normal((lens.height + 64, lens.width + 64, 3), np.float32) * NOISE
        self._grain = [
            np.rint(part.clip(0)).astype(np.uint8) for part in (grain, -grain)
        ]  # to add, to take off
        self._maps = np.empty((2, lens.height, lens.width), np.float32)
        self._feed: deque[tuple[float, Image]] = deque()
        self._projection = lru_cache(8)(self._project)

    def render(self, time: float, pose: Angles, turning: Angles) -> Image:
        """The picture from `pose`, while the head turns by `turning` degrees a second."""
        rough_tilt = round(pose.tilt / TILT_STEP) * TILT_STEP
        across, down, extent = self._projection(rough_tilt)
        x = (room.PAN + pose.pan) * self._scale + extent.x
        y = (room.TILT - pose.tilt + rough_tilt) * self._scale + extent.y
        walls = cut(self._walls, Box(floor(x), floor(y), extent.w, extent.h), int(extent.w), int(extent.h))
        canvas, light = Canvas(walls, (floor(x), floor(y)), self._scale), self._script.light(time)
        if self._script.likeness:
            self._hang(canvas, self._script.likeness, time)
        blur = SHUTTER * self._scale
        canvas.image = _lit(_smeared(canvas.image, turning.pan * blur, turning.tilt * blur), light.room)
        for walker, figure in sorted(self._cast, key=lambda member: -member[0].at(time).distance):
            self._stand(canvas, walker, figure, time, light, turning.pan)
        np.add(across, x % 1, out=self._maps[0])
        np.add(down, y % 1, out=self._maps[1])
        image = cv2.remap(canvas.image, self._maps[0], self._maps[1], cv2.INTER_LINEAR)
        return self._sensed(image, time, light)

    def _project(self, tilt: float) -> tuple[Array, Array, Box]:
        """Each pixel's place on the canvas at pan 0, and the canvas's own place in the panorama."""
        view, width, height = View(self._lens, Angles(0, tilt)), self._lens.width, self._lens.height
        xs, ys = (range(-GRID // 2, side + 2 * GRID, GRID) for side in (width, height))
        grid = np.array([[view.to_room((x, y)) for x in xs] for y in ys], np.float32) * (
            self._scale,
            -self._scale,
        )
        fine = [cv2.resize(grid[..., i].astype(np.float32), None, fx=GRID, fy=GRID) for i in (0, 1)]
        across, down = (axis[GRID : GRID + height, GRID : GRID + width] for axis in fine)
        left, top = float(across.min()) - 1, float(down.min()) - 1
        extent = Box(left, top, int(across.max() - left) + 3, int(down.max() - top) + 3)
        return across - np.float32(left + 0.5), down - np.float32(top + 0.5), extent

    def _stand(
        self, canvas: Canvas, walker: Walker, figure: Sprite, time: float, light: Light, panning: float
    ) -> None:
        place = walker.at(time)
        box = _figure_box(canvas, place)
        if not box.common_area(Box.of(canvas.image)):
            return
        speed = (place.bearing - walker.at(time - SHUTTER).bearing) / SHUTTER
        smear = min(abs(speed - panning), 200) * SHUTTER * self._scale
        feet = canvas.point(face_angles(place._replace(height=-FLOOR_METRES)))[1]
        hips = box.y + sprites.HIPS * box.h
        stride = min(radians(abs(speed)) * place.distance, 1) * sin(
            radians(place.bearing) * place.distance * pi / STRIDE
        )
        legs, opacity = sprites.legs(figure.trousers, round(4 * stride))
        canvas.lay(_lit(legs, light.people), opacity, Box(box.x, hips, box.w, max(feet - hips, 1)), smear)
        picture = figure.at(time, place.turned)
        if light.projector:
            picture = cv2.multiply(picture, _slide(picture.shape, place.bearing, light), dtype=cv2.CV_8U)
        else:
            picture = _lit(picture, light.people)
        canvas.lay(picture, sprites.silhouette(), box, smear)

    def _hang(self, canvas: Canvas, likeness: Likeness, time: float) -> None:
        if likeness.kind == "poster":
            box = _figure_box(canvas, likeness.place, likeness.enlarged)
            picture = self._presenter.pictures[0]
            canvas.lay(picture[: len(picture) * 3 // 5], None, box._replace(h=box.h * 3 / 5), 0)
            return
        while len(self._feed) > 1 and self._feed[1][0] <= time - FEED_DELAY:
            self._feed.popleft()
        if self._feed:
            picture = self._feed[0][1]
            x, y = canvas.point(face_angles(likeness.place))
            size = (likeness.enlarged * side for side in picture.shape[1::-1])
            canvas.lay(picture, None, Box.around((x, y), *size), 0)

    def _sensed(self, image: Image, time: float, light: Light) -> Image:
        if light.glare:
            image = cv2.convertScaleAbs(image, beta=light.glare)
        y, x = self._random.integers(64, size=2)
        up, down = (part[y : y + image.shape[0], x : x + image.shape[1]] for part in self._grain)
        cv2.subtract(cv2.add(image, up, image), down, image)
        if self._script.likeness and self._script.likeness.kind == "screen":
            width, height = self._lens.width, self._lens.height
            shown = Box.around(
                (width / 2, 0.42 * height), FEED_SHARE * width * 0.6, FEED_SHARE * height * 0.7
            )
            self._feed.append((time, cut(image, shown, round(shown.w), round(shown.h))))
        return image


def _figure_box(canvas: Canvas, place: Place, enlarged: float = 1.0) -> Box:
    (x, y), unit = canvas.point(face_angles(place)), face_width(place) * canvas.scale * enlarged
    return Box(x + sprites.LEFT * unit, y + sprites.TOP * unit, sprites.WIDTH * unit, sprites.HEIGHT * unit)


def _smeared(image: Image, across: float, down: float) -> Image:
    size = [1 + 2 * round(abs(length) / 2 - 0.25) for length in (across, down)]  # odd, so that nothing shifts
    return cv2.blur(image, size) if max(size) > 1 else image


def _lit(image: Image, gain: float) -> Image:
    return image if gain == 1 else cv2.convertScaleAbs(image, alpha=gain)


def _slide(shape: tuple[int, ...], bearing: float, light: Light) -> Array:
    """Gains from a blue slide with lines of text, which slips over a person as they walk."""
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    text = (rows % 44 < 12) & ((columns + round(bearing * 25)) % 70 < 48)
    return (
        light.people + light.projector * np.where(text[..., None], (0.8, 0.8, 0.8), (0.3, 0.45, 0.8))
    ).astype(np.float32)
