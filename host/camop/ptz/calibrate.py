"""Measure the head by wiggling it and watching the picture move."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import cos, sin, tau

import numpy as np

from camop.core.geometry import Array
from camop.core.optics import Angles, Goal
from camop.errors import CamopError
from camop.media.flow import Corners, too_dark
from camop.media.frame import Frame
from camop.ptz.calibration_fit import Response, fit_lens, fit_response
from camop.ptz.interface import Head
from camop.ptz.mount import USUAL_MOTOR_LAG, Calibration

AMPLITUDE = 2.0  # degrees each way
WAVES = (
    2.0,
    0.8,
    0.8,
)  # seconds each. Two paces tell latency, which costs time, from slack, which costs angle
REST = 0.7
FEWEST_CORNERS = 15
LEAST_MOTION = 0.004  # of the picture's width for a degree; the widest lens gives twice this


@dataclass
class Wiggle:
    """What was seen while one axis moved."""

    points: Array
    response: Response
    delivery: float | None  # from exposure to arrival, if the camera says


def calibrate(frames: Iterator[Frame], head: Head, now: Callable[[], float]) -> Calibration:
    assert head.info
    first = _next(frames)
    centre = head.pose_at(now())
    wiggles = [_wiggle(axis, centre, frames, head, now) for axis in (0, 1)]
    ways = [np.median(wiggle.response.flow, axis=0) for wiggle in wiggles]
    across = [abs(x) > abs(y) for x, y in ways]
    if across[0] == across[1]:
        raise CamopError("Both motors move the picture the same way. Check how the head is put together.")
    pan, tilt = (0, 1) if across[0] else (1, 0)
    # Turning right moves the picture left, and turning up moves it down.
    found = Calibration(
        swapped=pan == 1, signs=(1 if ways[pan][0] < 0 else -1, 1 if ways[tilt][1] > 0 else -1)
    )
    flows = [
        (wiggles[i].points, wiggles[i].response.flow * sign)
        for i, sign in zip((pan, tilt), found.signs, strict=True)
    ]
    lens = fit_lens(first.image.shape[1], first.image.shape[0], found.to_room(centre), flows)
    delay = float(np.mean([wiggle.response.delay for wiggle in wiggles]))
    delivery = wiggles[pan].delivery
    return replace(
        found,
        roll=round(lens.roll, 2),
        field_of_view=round(lens.field_of_view, 2),
        bend=round(lens.bend, 3),
        backlash=(wiggles[pan].response.slack, wiggles[tilt].response.slack),
        latency=round(delay + (delivery or 0), 4),
        motor_lag=round(USUAL_MOTOR_LAG[head.info.motors] if delivery is None else delay, 4),
    )


def _wiggle(
    axis: int, centre: Angles, frames: Iterator[Frame], head: Head, now: Callable[[], float]
) -> Wiggle:
    frame = _next(frames)
    if too_dark(frame.image):
        raise CamopError(
            "The picture is too dark to calibrate. Turn the lights on, or take the lens cap off."
        )
    corners = Corners(frame.image, 480, 120)
    if len(corners.points) < FEWEST_CORNERS:
        raise CamopError("The scene is too blank to calibrate. Point the camera at something with detail.")
    start, times, deliveries, shifts = now(), [], [], []
    driven: list[float] = []
    while (elapsed := now() - start) < sum(WAVES) + REST:
        offset, speed = _wave(elapsed)
        unit = np.eye(2)[axis]
        head.aim(Goal(now(), Angles(*(centre + offset * unit)), Angles(*(speed * unit))))
        frame = _next(frames)
        times.append(frame.time if frame.exposed is None else frame.exposed)
        deliveries += [] if frame.exposed is None else [frame.time - frame.exposed]
        shifts.append(corners.find_in(frame.image) - corners.points)
        while (moment := start + len(driven) * Response.STEP) < now() - 0.06:  # the head forgets old poses
            driven.append(head.pose_at(moment)[axis])
    head.aim(None)
    kept = ~np.isnan(np.array(shifts)).any(axis=(0, 2))
    if kept.sum() < FEWEST_CORNERS:
        raise CamopError("The scene changed too much to calibrate. Keep the view clear and the light steady.")
    response = fit_response(np.array(driven), np.array(times) - start, np.array(shifts)[:, kept])
    if (
        np.median(np.hypot(*response.flow.T)) < LEAST_MOTION * frame.image.shape[1]
        or response.agreement < 0.9
    ):
        name = Angles._fields[axis]
        raise CamopError(
            f"The {name} motor does not move the picture. Check its wire, its pin and its power."
        )
    return Wiggle(
        corners.points[kept][response.steady], response, float(np.mean(deliveries)) if deliveries else None
    )


def _wave(elapsed: float) -> tuple[float, float]:
    for period in WAVES:
        if elapsed < period:
            phase = tau * elapsed / period
            return AMPLITUDE * sin(phase), AMPLITUDE * cos(phase) * tau / period
        elapsed -= period
    return 0.0, 0.0


def _next(frames: Iterator[Frame]) -> Frame:
    if (frame := next(frames, None)) is None:
        raise CamopError("The camera stopped during calibration. Check its cable.")
    return frame
