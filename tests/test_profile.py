"""The firmware's motion profile, as plain maths."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from motion import FINE, RATE, Axis

goals = st.tuples(st.integers(-(10**6), 10**6), st.integers(-(10**6), 10**6), st.integers(0, 399))
orders = st.lists(st.tuples(st.none() | goals, st.integers(1, 80)), min_size=1, max_size=12)


def degrees(axis):
    return axis.position / FINE / 1000


@given(orders, st.integers(5, 200), st.integers(50, 2000), st.integers(8, 100), st.integers(0, 90))
def test_no_run_of_commands_passes_a_limit(orders, speed, acceleration, jerk_share, travel):
    jerk = acceleration * jerk_share
    axis = Axis(-travel, travel / 2, speed, acceleration, jerk)
    path = [0.0] * 3
    for goal, steps in orders:
        for _ in range(steps):
            axis.chase(*goal) if goal else axis.step(0)
            path.append(degrees(axis))
            assert abs(axis.total) < 2**30  # a small integer on a Pico
    assert -travel <= min(path) <= max(path) <= travel / 2
    for order, limit in enumerate((speed, acceleration, jerk), 1):
        rounding = (2 * RATE) ** order / FINE / 1000
        assert np.abs(np.diff(path, order)).max() * RATE**order <= limit + rounding


@given(st.integers(-80_000, 80_000))
def test_a_move_ends_exactly_on_its_goal_with_no_overshoot(goal):
    axis, path = Axis(-80, 80, 90, 500, 12500), []
    for _ in range(200):
        axis.chase(goal, 0, 0)
        path.append(axis.position)
    assert path[-1] == goal * FINE
    assert max(map(abs, path)) == abs(goal) * FINE


@given(st.integers(-40_000, 40_000))
def test_a_steady_walk_is_followed_with_no_lag(speed):
    axis = Axis(-80, 80, 90, 500, 12500)
    for step in range(150):
        axis.chase(0, speed, step * 1000 // RATE)
    assert abs(degrees(axis) - speed / 1000 * 1.5) < 0.01
