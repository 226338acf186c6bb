"""The whole pipeline beside MediaPipe's detector and face_recognition, on the same frames."""

import json
import os
import subprocess
import sys
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image as Pillow

from camop.core.geometry import Image
from camop.media.video import read_video
from tools.bench.casts import signer
from tools.bench.footage_variants import plain
from tools.bench.shell import PEERS, camop, heading
from tools.bench.videos import to_and_fro
from tools.dataset import dataset

FRAMES = {"camop": 900, "mediapipe": 900, "face_recognition": 10}  # the last takes up to seconds for each
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


def _frames(width: int, height: int, faces: int) -> list[Image]:
    """The presenter's clip; or their head and nine others, in two rows of five with theirs in the middle."""
    presenter = to_and_fro(signer("c")[1], 60)
    if faces == 1:
        side = (width - height * 4 // 3) // 2
        return [
            np.pad(cv2.resize(f, (height * 4 // 3, height)), ((0, 0), (side, side), (0, 0)))
            for f in presenter
        ]
    others = [*(signer(person)[1] for person in "abd"), *sorted(dataset("grid").glob("*/*.mpg"))[7:13]]
    clips = [to_and_fro(path, 60) for path in others]
    clips.insert(2, presenter)

    def tile(image: Image) -> Image:
        across = min(image.shape[1], 260)
        left = (image.shape[1] - across) // 2
        small = cv2.resize(image[:, left : left + across], None, fx=width / 5 / across, fy=width / 5 / across)
        return np.pad(small, ((0, height // 2), (0, 0), (0, 0)))[: height // 2]

    rows = [[tile(clip[i]) for clip in clips] for i in range(60)]
    return [np.vstack([np.hstack(tiles[:5]), np.hstack(tiles[5:])]) for tiles in rows]


def _timed(name: str, *arguments: object) -> tuple[Any, str]:
    """What peer.py prints; and its mean, 99th percentile and peak memory, as cells."""
    python = sys.executable if name == "camop" else PEERS
    command = ["taskset", "-c", "0", python, Path(__file__).with_name("peer.py"), name, *arguments]
    result = json.loads(
        subprocess.check_output(
            list(map(str, command)), env=os.environ | ONE_THREAD, stderr=subprocess.DEVNULL
        )
    )
    ms = 1000 * np.array(result["seconds"])
    return result, f"{ms.mean():.2f} | {np.percentile(ms, 99):.1f} | {result['megabytes']:.0f}"


def peers(scratch: Path) -> None:
    """CPU time for each frame on one core, with decoding left out for all."""
    Pillow.fromarray(next(read_video(signer("c")[0])).image).save(scratch / "enrol.png")
    camop("enroll", "presenter", scratch / "enrol.png")
    heading("Frames, faces", "Contender", "Mean ms", "99th percentile", "Peak MB", "Presenter found")
    for (width, height), faces in product(((640, 480), (1920, 1080)), (1, 10)):
        for index, frame in enumerate(_frames(width, height, faces)):
            np.save(scratch / f"frame-{index:03}", frame)
        for name, count in FRAMES.items():
            result, cells = _timed(name, scratch, count)
            found = np.mean([any(abs(x / width - 0.5) < 0.1 for x in xs) for xs in result["found"]])
            print(f"| {width}x{height}, {faces} | {name} | {cells} | {found:.1%} |", flush=True)


def room_speed(scratch: Path) -> None:
    """The same for real rooms at 720p, beside MediaPipe's Pose and its face detector."""
    camop("enroll", "presenter", dataset("rooms/one-man.mp4"))
    heading("Clip", "Contender", "Mean ms", "99th percentile", "Peak MB")
    x, y = plain("mall").labels.clear_of(1)[0].body.centre
    for clip, pick in (("three-men", []), ("mall", [f"{x * 4 / 3},{y * 4 / 3}"])):
        (link := scratch / "clip.mp4").unlink(missing_ok=True)
        link.symlink_to(plain(clip).video.absolute())
        for name in ("camop", "pose", "mediapipe"):
            print(f"| `{clip}` | {name} | {_timed(name, scratch, 10_000, *pick)[1]} |", flush=True)
