"""The closed loop on real footage: the camera is a window on a clip, and the true motor angles move it."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from math import atan, degrees, radians, tan
from pathlib import Path

import cv2
import numpy as np

from camop.core.geometry import Box, Image
from camop.core.optics import Angles, Goal, Lens, View
from camop.core.zones import Zone
from camop.errors import CamopError
from camop.follow.framing import pose_framing
from camop.follow.picking import Spot
from camop.follow.step import FrameResult, See
from camop.follow.target_selector import Mode
from camop.media.video import opened, rate_of, read_video
from camop.people.matcher import Matcher
from camop.ptz.mount import Calibration, Mount
from camop.sim.actors import Actors
from camop.sim.camera import Render
from camop.sim.ground_truth import Truth
from camop.sim.labels import Label, Labels, Target
from camop.sim.metrics import Log
from camop.sim.runner import Plan, Runner
from camop.sim.scenarios import Script

WINDOW = (1 / 2, 2 / 3)  # of the clip's width and height, at its own scale
BEYOND = (110, 110, 110)  # the colour outside the clip
FACES_TALL, FACES_WIDE = 8.0, 2.5  # a labelled body's size, by which its face is guessed at
TO_HOME = 2.0  # seconds


class Footage:
    """Time 0 is the first frame in which the person is clear. The last is the last that is labelled."""

    def __init__(self, video: Path, labels: Labels, person: int) -> None:
        if not (clear := labels.clear_of(person)):
            known = ", ".join(map(str, sorted({label.person for label in labels.all if label.clear})[:20]))
            raise CamopError(f"Person {person} is never clear in those labels. Choose from {known}.")
        self.labels, self.person, self.first = labels, person, clear[0]
        with opened(video) as (_, stream):
            self.rate = rate_of(stream, nominal=False)
        self.seconds = (max(labels.frames) - self.first.frame + 1) / self.rate
        self._video, self._frames, self.index = video, read_video(video), -1
        self._advance(self.first.frame)
        self.whole = View.fixed(self._image)
        width, height = (
            2 * round(share * side / 2) for share, side in zip(WINDOW, self._image.shape[1::-1], strict=True)
        )
        across = 2 * degrees(
            atan(width / self.whole.lens.width * tan(radians(self.whole.lens.field_of_view / 2)))
        )
        self.lens = Lens(width, height, across)

    def render(self, time: float, pose: Angles, turning: Angles) -> Image:
        self._advance(min(self.first.frame + round(time * self.rate), max(self.labels.frames)))
        view, width, height = View(self.lens, pose), self.lens.width, self.lens.height
        corners = [(0, 0), (width, 0), (width, height), (0, height)]
        sources = [self.whole.to_pixel(view.to_room(corner)) for corner in corners]
        before, after = np.array([sources, corners], np.float32) - 0.5
        matrix = cv2.getPerspectiveTransform(before, after)
        return cv2.warpPerspective(self._image, matrix, (width, height), borderValue=BEYOND)

    def face_of(self, label: Label) -> Box:
        """Roughly, in the clip's pixels: the labels have only bodies."""
        body = label.body.within(self.whole.lens.picture)
        size = max(min(body.h / FACES_TALL, body.w / FACES_WIDE), 1)
        return Box.around((body.centre[0], body.y + size), size, size)

    def _advance(self, index: int) -> None:
        while self.index < index:
            if (frame := next(self._frames, None)) is None:
                cure = "Give the labels of this video."
                raise CamopError(f"{self._video}: ends at frame {self.index}, before its labels do. {cure}")
            self._image, self.index = frame.image, self.index + 1


class FootageLog(Log):
    """It has a row for each labelled frame. Each stands for the time until the next."""

    def __init__(
        self, footage: Footage, reach: Zone, start: float, pose_at: Callable[[float], Angles]
    ) -> None:
        super().__init__(Script(footage.seconds, None), footage.lens, reach, start, pose_at)
        self._footage = footage
        self._waiting = deque(frame for frame in footage.labels.frames if frame >= footage.first.frame)

    def _judged(self, shot: FrameResult, time: float, view: View) -> tuple[Truth | None, Target] | None:
        footage, frame, target = self._footage, None, shot.scene.target
        while self._waiting and self._waiting[0] <= footage.index:
            frame = self._waiting.popleft()
        if frame is None:
            return None
        place = footage.whole.to_pixel(view.to_room(target.box.centre)) if target else None
        verdict = footage.labels.judge(frame, footage.person, place)
        label = next((it for it in footage.labels.frames[frame] if it.person == footage.person), None)
        if not (label and label.clear):
            return None, verdict
        face = footage.face_of(label)
        box = Box.around(view.to_pixel(angles := footage.whole.to_room(face.centre)), face.w, face.h)
        whole = box.share_inside(view.lens.picture) > 0.999
        return Truth(angles, box, whole, whole, facing=True), verdict


class FootageRunner(Runner):
    """The head starts on the person, and may roam the whole clip. If not `enrolled`, they are picked."""

    def __init__(
        self, plan: Plan, cast: Actors, footage: Footage, enrolled: bool, note: Callable[[str], object]
    ) -> None:
        self._footage, self._enrolled = footage, enrolled
        mounting = Calibration(field_of_view=footage.lens.field_of_view)
        hardware = replace(plan.hardware, fps=min(plan.hardware.fps, footage.rate), mounting=mounting)
        cast = cast if enrolled else replace(cast, matcher=Matcher(cast.matcher.recognizer, {}))
        super().__init__(replace(plan, hardware=hardware), cast, note)
        self.selector.mode = Mode.PRESENTER

    def _script(self) -> Script:
        return Script(self._footage.seconds, None)

    def _mount(self, calibration: Calibration) -> Mount:
        footage, whole = self._footage, self._footage.whole
        corners = whole.to_room((0, 0)), whole.to_room((whole.lens.width, whole.lens.height))
        home = pose_framing(whole.to_room(footage.face_of(footage.first).centre), footage.lens)
        mount = Mount(
            self.rig.link,
            calibration,
            Zone.between(*(pose_framing(it, footage.lens) for it in corners)),
            home,
        )
        for _ in range(round(TO_HOME / 0.1)):
            mount.aim(Goal(self.rig.now(), mount.home))
            self.rig.spend(0.1)
        return mount

    def _log(self, script: Script) -> Log:
        return FootageLog(self._footage, self.mount.reach, self.rig.now(), self.rig.camera.pose_at)

    def _eyes(self, script: Script) -> tuple[Render, See]:
        footage, see = self._footage, self._see()
        if not self._enrolled:
            view = View(footage.lens, self.rig.camera.pose_at(self.rig.now() - 0.1))
            shown = Box(
                *view.to_pixel(footage.whole.to_room(footage.first.body[:2])), *footage.first.body[2:]
            )
            self.pipeline.spot = Spot(*shown.within(footage.lens.picture).centre, self.rig.now() - 0.1)
        return footage.render, see
