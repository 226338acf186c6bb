"""archive_peer.py FOLDER: face_recognition's CPU seconds to find and embed the faces of each stored frame."""

import sys
import time
from pathlib import Path

import face_recognition
import numpy as np

if __name__ == "__main__":
    for path in sorted(Path(sys.argv[1]).glob("frame-*.npy")):
        image, start = np.load(path), time.process_time()
        face_recognition.face_encodings(image, face_recognition.face_locations(image))
        print(time.process_time() - start)
