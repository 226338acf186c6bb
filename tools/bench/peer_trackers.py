"""Join stored boxes into tracks with each peer, at many settings: peer_trackers.py VIDEO BOXES.npy FOLDER

A box is a row of frame, x, y, w, h and score. Each result is the same, with the track in place of the score.
"""

import sys
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from supervision import Detections
from trackers import BoTSORTTracker, ByteTrackTracker, OCSORTTracker


def contenders(rate: float) -> Iterator[tuple[str, Any]]:
    for buffer, high, overlap in product((30, 90, 240), (0.35, 0.5, 0.65), (0.1, 0.3)):
        common = {"lost_track_buffer": buffer, "frame_rate": rate, "high_conf_det_threshold": high}
        common |= {"minimum_consecutive_frames": 1}
        start = {"track_activation_threshold": high}
        yield "ByteTrack", ByteTrackTracker(**common, **start, minimum_iou_threshold=overlap)
        yield "OC-SORT", OCSORTTracker(**common, minimum_iou_threshold=overlap)
        if buffer == 90:  # its camera motion compensation is slow
            yield "BoT-SORT", BoTSORTTracker(**common, **start, minimum_iou_threshold_first_assoc=overlap)


def main(video: str, boxes: Path, folder: Path) -> None:
    cv2.setNumThreads(1)
    source, rows = cv2.VideoCapture(video), np.load(boxes)
    peers = list(contenders(source.get(cv2.CAP_PROP_FPS)))
    results: list[list[Any]] = [[] for _ in peers]
    for frame in range(int(rows[-1, 0]) + 1):
        image, found = source.read()[1], rows[rows[:, 0] == frame, 1:]
        corners = np.c_[found[:, :2], found[:, :2] + found[:, 2:4]]
        for (name, peer), result in zip(peers, results, strict=True):
            tracked = peer.update(
                Detections(corners, confidence=found[:, 4]), *[image] * (name == "BoT-SORT")
            )
            for (x, y, right, bottom), track in zip(tracked.xyxy, tracked.tracker_id, strict=True):
                result += [(frame, x, y, right - x, bottom - y, track)] * int(track >= 0)
    for number, ((name, _), result) in enumerate(zip(peers, results, strict=True)):
        np.save(folder / f"{name} {number}.npy", np.reshape(result, (-1, 6)))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
