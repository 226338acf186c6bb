"""Time one contender on stored frames: peer.py NAME FOLDER COUNT.

FOLDER holds frame-*.npy and enrol.png. It prints each frame's CPU seconds and where the presenter was found.
"""

import json
import sys
import time
from collections.abc import Callable
from itertools import chain, cycle, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

Find = Callable[[Any, float], list[float]]  # from a picture and its time to the x of each face that counts


def camop(folder: Path) -> Find:
    from camop.core.optics import Lens, View
    from camop.follow.pipeline import Pipeline
    from camop.follow.target_selector import Mode, TargetSelector
    from camop.media.frame import Frame
    from camop.people.matcher import Matcher
    from camop.vision.engine import FaceEngine

    photos = FaceEngine()
    matcher = Matcher(photos.recognizer, {"presenter": [photos.subject(str(folder / "enrol.png")).embedding]})
    pipeline = Pipeline(photos.detector, matcher, TargetSelector(Mode.PRESENTER, matcher.names))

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


def main(name: str, folder: Path, count: int) -> None:
    cv2.setNumThreads(1)
    find = {"camop": camop, "mediapipe": mediapipe, "face_recognition": face_recognition}[name](folder)
    frames = sorted(folder.glob("frame-*.npy"))
    seconds, found = [], []
    for index, path in enumerate(islice(cycle(chain(frames, frames[::-1])), count)):
        image = np.load(path)
        start = time.process_time()
        found.append(find(image, index / 30))
        seconds.append(time.process_time() - start)
    peak = next(
        line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM")
    )
    print(json.dumps({"seconds": seconds, "found": found, "megabytes": int(peak.split()[1]) / 1024}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
