"""The maths of calibration: a motor's response and a lens, each fitted to image motion."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import ClassVar

import numpy as np

from camop.core.geometry import Array
from camop.core.optics import Angles, Lens, View

DELAYS = np.arange(-0.02, 0.7, 0.01)
# A motor is its lag, dead band and backlash. The search starts this wide, and closes in on the best.
USUAL, SPREAD, ROUNDS = np.array([0.04, 0.6, 1.2]), np.array([0.04, 0.6, 1.2]), 7
GRID = np.array(list(product(np.linspace(-1, 1, 5), repeat=3)))


@dataclass(frozen=True)
class Response:
    STEP: ClassVar[float] = 0.01  # seconds between the driven angles that are fitted

    delay: float
    slack: float
    agreement: float  # the share of the picture's motion that the fit explains
    steady: Array  # which corners moved with the head alone
    flow: Array  # pixels a degree, for each of those


def fit_response(driven: Array, times: Array, shifts: Array) -> Response:
    """Find the slack, lag and delay that best turn `driven` angles into `shifts` (time, corner, xy)."""
    shifts = shifts - shifts.mean(axis=0)
    motion = np.median(shifts, axis=1)
    motion -= motion.mean(axis=0)
    motor, delays = USUAL, DELAYS
    for round_ in range(ROUNDS):
        motors = np.maximum(motor + GRID * SPREAD * 0.6**round_, 0)
        angles = _turned(driven, motors)
        # Every delay at once: each is a way of sampling the turned angles at the frames' times.
        index = np.clip((times - delays[:, None]) / Response.STEP, 0, len(driven) - 1.001)
        whole, share = index.astype(int), (index % 1)[..., None]
        seen = angles[whole] * (1 - share) + angles[whole + 1] * share  # delay, time, motor
        seen -= seen.mean(axis=1, keepdims=True)
        explained = ((motion.T @ seen) ** 2).sum(axis=1) / ((seen**2).sum(axis=1) + 1e-9)
        d, m = np.unravel_index(explained.argmax(), explained.shape)
        motor, delay, angle = motors[m], delays[d], seen[d, :, m]
        delays = delay + np.linspace(-0.04, 0.04, 21) * 0.6**round_
    flow = np.einsum("t,tcx->cx", angle, shifts) / (angle @ angle + 1e-9)
    stray = (shifts - angle[:, None, None] * flow).std(axis=0).sum(axis=1)
    steady = stray <= 1.5 * np.median(stray)
    agreement = float(explained.max() / ((motion**2).sum() + 1e-9))
    return Response(
        float(delay + motor[0]), round(float(motor[1:].sum()), 2), agreement, steady, flow[steady]
    )


def _turned(driven: Array, motors: Array) -> Array:
    """The angles of each motor over time."""
    lag, half_dead, half_play = motors[:, 0], motors[:, 1] / 2, motors[:, 2] / 2
    closed = Response.STEP / (lag + Response.STEP)  # so that it trails a steady turn by exactly its lag
    shaft = output = np.full(len(motors), driven[0])
    history = np.empty((len(driven), len(motors)))
    for i, angle in enumerate(driven):
        shaft = shaft + closed * (np.minimum(np.maximum(shaft, angle - half_dead), angle + half_dead) - shaft)
        history[i] = output = np.minimum(np.maximum(output, shaft - half_play), shaft + half_play)
    return history


def fit_lens(width: int, height: int, pose: Angles, flows: Sequence[tuple[Array, Array]]) -> Lens:
    """The lens that best explains how corners moved for a degree of pan, and of tilt. Gauss-Newton."""

    def misses(guess: Array) -> Array:
        view = View(Lens(width, height, *guess.tolist()), pose)
        rows = []
        for (points, flow), turn in zip(flows, np.eye(2) / 2, strict=True):
            before, after = (View(view.lens, Angles(*(pose + side * turn).tolist())) for side in (-1, 1))
            places = [view.to_room(point) for point in points.tolist()]
            rows.append(np.array([np.subtract(after.to_pixel(p), before.to_pixel(p)) for p in places]) - flow)
        return np.concatenate(rows).ravel()

    guess, nudges = np.array([70.0, 0.8, 0.0]), np.diag([0.1, 0.01, 0.1])  # field of view, bend, roll
    for _ in range(8):
        miss = misses(guess)
        slopes = np.stack([(misses(guess + nudge) - miss) / nudge.sum() for nudge in nudges], axis=1)
        weight = 1 / np.hypot(1, miss / (3 * np.median(np.abs(miss)) + 1e-6))
        change = np.linalg.lstsq(slopes * weight[:, None], -miss * weight, rcond=None)[0]
        guess = np.clip(
            guess + np.clip(change, (-20, -0.3, -20), (20, 0.3, 20)), (5, 0.05, -45), (150, 1, 45)
        )
    return Lens(width, height, *guess.tolist())
