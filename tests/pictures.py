"""Test pictures, made from the demo's public-domain portraits."""

from random import Random

import cv2
import numpy as np
import pillow_heif
from PIL import Image

from camop.core.geometry import Box
from camop.core.optics import STILL, Lens, View
from camop.media.stills import read_image
from camop.media.video_writer import recording
from camop.sim.actors import GUESTS, PRESENTER
from camop.sim.ground_truth import face_box
from camop.sim.renderer import Renderer
from camop.sim.scenarios import Script
from camop.sim.walking import Walker

pillow_heif.register_heif_opener()
COLLINS, (HOPPER, CAMERAMAN) = PRESENTER, GUESTS
FACES = {COLLINS: Box(178, 62, 92, 116), HOPPER: Box(174, 112, 184, 224), CAMERAMAN: Box(197, 115, 60, 82)}


def scene(*people, size=(640, 480), face=70):
    """Each person is (portrait, x, y): where the face's centre goes. Later ones stand in front."""
    canvas = Image.new("RGB", size, (150, 160, 170))
    for portrait, x, y in people:
        box = FACES[portrait]
        (cx, cy), unit = box.centre, box.w
        bust = Image.open(portrait).convert("RGB").crop((cx - unit, cy - unit, cx + unit, cy + 2 * unit))
        canvas.paste(bust.resize((2 * face, 3 * face), Image.LANCZOS), (round(x - face), round(y - face)))
    return np.asarray(canvas)


def save(path, image, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path, **options)
    return path


def film(path, images, fps=30):
    with recording(path) as write:
        for index, image in enumerate(images):
            write(image, index / fps)
    return path


def variant(portrait):
    """Another picture of the same person: mirrored, tilted and dimmer."""
    image = read_image(portrait)[:, ::-1]
    turn = cv2.getRotationMatrix2D((256, 200), 8, 0.9)
    return (cv2.warpAffine(image, turn, image.shape[1::-1]) * 0.8).astype(np.uint8)


def walking(cast, seconds, facing):
    """The drawn presenter crosses a view at 15 pictures a second, facing it only between those times."""
    walker, view = Walker(Random(0), -18, 3.2, 0.15), View(Lens(640, 360))
    for time, faces in ((facing[0], False), (facing[1], True), (8, False)):
        walker.facing = faces
        walker.go(-18 + 4.5 * time, 0.26).until(time)
    renderer = Renderer(Script(seconds, walker), view.lens, cast.presenter, [], 0)
    times = 0.5 + np.arange(round(15 * seconds)) / 15
    return [renderer.render(time, STILL, STILL) for time in times], [
        face_box(walker.at(time), view).centre[0] for time in times
    ]
