from contextlib import closing
from itertools import product
from random import Random

import numpy as np
import pytest

from camop.errors import CamopError
from camop.ptz.calibrate import calibrate
from camop.ptz.mount import Calibration
from camop.sim.camera import Hardware
from camop.sim.hardware import VirtualHardware
from camop.sim.renderer import Renderer
from camop.sim.scenarios import still


def measure(cast, hardware, spoil=lambda image: image, jammed=None):
    script = still(Random(3))
    studio = Renderer(script, hardware.mounting.lens(480, 270), cast.presenter, cast.guests, 3)
    with closing(VirtualHardware(hardware, 3)) as rig:
        poses = []

        def render(time, pose, turning):
            poses.append(pose)
            return spoil(studio.render(time, pose, turning))

        if jammed is not None:
            rig.board.motors[jammed].jammed = True
        found = calibrate(rig.film(render, 60), rig.link, rig.now)
    assert np.ptp(poses, axis=0).max() <= 5
    return found


@pytest.mark.parametrize(("swapped", "pan", "tilt"), list(product((False, True), (1, -1), (1, -1))))
def test_every_wiring_is_found(cast, swapped, pan, tilt):
    truth = Calibration(swapped, (pan, tilt), roll=4 * pan)
    found = measure(cast, Hardware("servo", mounting=truth))
    assert (found.swapped, found.signs) == (swapped, (pan, tilt))
    assert found.roll == pytest.approx(truth.roll, abs=0.5)
    assert found.field_of_view == pytest.approx(62, rel=0.03)
    assert found.backlash == pytest.approx((1.7, 1.7), abs=0.2)


def test_a_wide_lens_and_the_latency_of_a_camera_with_no_stamps_are_found(cast):
    truth = Calibration(field_of_view=102, bend=0.6)
    found = measure(cast, Hardware("stepper", latency=0.25, stamped=False, mounting=truth))
    assert found.lens(640, 360).focal == pytest.approx(truth.lens(640, 360).focal, rel=0.03)
    assert found.bend == pytest.approx(0.6, abs=0.1)
    assert found.latency == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        ({"jammed": 0}, "pan motor does not move"),
        ({"jammed": 1}, "tilt motor does not move"),
        ({"spoil": lambda image: image // 30}, "too dark"),
        (
            {"spoil": lambda image: np.random.default_rng(0).integers(125, 132, image.shape, np.uint8)},
            "too blank",
        ),
    ],
)
def test_it_says_what_is_wrong(cast, trouble, message):
    with pytest.raises(CamopError, match=message):
        measure(cast, Hardware(), **trouble)
