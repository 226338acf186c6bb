"""Scores from the simulator's truth. docs/simulator.md defines each."""

from collections.abc import Callable
from itertools import groupby, pairwise
from math import dist, hypot
from typing import NamedTuple

import numpy as np

from camop.core.geometry import Array
from camop.core.optics import Angles, Lens, View
from camop.core.zones import Zone
from camop.follow.framing import dead_zone, pose_framing
from camop.follow.step import FrameResult
from camop.sim.ground_truth import Truth, presenter_truth, whose_head
from camop.sim.labels import Target
from camop.sim.scenarios import Script
from camop.tracking.scene import Sighting

Scores = dict[str, float | None]
SAMPLE, JERK_STEP = 0.02, 0.1  # seconds; at finer steps, jerk is only the motor's own ripple
BODY = 3.0  # face widths from a hidden face within which a target is still on that person
AWAY = 1.0  # seconds out of view after which being found again is timed
HANDOVER = 1.0  # seconds for which the camera may stay with the speaker before


class Row(NamedTuple):
    time: float
    decided: float
    pose: Angles
    truth: Truth | None
    target: Target
    miss: tuple[float, float]  # from the framing point to the face, in pixels of a 640-wide picture


class Log:
    def __init__(
        self, script: Script, lens: Lens, reach: Zone, start: float, pose_at: Callable[[float], Angles]
    ) -> None:
        self.script, self.lens, self._reach, self._start, self._pose_at = script, lens, reach, start, pose_at
        self.rows: list[Row] = []
        self._motion: list[Angles] = []

    def add(self, shot: FrameResult, exposed: float) -> None:
        time, view = exposed - self._start, View(self.lens, self._pose_at(exposed))
        while len(self._motion) * SAMPLE <= time:
            self._motion.append(self._pose_at(self._start + len(self._motion) * SAMPLE))
        if not (judged := self._judged(shot, time, view)):
            return
        truth, target = judged
        (x, y), (x0, y0) = (truth.box if truth else self.lens.picture).centre, dead_zone(self.lens).centre
        miss = (x - x0) * 640 / self.lens.width, (y - y0) * 640 / self.lens.width
        self.rows.append(Row(time, shot.decided - self._start, view.pose, truth, target, miss))

    def _judged(self, shot: FrameResult, time: float, view: View) -> tuple[Truth | None, Target] | None:
        """None if the truth of this frame is not known."""
        floor = self.script.floor_at(time) if self.script.turns else None
        script = self.script.led_by(floor.seat) if floor else self.script
        truth = presenter_truth(script, time, view)
        target = _judge(script, shot.scene.target, truth, time, view)
        handing_over = floor and target == "other" and time < self._takings(time)[-1] + HANDOVER
        return truth, "none" if handing_over else target

    def scores(self) -> Scores:
        rows = self.rows
        spans = np.diff([row.time for row in rows], append=self.script.seconds)
        target = np.array([row.target for row in rows])
        in_view = np.array([bool(row.truth and row.truth.in_view) for row in rows])
        reachable = np.array(
            [bool(row.truth and self._reach.holds(pose_framing(row.truth.angles, self.lens))) for row in rows]
        )
        whole = np.array([bool(row.truth and row.truth.whole) for row in rows])
        error = np.array([hypot(*(min(max(abs(part) - 18, 0), 1280) for part in row.miss)) for row in rows])

        def mean(values: Array, when: Array) -> float | None:
            return float(np.average(values[when], weights=spans[when])) if when.any() else None

        squared = mean(error**2, reachable)
        motion = np.array(self._motion)
        jerk = np.diff(motion[:: round(JERK_STEP / SAMPLE)], 3, axis=0) / JERK_STEP**3
        return {
            "following": mean(target == "presenter", in_view),
            "wrong_person_s": float(spans[target == "other"].sum()),
            "in_frame": mean(whole, reachable),
            "error_rms_px": squared and squared**0.5,
            **self._settling(error),
            "reacquire_s": self._reacquire(),
            "turn_s": max(self.turn_delays(), default=None),
            "travel_deg": self._travel(motion, error == 0 if reachable.any() else error >= 0),
            "jerk_rms": float(np.sqrt((jerk**2).sum(axis=1).mean())),
            "seconds": self.script.seconds,
        }

    def turn_delays(self) -> list[float]:
        """From each change of speaker until the new one is the target."""
        takings = self._takings(self.script.seconds)
        found = [(row.time, row.decided) for row in self.rows if row.target == "presenter"]
        return [
            next((decided for time, decided in found if start <= time < end), end) - start
            for start, end in pairwise([*takings[1:], self.script.seconds])
        ]

    def _takings(self, until: float) -> list[float]:
        """When the floor has changed hands. Being given to the first speaker counts."""
        turns = (turn for turn in self.script.turns if not turn.aside)
        starts = [next(run).start for _, run in groupby(turns, lambda turn: turn.seat)]
        return starts[:1] + [start for start in starts[1:] if start <= until]

    def _settling(self, error: Array) -> Scores:
        if not self.script.settles:
            return {"settle_s": None, "overshoot_deg": None}
        outside = np.flatnonzero(error > 0)
        settle = 0.0 if not len(outside) else self.rows[outside[-1] + 1].time if error[-1] == 0 else None
        misses = np.array([row.miss for row in self.rows])
        past = (-misses * np.sign(misses[0]) - 18).max()
        return {"settle_s": settle, "overshoot_deg": self.lens.degrees(max(past, 0) * self.lens.width / 640)}

    def _reacquire(self) -> float | None:
        """The longest wait, over every return."""
        showing = [
            i for i, row in enumerate(self.rows) if row.truth and row.truth.in_view and row.truth.facing
        ]
        waits = []
        for left, back in pairwise(showing):
            if self.rows[back].time - self.rows[left].time > AWAY:
                found = next(
                    (row.decided for row in self.rows[back:] if row.target == "presenter"),
                    self.script.seconds,
                )
                waits.append(
                    0.0 if self.rows[back - 1].target == "presenter" else found - self.rows[back].time
                )
        return max(waits, default=None)

    def _travel(self, motion: Array, framed: Array) -> float | None:
        """From the end of the move that first frames the face, which is given a second to finish."""
        if not framed.any():
            return None
        steps = np.hypot(*np.diff(motion, axis=0).T)[round(self.rows[int(framed.argmax())].time / SAMPLE) :]
        finishing = np.flatnonzero(steps[: round(1 / SAMPLE)] > 1e-4)
        return float(steps[finishing[-1] + 1 if len(finishing) else 0 :].sum())


def _judge(script: Script, target: Sighting | None, truth: Truth | None, time: float, view: View) -> Target:
    if target is None:
        return "none"
    if truth is None or script.presenter is None:
        return "other"
    presenter, gap = script.presenter.at(time), dist(target.box.centre, truth.box.centre) / truth.box.w
    guests = [guest.at(time) for guest in script.guests]
    near = [guest for guest in guests if abs(guest.bearing - presenter.bearing) < 20]
    head = whose_head([presenter, *near], target.box, view) if near else presenter
    if target.seen:
        right = gap < 1 and head is presenter
    else:  # a guess at a hidden presenter may be a little off, but must not have settled on a guest
        right = gap < 1 or (gap < BODY and not (target.measured and head not in (None, presenter)))
    return "presenter" if right else "other"
