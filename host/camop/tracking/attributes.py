"""Descriptions that hold steady along each track."""

from collections.abc import Sequence

from camop.core.geometry import Image
from camop.tracking.scene import Sighting
from camop.vision.attributes import AttributeModel, Description, Steadier
from camop.vision.close_looks import face_at
from camop.vision.detector import Detector

EVERY = 0.25  # seconds


class DescribedTracks:
    def __init__(self, describer: AttributeModel, detector: Detector) -> None:
        self._describer, self._detector = describer, detector
        self._tracks: dict[int, Steadier] = {}

    def update(self, image: Image, time: float, faces: Sequence[Sighting]) -> dict[int, Description]:
        """By track, for those that have shown a usable face."""
        self._tracks = {face.track: self._tracks[face.track] for face in faces if face.track in self._tracks}
        recognizer = self._describer.recognizer
        for sighting in faces:
            steadier = self._tracks.get(sighting.track)
            due = sighting.seen and (not steadier or time - steadier.time >= EVERY)
            face = face_at(self._detector, image, sighting.box) if due else None
            if face and recognizer.usable(portrait := recognizer.portrait(image, face)):
                if steadier:
                    steadier.add(self._describer(portrait), time)
                else:
                    self._tracks[sighting.track] = Steadier(self._describer(portrait), time)
        return {track: steadier.description for track, steadier in self._tracks.items()}
