"""`camop track` on real video: how well it holds on, and what a frame costs."""

import re
from collections.abc import Iterable
from itertools import cycle, islice
from pathlib import Path

import av
from PIL import Image as Pillow

from camop.core.geometry import Box, Image
from camop.media.video import read_video
from tools.bench.casts import signer
from tools.bench.shell import camop
from tools.dataset import dataset


def write_uncompressed(path: Path, images: Iterable[Image], rate: int = 30) -> Path:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("wrapped_avframe", rate)
        assert isinstance(stream, av.VideoStream)
        for index, image in enumerate(images):
            if not index:
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="rgb24")))
        container.mux(stream.encode(None))
    return path


def to_and_fro(path: Path, count: int) -> list[Image]:
    images = [frame.image for frame in read_video(path)]
    return list(islice(cycle(images + images[::-1]), count))


def _score(video: Path, name: str, labels: Path, first: int) -> None:
    truth = [Box(*map(float, re.split(r"[,\s]+", line))) for line in labels.read_text().splitlines()]
    lines = camop("track", video, "--follow", name).lines[first:]
    targets = [
        (Box(*face["box"]), face["seen"], label)
        for line, label in zip(lines, truth, strict=True)
        for face in line["faces"]
        if face["track"] == line["target"]
    ]
    overlapping = sum(box.iou(label) > 0.3 for box, _, label in targets) / len(truth)
    astray = [seen for box, seen, label in targets if not label.holds(box.centre)]
    print(f"{len(truth)} frames: IoU over 0.3 in {overlapping:.1%}")
    print(f"target's centre inside the label in {(len(targets) - len(astray)) / len(truth):.1%}")
    print(f"outside it in {len(astray)} frames, {sum(astray)} of them on a face")


def david(scratch: Path) -> None:
    """David, enrolled from the 299 frames before the labelled ones."""
    video = dataset("video/david.webm")
    opening = write_uncompressed(
        scratch / "opening.y4m", (f.image for f in islice(read_video(video), 299)), 25
    )
    camop("enroll", "David", opening)
    _score(video, "David", dataset("video/david.boxes.txt"), 299)


def girl(scratch: Path) -> None:
    """The girl who turns right round, enrolled from her first frame."""
    Pillow.fromarray(next(read_video(dataset("video/girl"))).image).save(scratch / "first.png")
    camop("enroll", "Girl", scratch / "first.png")
    _score(dataset("video/girl"), "Girl", dataset("video/girl.boxes.txt"), 0)


def speed(scratch: Path) -> None:
    """CPU time of `camop track --follow` on uncompressed 640x480 video, one thread, everything included."""
    for person in "bcd":
        enrolled, shown = signer(person)
        camop("enroll", person, enrolled)
        images = to_and_fro(shown, 3000)
        videos = [write_uncompressed(scratch / f"{n}.y4m", images[:n]) for n in (1, len(images))]
        one, every = (
            min(
                (camop("track", video, "--follow", person, "--threads", 1) for _ in range(3)),
                key=lambda r: r.cpu,
            )
            for video in videos
        )
        held = sum(line["target"] is not None for line in every.lines) / len(images)
        print(
            f"signer {person}: {1000 * every.cpu / len(images):.2f} ms a frame over {len(images)} frames"
            f" ({one.cpu:.2f} s of it start-up), followed in {held:.1%}"
        )
