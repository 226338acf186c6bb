"""Steering by speed alone. The goal never jumps, so the board has no jolt to pass on."""

from math import exp

from camop.core.optics import Angles, Goal

LONGEST_GAP = 0.4  # seconds after which the board has stopped by itself


def advanced(last: Goal, now: float) -> tuple[Angles, float]:
    """Where the board has carried the last goal by now, and in how many seconds."""
    elapsed = min(now - last.time, LONGEST_GAP)
    (pan, tilt), (pan_speed, tilt_speed) = last.angles, last.velocity
    return Angles(pan + pan_speed * elapsed, tilt + tilt_speed * elapsed), elapsed


def eased(old: Angles, new: Angles, elapsed: float, softness: float) -> Angles:
    kept = exp(-elapsed / softness)
    return Angles(new.pan + kept * (old.pan - new.pan), new.tilt + kept * (old.tilt - new.tilt))
