"""Long runs: memory, aim and latency must be at the end as they were at the start."""

import os
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from camop.follow.arbiter import Arbiter
from camop.follow.controllers import CONTROLLERS
from camop.follow.step import operate
from camop.ptz.mount import Calibration, Mount
from camop.sim.camera import Hardware
from camop.sim.detections import detections_only
from camop.sim.hardware import VirtualHardware
from tools.bench.live import laps, metered, own_megabytes
from tools.bench.shell import heading, row

HOUR = 3600


def soak(scratch: Path) -> None:
    """Eight simulated hours with detections only, on servos."""
    script, calibration = laps(), Calibration(backlash=(1.7, 1.7), latency=0.13, motor_lag=0.05)
    assert script.presenter
    heading("Hour", "Aim, RMS degrees", "Mean", "Pose error, RMS degrees", "Latency, ms", "MB")
    with closing(VirtualHardware(Hardware(), 0)) as rig:
        render, see = detections_only(script, calibration.lens(*script.sensor), 0, rig)
        mount, arbiter, start = Mount(rig.link, calibration), Arbiter(rig.now), rig.now()
        arbiter.take(mount, partial(CONTROLLERS["camop"], mount, "normal"))
        hour, sums = 1, np.zeros(5)
        for frame in rig.film(render, 8 * HOUR + 1):
            shot = operate(frame, see, arbiter.direct, mount, rig.now)
            time, pan = shot.scene.time - start, rig.camera.pose_at(shot.scene.time).pan
            miss = script.presenter.at(time).bearing - pan
            sums += (1, miss**2, miss, (shot.view.pose.pan - pan) ** 2, shot.decided - shot.scene.time)
            if time >= hour * HOUR:
                squared, mean, pose, latency = sums[1:] / sums[0]
                figures = (squared**0.5, mean, pose**0.5, 1000 * latency, own_megabytes(os.getpid()))
                row(hour, figures, 3)
                hour, sums = hour + 1, np.zeros(5)


def endurance(scratch: Path) -> None:
    """Twenty real minutes of `camop run` at 640x360, recording."""
    heading("Minutes", "Frames a second", "Following", "Aim, RMS degrees", "Latency, ms", "MB")
    with metered(scratch / "home", (640, 360)) as meter:
        meter.box.call("record", {"on": True})
        for minute in range(2, 21, 2):
            it = meter.measure(120)
            figures = (it.fps, it.following, it.error, np.median(it.latencies), it.megabytes)
            row(minute, figures, 3)
