"""What the peers make of some pictures: peer_faces.py JOB LIST OUT.npy. LIST names a file on each line."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image


def encodings(files: list[str]) -> Any:
    """Of the face nearest the middle. Small pictures are enlarged once more, or HOG would find nothing."""
    import face_recognition

    found = np.full((len(files), 128), np.nan)
    for row, file in enumerate(files):
        image = face_recognition.load_image_file(file)
        if places := face_recognition.face_locations(image, 1 if len(image) > 128 else 2):
            nearest = np.abs(np.reshape(places, (-1, 2, 2)).mean(1) - len(image) / 2).sum(1).argmin()
            found[row] = face_recognition.face_encodings(image, [places[nearest]])[0]
    return found


def hog(files: list[str]) -> Any:
    """Whether dlib's HOG and SVM detector finds a face."""
    import face_recognition

    return np.array(
        [bool(face_recognition.face_locations(face_recognition.load_image_file(f))) for f in files]
    )


def resnet(files: list[str]) -> Any:
    """The pooled features of ResNet50 at 64x64."""
    import timm
    import torch

    network = timm.create_model("resnet50.a1_in1k", pretrained=True, num_classes=0).eval()
    mean, spread = (np.array(network.pretrained_cfg[key], np.float32) for key in ("mean", "std"))
    features = []
    for start in range(0, len(files), 64):
        pixels = np.array(
            [Image.open(file).resize((64, 64)) for file in files[start : start + 64]], np.float32
        )
        with torch.inference_mode():
            features.append(
                network(torch.from_numpy((pixels / 255 - mean) / spread).permute(0, 3, 1, 2)).numpy()
            )
    return np.vstack(features)


if __name__ == "__main__":
    jobs: dict[str, Callable[[list[str]], Any]] = {job.__name__: job for job in (encodings, hog, resnet)}
    np.save(sys.argv[3], jobs[sys.argv[1]](Path(sys.argv[2]).read_text().splitlines()))
