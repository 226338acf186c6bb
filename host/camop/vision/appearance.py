"""What someone looks like from any side: their clothes and hair, as a vector that is compared by cosine."""

from pathlib import Path

import numpy as np

from camop.core.geometry import Array, Box, Image, clamp
from camop.media.scaling import cut
from camop.vision.body import Body
from camop.vision.litert import Network

WIDTH, HEIGHT = 64, 128
UPPER = (2.2, 4.0)  # head heights across, and down


class AppearanceModel:
    bodies_run = 0  # the measure of its work

    def __init__(self, threads: int = 1, folder: Path | None = None) -> None:
        self.network = Network("appearance", (HEIGHT, WIDTH), threads, folder)

    def describe(self, image: Image, body: Body) -> Array:
        """The whole body and its upper part, which looks the same whether or not the legs are in view."""
        (x, y, w, h), head = body.box, body.head
        width = min(w, UPPER[0] * head.h)
        upper = Box(clamp(head.centre[0] - width / 2, x, x + w - width), y, width, min(h, UPPER[1] * head.h))
        return np.concatenate([0.5**0.5 * self.embed(image, part) for part in (body.box, upper)])

    def embed(self, image: Image, body: Box) -> Array:
        self.bodies_run += 1
        vector = self.network.run(cut(image, body, WIDTH, HEIGHT))[0].at(0)
        return np.asarray(vector / (np.linalg.norm(vector) + 1e-6))
