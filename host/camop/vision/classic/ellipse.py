"""Where Sobel's edges run along the outline of a head."""

from functools import lru_cache

import cv2
import numpy as np

from camop.core.geometry import Array
from camop.vision.classic.windows import HEIGHT, WIDTH, Level

# In a window's pixels. A head is larger than its face, and its centre is higher.
HALF_WIDTH, HALF_HEIGHT, RAISED, MARGIN = 11, 15, 3, 8
FAINT = 80  # an edge this strong counts half; a much stronger one counts no more than whole


def _outline() -> Array:
    """Each point holds twice the angle of its normal, as a complex number: light may be on either side."""
    y, x = np.indices((HEIGHT + 2 * MARGIN, WIDTH + 2 * MARGIN)) + 0.5 - MARGIN
    x, y = (x - WIDTH / 2) / HALF_WIDTH, (y - HEIGHT / 2 + RAISED) / HALF_HEIGHT
    ring = np.exp(-(((np.hypot(x, y) - 1) / 0.12) ** 2))
    return np.asarray(ring * np.exp(2j * np.arctan2(y / HALF_HEIGHT, x / HALF_WIDTH)), np.complex64)


OUTLINE = _outline()


@lru_cache(16)  # the levels of one picture
def outline_strength(level: Level) -> Array:
    x, y = cv2.Sobel(level.grey, -1, 1, 0), cv2.Sobel(level.grey, -1, 0, 1)
    power = x * x + y * y + FAINT**2
    first, second = (
        cv2.filter2D(edges / power, -1, outline, anchor=(MARGIN, MARGIN), borderType=cv2.BORDER_CONSTANT)
        for edges, outline in ((x * x - y * y, OUTLINE.real), (2 * x * y, OUTLINE.imag))
    )
    return level.per_window(first + second)
