"""Following while LiteRT fails."""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from camop.ptz.mount import Calibration
from camop.sim.runner import Plan, Runner
from tools.bench.casts import mixed_cast, signers_cast
from tools.bench.shell import heading, row
from tools.rigs.breaking import failing

FAILS_AT = 8.0  # seconds
SERVOS = Calibration(backlash=(1.7, 1.7), latency=0.13, motor_lag=0.05)
BOTH = "detector and recognizer"
CASES = [
    ("crossing", "detector", FAILS_AT),
    ("walk", BOTH, FAILS_AT),
    ("crossing", BOTH, FAILS_AT),
    ("walk", BOTH, 0),
    ("crossing", BOTH, 0),
]


def scored(scenario: str, networks: str, start: float, people: str, seed: int) -> tuple[float, ...]:
    """From the very start, enrolment too is without the networks."""
    time = 0.0
    with failing(networks, lambda: time >= start):
        cast = signers_cast.__wrapped__(seed) if people == "signers" else mixed_cast(3 * seed + 2)
        runner, taken_over = Runner(Plan(scenario, seed, calibration=SERVOS), cast), np.inf
        for shot in runner.shots():
            time = runner.log.rows[-1].time
            if cast.detector.name == "cascade" and shot.scene.target and shot.scene.target.seen:
                taken_over = min(taken_over, time - start)
    scores = runner.log.scores()
    return (*(scores[key] or 0 for key in ("following", "in_frame", "wrong_person_s")), taken_over)


def fallback(scratch: Path) -> None:
    """Six seeds of each case with the signers, and three with LFW people enrolled from other photos."""
    heading(
        "Case",
        "`following`, mean",
        "Least",
        "Least `in_frame`",
        "Most `wrong_person_s`",
        "Most s until seen again",
    )
    with ProcessPoolExecutor() as pool:
        for people, seeds in (("signers", range(300, 306)), ("LFW", range(310, 313))):
            for case in CASES:
                jobs = [pool.submit(scored, *case, people, seed) for seed in seeds]
                following, in_frame, wrong, delay = np.array([job.result() for job in jobs]).T
                figures = following.mean(), following.min(), in_frame.min(), wrong.max(), delay.max()
                row("{}: {}, {} failing from {:.0f} s".format(people, *case), figures, 3)
