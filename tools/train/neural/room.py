"""Label a user's room without asking them: what is found in the empty room is no face."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from camop.core.geometry import Array, Image
from camop.vision.align import align
from camop.vision.detector import Detector
from camop.vision.face import Face
from camop.vision.recognizer import Recognizer
from tools.train.neural.scenes import IGNORED, LANDMARKS, TARGET, Scene, faceless, guessed, kept

MOST_LURES = 1000  # scenes whose false faces are remembered
SURE = 0.7  # a weaker face in the room is taught neither as one nor as none
PLAUSIBLE = 0.3  # doubtful faces are the first to be forgotten, so in photos they count


def photo_scenes(sources: Sequence[Path], detector: Detector, folder: Path) -> list[list[Scene]]:
    def kind(_: Image, face: Face) -> int:
        return TARGET if face.score >= PLAUSIBLE else IGNORED

    return [kept(guessed(source, detector, kind), folder / f"photos-{i}") for i, source in enumerate(sources)]


def room_scenes(
    empty: Sequence[Path], in_use: Sequence[Path], detector: Detector, recognizer: Recognizer, folder: Path
) -> tuple[list[list[Scene]], list[list[Scene]]]:
    """The scenes of each source, empty and in use."""
    bare = [kept(faceless(source, detector), folder / f"empty-{i}") for i, source in enumerate(empty)]
    scenes = [scene for group in bare for scene in group if len(scene.marks) and in_use]
    lures = np.array(
        [it for scene in scenes[:: 1 + len(scenes) // MOST_LURES] for it in _embeddings(scene, recognizer)]
    )

    def kind(image: Image, face: Face) -> int:
        """A poster must not be taught as a face in one video and as none in the other."""
        if face.score < SURE:
            return IGNORED
        embedding = recognizer.portrait(image, face).embedding
        return IGNORED if len(lures) and (lures @ embedding).max() >= recognizer.known else TARGET

    used = [kept(guessed(source, detector, kind), folder / f"in-use-{i}") for i, source in enumerate(in_use)]
    return bare, used


def _embeddings(scene: Scene, recognizer: Recognizer) -> list[Array]:
    image, landmarks = scene.image, scene.marks[:, LANDMARKS].reshape(-1, 5, 2).tolist()
    return [recognizer.embed(align(image, [(x, y) for x, y in points])).embedding for points in landmarks]
