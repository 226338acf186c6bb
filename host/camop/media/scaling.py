"""Cut a region out of a picture at another size."""

import cv2
import numpy as np

from camop.core.geometry import Box, Image


def resized(image: Image, width: int, height: int) -> Image:
    # Plain bilinear skips pixels when it shrinks much, and true averaging is slow. Halving is fast.
    if 2.5 * width < image.shape[1]:
        image = cv2.resize(image, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)


def cut(image: Image, region: Box, width: int, height: int) -> Image:
    """`region`, to the nearest pixel, as a picture of the given size. Beyond the edges it is black."""
    x, y, w, h = (round(value) for value in region)
    x0, y0, x1, y1 = max(x, 0), max(y, 0), min(x + w, image.shape[1]), min(y + h, image.shape[0])
    if x1 - x0 == w > 0 and y1 - y0 == h > 0:
        return resized(image[y0:y1, x0:x1], width, height)
    canvas = np.zeros((height, width, 3), np.uint8)
    if x1 > x0 and y1 > y0:
        left, right = (round((edge - x) * width / w) for edge in (x0, x1))
        top, bottom = (round((edge - y) * height / h) for edge in (y0, y1))
        if right > left and bottom > top:
            canvas[top:bottom, left:right] = resized(image[y0:y1, x0:x1], right - left, bottom - top)
    return canvas


def enlarged(image: Image, region: Box, width: int, height: int) -> Image:
    """`region` at the given size, to a fraction of a pixel so that slow moves do not judder."""
    scale = width / region.w
    shift = [(0.5 - edge) * scale - 0.5 for edge in region[:2]]
    matrix = np.array([[scale, 0, shift[0]], [0, scale, shift[1]]])
    return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)
