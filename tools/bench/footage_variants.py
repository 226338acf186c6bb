"""Labelled clips of real rooms, as they are and as other cameras might have given them."""

from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from camop.core.geometry import Image
from camop.media.video import opened, rate_of, read_video
from camop.sim.labels import Labels
from tools.dataset import dataset

VARIANTS = ("plain", "mirrored", "reversed", "dimmed", "re-encoded", "10 fps")
DIMMED, GRAIN = 0.45, 2.0  # a gain, and the sensor's noise in grey levels
FAITHFUL, COARSE = "16", "32"  # x264's CRF


class Clip(NamedTuple):
    name: str
    variant: str
    video: Path
    labels: Labels
    rate: float


def plain(name: str) -> Clip:
    video = dataset(f"{'video' if name == 'one-by-one' else 'rooms'}/{name}.mp4")
    with opened(video) as (_, stream):
        rate = rate_of(stream, nominal=True)
    return Clip(name, "plain", video, Labels.read(video.with_suffix(".csv")), rate)


def varied(name: str, variant: str, folder: Path) -> Clip | None:
    """None if the clip is slow already."""
    clip = plain(name)
    step = round(clip.rate / 10) if variant == "10 fps" else 1
    if variant == "plain" or (variant == "10 fps" and step < 2):
        return clip if variant == "plain" else None
    last, labels = max(clip.labels.frames), clip.labels.all
    images = [frame.image for frame in read_video(clip.video)][: last + 1 : step]
    labels = [label._replace(frame=label.frame // step) for label in labels if label.frame % step == 0]
    if variant == "mirrored":
        width, images = images[0].shape[1], [image[:, ::-1] for image in images]
        labels = [it._replace(body=it.body._replace(x=width - it.body.x - it.body.w)) for it in labels]
    elif variant == "reversed":
        images, labels = images[::-1], [label._replace(frame=last - label.frame) for label in labels]
    elif variant == "dimmed":
        grain = GRAIN * np.random.default_rng(0).standard_normal((7, *images[0].shape), np.float32)
        images = [
            (it * np.float32(DIMMED) + grain[i % 7]).clip(0).astype(np.uint8) for i, it in enumerate(images)
        ]
    path = folder / f"{name} {variant}.mp4"
    _write(path, images, clip.rate / step, COARSE if variant == "re-encoded" else FAITHFUL)
    return Clip(name, variant, path, Labels(labels), clip.rate / step)


def _write(path: Path, images: list[Image], rate: float, crf: str) -> None:
    with av.open(str(path), "w") as container:
        options = {"preset": "superfast", "crf": crf, "threads": "1"}
        stream = container.add_stream("libx264", Fraction(rate).limit_denominator(1001), options)
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")))
        container.mux(stream.encode(None))
