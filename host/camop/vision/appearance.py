"""What someone looks like from any side: their clothes and hair, as a vector that is compared by cosine."""

from pathlib import Path

import numpy as np

from camop.core.geometry import Array, Box, Image
from camop.media.scaling import cut
from camop.vision.litert import Network

WIDTH, HEIGHT = 64, 128


class AppearanceModel:
    bodies_run = 0  # the measure of its work

    def __init__(self, threads: int = 1, folder: Path | None = None) -> None:
        self.network = Network("appearance", (HEIGHT, WIDTH), threads, folder)

    def embed(self, image: Image, body: Box) -> Array:
        self.bodies_run += 1
        vector = self.network.run(cut(image, body, WIDTH, HEIGHT))[0].at(0)
        return np.asarray(vector / (np.linalg.norm(vector) + 1e-6))
