"""Tell the user when camop changes person of its own accord, and why it followed nobody."""

from collections.abc import Callable

from camop.follow.target_selector import Pick, TargetSelector
from camop.tracking.scene import Scene

SETTLED = 0.5  # seconds for which someone is followed before that is worth a word
PICK = "`--pick X,Y,T`, a pixel of their body and the time"


class Commentary:
    def __init__(self, selector: TargetSelector, note: Callable[[str], object]) -> None:
        self._selector, self._note = selector, note
        self._start: float | None = None
        self._told: Pick | None = None
        self._followed = self._anyone = self._any_face = self._any_match = False

    def watch(self, scene: Scene) -> None:
        self._start = scene.time if self._start is None else self._start
        if not self._followed:
            self._followed = scene.target is not None
            self._anyone |= bool(scene.people)
            self._any_face |= any(person.legible for person in scene.people)
            self._any_match |= any(person.name in self._selector.presenters for person in scene.people)
        chosen, target = self._selector.chosen, scene.target
        if chosen and target and chosen is not self._told and scene.time - chosen.since >= SETTLED:
            if self._told:
                who, when = target.name or f"track {target.track}", chosen.since - self._start
                self._note(f"At {when:.1f} s the person who was followed is gone, so it follows {who}.")
            self._told = chosen

    def conclude(self) -> None:
        if not self._followed:
            self._note(f"Nobody was followed: {self._reason()}")

    def _reason(self) -> str:
        wanted = " or ".join(self._selector.presenters[:3])
        if not self._anyone:
            return "no person was found. Use a brighter or closer recording, the right way up."
        if not wanted:
            return f"nobody is enrolled. Use `camop enroll NAME PHOTO`, or {PICK}."
        if self._any_match:
            return f"{wanted} was seen only as a picture, or twice at once. Use {PICK}."
        if not self._any_face:
            return f"no face was large and plain enough to recognise. Use {PICK}."
        return f"no face was that of {wanted}. Enrol them from a clearer or newer picture, or use {PICK}."
