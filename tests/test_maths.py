from math import cos, sin

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from camop.core.geometry import Box
from camop.core.optics import Angles, Lens, View
from camop.follow.framing import dead_zone, framing_point, pose_framing
from camop.media.scaling import cut
from camop.tracking.kalman import Kalman
from camop.tracking.roi_planner import FACE_SEARCH_ALONE
from camop.tracking.tile_scheduler import FACES, TileScheduler
from camop.vision.align import TEMPLATE, similarity

lenses = st.builds(
    Lens, st.just(1280), st.just(720), st.floats(20, 110), st.floats(0.4, 1), st.floats(-20, 20)
)
poses = st.builds(Angles, st.floats(-170, 170), st.floats(-30, 30))
pixels = st.tuples(st.floats(0, 1280), st.floats(0, 720))


@given(lenses, poses, pixels)
def test_a_pixel_comes_back_from_the_room(lens, pose, pixel):
    view = View(lens, pose)
    assert view.to_pixel(view.to_room(pixel)) == pytest.approx(pixel, abs=1e-4)


def test_the_field_of_view_spans_the_picture_and_up_is_positive():
    view = View(Lens(1280, 720, 102, bend=0.6), Angles(10, 0))
    assert view.to_room((1280, 360)) == pytest.approx((61, 0))
    assert view.to_room((640, 0)).tilt > 0


@given(poses)
def test_the_framing_pose_puts_the_face_on_the_framing_point(face):
    lens = Lens(1280, 720)
    assert View(lens, pose_framing(face, lens)).to_pixel(face) == pytest.approx(framing_point(lens))


def test_the_dead_zone_scales_with_the_width():
    assert dead_zone(Lens(640, 480))[2:] == (36, 36)
    assert dead_zone(Lens(1920, 1080))[2:] == (108, 108)


@given(st.floats(-3, 3), st.floats(0.1, 10), pixels)
def test_alignment_undoes_any_turn_scale_and_shift(turn, scale, shift):
    marks = np.array(TEMPLATE) @ np.array([[cos(turn), sin(turn)], [-sin(turn), cos(turn)]]) * scale + shift
    matrix = similarity(marks.tolist(), TEMPLATE)
    assert marks @ matrix[:, :2].T + matrix[:, 2] == pytest.approx(np.array(TEMPLATE), abs=1e-6)


@given(st.floats(-60, 60), st.sampled_from([10, 30]))
def test_the_filter_learns_a_steady_pace(pace, fps):
    motion = Kalman(0, Angles(0, 5), agility=150)
    for frame in range(1, fps + 1):
        motion.observe(frame / fps, Angles(pace * frame / fps, 5))
    assert motion.velocity == pytest.approx((pace, 0), abs=0.1)


@given(st.integers(-150, 150), st.integers(-150, 150), st.integers(1, 200))
def test_a_cut_is_black_just_where_it_leaves_the_picture(x, y, side):
    region, white = Box(x, y, side, side), np.full((100, 100, 3), 255, np.uint8)
    assert cut(white, region, 64, 64).mean() / 255 == pytest.approx(
        region.share_inside(Box.of(white)), abs=0.03
    )


@given(st.integers(64, 4000), st.integers(64, 2200))
def test_the_search_covers_the_whole_picture_at_its_finest_scale(width, height):
    looks = TileScheduler(width, height, FACES).all
    finest = max(look.width / look.region.w for look in looks)
    regions = [look.region for look in looks if look.width / look.region.w > 0.9 * finest]
    assert finest >= 0.49
    for point in np.random.default_rng(0).uniform((1, 1), (width - 1, height - 1), (50, 2)):
        assert any(region.holds(point) for region in regions)


def test_the_search_is_spread_over_frames():
    search, (relaxed, urgent) = TileScheduler(1280, 720, FACES), FACE_SEARCH_ALONE
    assert max(len(search.rois(i / 30, relaxed / 30, lambda *_: True)) for i in range(30)) == 1
    assert {roi for i in range(8) for roi in search.rois(2 + i / 30, urgent / 30, lambda *_: True)} == set(
        search.all
    )
    unchanged = [roi for i in range(210) for roi in search.rois(3 + i / 30, urgent / 30, lambda *_: False)]
    assert sorted(unchanged) == sorted(search.all)
