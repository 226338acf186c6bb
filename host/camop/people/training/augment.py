"""More faces from a few: the same aligned face as other light, lenses and distances would show it."""

import cv2
import numpy as np

from camop.core.geometry import Image


def jittered(crop: Image, chance: np.random.Generator, harshness: float = 1.0) -> Image:
    """Flipped, cropped and scaled, with other brightness and contrast, less detail, and noise."""
    side = len(crop)

    def sway(most: float) -> float:
        return harshness * chance.uniform(-most, most)

    warp = cv2.getRotationMatrix2D((side / 2, side / 2), sway(4), 1 + sway(0.05))
    warp[:, 2] = warp[:, 2] + (sway(side / 45), sway(side / 45))
    crop = cv2.warpAffine(
        crop[:, :: chance.choice((1, -1))], warp, (side, side), borderMode=cv2.BORDER_REPLICATE
    )
    small = round(side * 3 ** -max(sway(1), 0))
    light = cv2.resize(crop, (small, small), interpolation=cv2.INTER_AREA).astype(np.float32)
    light = (light - light.mean()) * (1 + sway(0.3)) + light.mean() * (1 + sway(0.35))
    light += chance.standard_normal(light.shape, np.float32) * abs(sway(5))
    return np.asarray(cv2.resize(light.clip(0, 255).astype(np.uint8), (side, side)))


def covered(crop: Image, chance: np.random.Generator) -> Image:
    """With a sixth or so hidden by something plain, as by a hand or a microphone."""
    hidden = crop.copy()
    width, height = (chance.uniform(0.25, 0.5, 2) * len(crop)).astype(int)
    x, y = chance.integers(len(crop) - width), chance.integers(len(crop) - height)
    hidden[y : y + height, x : x + width] = chance.uniform(0.1, 1) * chance.uniform(150, 255, 3)
    return hidden


def streaked(image: Image, length: int, chance: np.random.Generator) -> Image:
    """Blurred by a motion of so many pixels, in any direction."""
    streak = np.zeros((length, length), np.float32)
    streak[length // 2] = 1
    turn = cv2.getRotationMatrix2D((length // 2, length // 2), chance.uniform(0, 180), 1)
    turned = cv2.warpAffine(streak, turn, (length, length))
    return cv2.filter2D(image, -1, turned / turned.sum())
