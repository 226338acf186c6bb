"""Training folders made from the demo's three portraits."""

import cv2
import numpy as np
from PIL import Image

from camop.core.paths import PORTRAITS
from camop.media.stills import read_image
from camop.vision.neural_detector import NeuralDetector

HER, OTHER = PORTRAITS / "eileen-collins.jpg", PORTRAITS / "grace-hopper.jpg"


def head(portrait, side=128):
    """The face, in the middle half of a square."""
    image = read_image(portrait)
    box = NeuralDetector().detect(image)[0].box
    square = cv2.getRectSubPix(image, (round(2 * box.size),) * 2, box.centre)
    return cv2.resize(square, (side, side), interpolation=cv2.INTER_AREA)


def save(image, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path)


def wall(seed):
    blotches = np.random.default_rng(seed).integers(60, 200, (6, 8, 3), np.uint8)
    return cv2.resize(blotches, (320, 240), interpolation=cv2.INTER_CUBIC)


def boxed(folder, count):
    """Heads on walls, with boxes.csv."""
    heads, rng, rows = [head(HER), head(OTHER)], np.random.default_rng(0), ["file,x,y,w,h"]
    for number in range(count):
        scene, side = wall(number), rng.integers(100, 200)
        x, y = rng.integers(320 - side), rng.integers(240 - side)
        scene[y : y + side, x : x + side] = cv2.resize(heads[number % 2], (side, side))
        save(scene, folder / "images" / f"{number}.png")
        rows.append(f"{number}.png,{x + 0.28 * side},{y + 0.22 * side},{0.44 * side},{0.56 * side}")
    (folder / "boxes.csv").write_text("\n".join(rows))
    return folder


def haunted(folder, count):
    """A pan along an empty room, in which a doodle passes for a face."""
    room = cv2.resize(wall(99), (400, 240))
    cv2.ellipse(room, (200, 120), (24, 30), 0, 0, 360, (225, 190, 160), -1)
    for centre, axes in (((190, 113), (4, 2)), ((210, 113), (4, 2)), ((200, 136), (8, 2))):
        cv2.ellipse(room, centre, axes, 0, 0, 360, (70, 40, 30), -1)
    for number, left in enumerate(np.linspace(0, 80, count).astype(int)):
        save(cv2.GaussianBlur(room[:, left : left + 320], (0, 0), 1), folder / f"{number}.png")
    return folder


def invented(folder, numbers, photos, unlike=3.0):
    """A folder for each made-up person: a patchwork of the two faces, bent."""
    heads, grid = [head(HER), head(OTHER)], np.indices((128, 128), np.float32)[::-1]
    for number in numbers:
        rng = np.random.default_rng(number)
        fields = cv2.resize(rng.normal(size=(8, 8, 3)).astype(np.float32), (128, 128))
        share = 1 / (1 + np.exp(-unlike * fields[..., :1]))
        blend = (heads[0] * share + heads[1] * (1 - share)).astype(np.uint8)
        face = cv2.remap(blend, *(grid + unlike * fields.transpose(2, 0, 1)[1:]), cv2.INTER_LINEAR)
        for photo in range(photos):
            save(np.roll(face, 3 * photo, axis=1), folder / f"person {number}" / f"{photo}.png")
    return folder


def figures(folder, count, heads=False):
    """Busts on walls, with boxes.csv."""
    rng, rows = np.random.default_rng(0), ["file,x,y,w,h,head_x,head_y,head_w,head_h"]
    bust, boxes = read_image(HER), np.array([[20, 12, 346, 500], [165, 31, 117, 142]][: 1 + heads]) / 512
    for number in range(count):
        scene, side = wall(number), rng.integers(100, 200)
        x, y = rng.integers(320 - side), rng.integers(240 - side)
        scene[y : y + side, x : x + side] = cv2.resize(bust, (side, side), interpolation=cv2.INTER_AREA)
        save(scene, folder / "images" / f"{number}.png")
        rows.append(",".join(map(str, [f"{number}.png", *(boxes * side + (x, y, 0, 0)).ravel()])))
    (folder / "boxes.csv").write_text("\n".join(rows))
    return folder


def dressed(folder, numbers, photos, name="person {number}/{photo}.png"):
    """Crops of made-up people, each with a shirt and trousers of their own, before other walls."""
    face = head(HER, 20)
    for number in numbers:
        shirt, trousers = np.random.default_rng(number).integers(256, size=(2, 3))
        for photo in range(photos):
            crop = cv2.resize(wall(100 * number + photo), (50, 120))
            crop[22:64, 8:42], crop[64:116, 13:37] = shirt, trousers
            crop[2:22, 15:35] = face
            save(crop, folder / name.format(number=number, photo=photo))
    return folder
