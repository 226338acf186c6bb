"""The appliance's status, and the telling of it: to the log when it changes, and to systemd all the time."""

from collections.abc import Callable

from camop.follow.commentary import Commentary
from camop.follow.status import Reporter, Status
from camop.follow.step import FrameResult
from camop.follow.target_selector import TargetSelector
from camop.service.head_manager import HeadManager
from camop.service.systemd import Notifier


class StatusReporter:
    def __init__(
        self, selector: TargetSelector, head_manager: HeadManager, tell: Callable[[str], object]
    ) -> None:
        self._selector, self._head_manager, self._tell = selector, head_manager, tell
        self.status = self._shot_status = Status.STARTING
        self._reporting: object = None
        self._told: set[str] = set()
        self._notifier, self._commentary = Notifier(), Commentary(selector, tell)

    def watch(self, shot: FrameResult) -> None:
        head_manager = self._head_manager
        if (head_manager.mount, head_manager.steering) != self._reporting:
            self._reporting = head_manager.mount, head_manager.steering
            self._reporter = Reporter(
                self._selector, head_manager.mount.reach if head_manager.steering else None
            )
        self._commentary.watch(shot.scene)
        self._shot_status = self._reporter.status(shot)

    def forget_shots(self) -> None:
        self._shot_status = Status.STARTING

    def report(self, faults: dict[str, str], obstacle: Status | None) -> None:
        """An `obstacle` is what keeps the loop from looking at all."""
        before, self.status = self.status, obstacle or self._status(faults)
        for fault in faults.values():
            if fault not in self._told:
                self._tell(fault)
        self._told = set(faults.values())
        if self.status is not before and self.status is not Status.STARTING:
            self._tell(self.status)
        self._notifier.alive(self.status)

    def _status(self, faults: dict[str, str]) -> Status:
        arbiter = self._head_manager.arbiter
        reasons = (
            self._head_manager.hindrance,
            not arbiter.following and Status.PAUSED,
            arbiter.manual and self._head_manager.ready and Status.MANUAL,
            "gallery" in faults and self._shot_status is Status.NOBODY_ENROLLED and Status.NO_GALLERY,
        )
        return next((reason for reason in reasons if isinstance(reason, Status)), self._shot_status)
