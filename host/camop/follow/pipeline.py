"""From a frame to a scene: detect, track, recognise, choose whom."""

from collections.abc import Sequence

from camop.faces.detector import Detector
from camop.faces.recognizer import Recognizer
from camop.follow.director import Director, Mode
from camop.follow.zones import Zone
from camop.media.frame import Frame
from camop.optics import View
from camop.people.gallery import Gallery
from camop.people.roster import Roster
from camop.tracking.scene import Scene
from camop.tracking.tracker import Tracker


class Pipeline:
    def __init__(self, detector: Detector, roster: Roster, director: Director) -> None:
        self.director = director
        self._tracker = Tracker(detector, roster)

    @classmethod
    def load(cls, mode: Mode, follow: Sequence[str], ignore: Sequence[Zone], threads: int) -> "Pipeline":
        """With the user's gallery. If nobody is named, everyone in it is a presenter, earliest first."""
        gallery = Gallery()
        presenters = [gallery.enrolled(name) for name in follow]
        roster = Roster.load(gallery, Recognizer(threads))
        return cls(Detector(threads), roster, Director(mode, presenters or roster.names, ignore))

    def see(self, frame: Frame, time: float, view: View) -> Scene:
        """`time` and `view` are those of the exposure."""
        target = self.director.target
        faces = self._tracker.update(frame, time, view, target.track if target else None)
        return Scene(time, faces, self.director.choose(time, faces))
