import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from camop.vision.classic.detector import IN_WINDOW
from camop.vision.classic.ellipse import outline_strength
from camop.vision.classic.rules import face_like
from camop.vision.classic.windows import HEIGHT, INNER, WIDTH, Level, levels_of, standardised
from camop.vision.npz_models import learnt


def test_the_scan_runs_from_a_half_to_a_tenth_of_the_picture():
    heights = np.array([level.scale * HEIGHT for level in levels_of(np.zeros((480, 640, 3), np.uint8))])
    assert heights == pytest.approx(240 * 0.89 ** np.arange(14))
    assert heights[-1] * 0.89 < 48 <= heights[-1]


@given(st.integers(0, 9999))
def test_likeness_ranks_as_the_squared_error_against_the_average_face_does(seed):
    level, average = (
        Level(np.random.default_rng(seed).uniform(0, 255, (31, 37)).astype(np.float32), 1),
        learnt("classic")["average"],
    )
    errors = ((standardised(level.windows[:, :, *INNER]) - average.ravel()) ** 2).mean(1)
    assert 1 - errors / 2 == pytest.approx(level.correlation(average).ravel(), abs=0.002)


def drawn(hair, eyes):
    grey = np.full((HEIGHT + 8, WIDTH + 8), hair, np.float32)
    grey[10:27, 9:19] = 170
    for x in eyes:
        grey[13:15, x : x + 2] = 0
    return Level(grey, 1)


@pytest.mark.parametrize(
    ("hair", "eyes", "found"), [(70, (9, 17), True), (150, (9, 17), False), (70, (13,), False)]
)
def test_the_rules_want_hair_unlike_the_skin_and_a_pair_of_eyes(hair, eyes, found):
    assert bool(face_like(drawn(hair, eyes), IN_WINDOW[:2].mean(0))) == found


def test_an_outline_is_strongest_on_a_head_shaped_ellipse():
    grey = cv2.ellipse(np.zeros((60, 80), np.float32), (50, 28), (11, 15), 0, 0, 360, 200, -1)
    row, column = np.unravel_index((scores := outline_strength(Level(grey, 1))).argmax(), scores.shape)
    assert (2 * column + WIDTH / 2, 2 * row + HEIGHT / 2) == pytest.approx((50.5, 31.5), abs=1)
