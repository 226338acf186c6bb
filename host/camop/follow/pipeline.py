"""From a frame to a scene: detect, track, recognise, choose whom."""

from collections.abc import Sequence

from camop.faces.detector import Detector
from camop.faces.photos import Photos
from camop.faces.recognizer import Portrait
from camop.follow.director import Director, Mode
from camop.geometry import Box, Image
from camop.media.frame import Frame
from camop.optics import View
from camop.people.gallery import Gallery
from camop.people.roster import Roster
from camop.tracking.scene import Scene, Sighting
from camop.tracking.scout import Scout
from camop.tracking.tracker import Tracker

PICKED = "picked "  # no enrolled name ends in a space


class Pipeline:
    def __init__(self, detector: Detector, roster: Roster, director: Director) -> None:
        self.director, self.detector, self.roster = director, detector, roster
        self._tracker = Tracker(detector, roster)
        self._visitor: Image | None = None  # the face of a guest who is picked; it is never stored

    @classmethod
    def load(cls, mode: Mode, follow: Sequence[str], threads: int) -> "Pipeline":
        """With the user's gallery. If nobody is named, everyone in it is a presenter, earliest first."""
        gallery, photos = Gallery(), Photos(threads)
        presenters = [gallery.enrolled(name) for name in follow]
        roster = Roster.load(gallery, photos.recognizer)
        return cls(photos.detector, roster, Director(mode, presenters or roster.names))

    def see(self, frame: Frame, time: float, view: View) -> Scene:
        """`time` and `view` are those of the exposure."""
        if self._visitor is not None and not self.director.picked:
            self._receive(None)
        target = self.director.target
        faces = self._tracker.update(frame, time, view, target.track if target else None)
        return Scene(time, faces, self.director.choose(time, faces))

    def adopt(self, detector: Detector, roster: Roster) -> None:
        """Go on with other models or people, and with the same tracks."""
        self.detector, self.roster = detector, roster
        if self._visitor is not None:
            roster = roster.joined_by(PICKED, roster.recognizer.embed(self._visitor))
        self._tracker.adopt(detector, roster)

    def pick(self, image: Image, face: Sighting) -> None:
        """Follow this person. A guest's face is remembered meanwhile, so that nobody takes their place."""
        name = face.name
        if name != PICKED:
            self._receive(None)
        if not name and (portrait := self.portrait_at(image, face.box)):
            self._receive(portrait.crop)
            name = PICKED
        self.director.pick(face.track, name)

    def portrait_at(self, image: Image, box: Box) -> Portrait | None:
        """The face in that place, if it is good enough to know again. Any thread may ask."""
        face, recognizer = Scout(self.detector).face_at(image, box), self.roster.recognizer
        portrait = face and recognizer.portrait(image, face)
        return portrait if portrait and recognizer.usable(portrait) else None

    def _receive(self, visitor: Image | None) -> None:
        if visitor is not self._visitor:
            self._visitor = visitor
            self.adopt(self.detector, self.roster)
