"""Time one contender on stored frames: peer.py NAME FOLDER COUNT [PICK].

FOLDER holds frame-*.npy or clip.mp4, and enrol.png. camop follows `presenter` of its gallery, or the pick.
It prints each frame's CPU seconds and where the presenter was found.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from itertools import chain, cycle, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

Find = Callable[[Any, float], list[float]]  # from a picture and its time to the x of each face that counts


def camop(_: Path) -> Find:
    import scipy.sparse.csgraph  # noqa: F401  start-up is not timed, and the service too loads this ahead

    from camop.archive.whom import load_pipeline
    from camop.core.optics import Lens, View
    from camop.follow.picking import Spot
    from camop.media.frame import Frame

    spot = Spot.parse(sys.argv[4]) if sys.argv[4:] else None
    pipeline = load_pipeline(None, [] if spot else ["presenter"], spot, 1, print)

    def find(image: Any, moment: float) -> list[float]:
        target = pipeline.see(Frame(image, moment), moment, View(Lens(image.shape[1], image.shape[0]))).target
        return [target.box.centre[0]] if target else []

    return find


def mediapipe(_: Path) -> Find:
    """It knows no names, so any face in the presenter's place counts."""
    import mediapipe

    detector = mediapipe.solutions.face_detection.FaceDetection(model_selection=1)

    def find(image: Any, _: float) -> list[float]:
        boxes = (
            face.location_data.relative_bounding_box for face in detector.process(image).detections or ()
        )
        return [(box.xmin + box.width / 2) * image.shape[1] for box in boxes]

    return find


def face_recognition(folder: Path) -> Find:
    import face_recognition as library

    known = library.face_encodings(library.load_image_file(folder / "enrol.png"))[0]

    def find(image: Any, _: float) -> list[float]:
        places = library.face_locations(image)
        same = library.compare_faces(library.face_encodings(image, places), known)
        return [(left + right) / 2 for (_, right, _, left), match in zip(places, same, strict=True) if match]

    return find


def pose(_: Path) -> Find:
    import mediapipe

    model = mediapipe.solutions.pose.Pose()

    def find(image: Any, _: float) -> list[float]:
        marks = model.process(image).pose_landmarks
        return [marks.landmark[0].x * image.shape[1]] if marks else []

    return find


def pictures(folder: Path) -> Iterator[Any]:
    frames, clip = sorted(folder.glob("frame-*.npy")), cv2.VideoCapture()
    if not frames:
        clip.open(str(folder / "clip.mp4"))
    while clip.grab():
        yield cv2.resize(cv2.cvtColor(clip.retrieve()[1], cv2.COLOR_BGR2RGB), (1280, 720))
    yield from map(np.load, cycle(chain(frames, frames[::-1])))


def main(name: str, folder: Path, count: int) -> None:
    cv2.setNumThreads(1)
    find = {it.__name__: it for it in (camop, mediapipe, pose, face_recognition)}[name](folder)
    seconds, found = [], []
    for index, image in enumerate(islice(pictures(folder), count)):
        start = time.process_time()
        found.append(find(image, index / 30))
        seconds.append(time.process_time() - start)
    peak = next(
        line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM")
    )
    print(json.dumps({"seconds": seconds, "found": found, "megabytes": int(peak.split()[1]) / 1024}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
