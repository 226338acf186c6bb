"""Run benchmarks by name, or all of them: python -m tools.bench [NAME...]"""

import os
import sys
import tempfile
from pathlib import Path

from tools.bench import (
    aarch64,
    accuracy,
    archive,
    console,
    detectors,
    eigenfaces,
    endurance,
    fallback,
    firmware,
    footage,
    footage_rivals,
    peers,
    people,
    presenters,
    recognition,
    signals,
    studio,
    timings,
    videos,
)

BENCHMARKS = {
    benchmark.__name__: benchmark
    for group in (
        (videos.speed, peers.peers, accuracy.wider, accuracy.sizes, videos.david, videos.girl),
        (studio.crossing, studio.calibration, studio.noise, studio.controllers, studio.scenarios),
        (firmware.firmware, endurance.soak, endurance.endurance, console.sync, console.viewers),
        (aarch64.aarch64, detectors.detectors, fallback.fallback),
        (
            recognition.lfw,
            recognition.blur,
            recognition.strangers,
            recognition.fairness,
            recognition.describe,
            recognition.search,
        ),
        (presenters.presenters, eigenfaces.eigenfaces),
        (timings.commands, timings.growth, timings.calls, timings.routes),
        (*footage.BENCHMARKS, footage_rivals.rivals, peers.room_speed),
        people.BENCHMARKS,
        archive.BENCHMARKS,
        signals.BENCHMARKS,
    )
    for benchmark in group
}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(BENCHMARKS):
        raise SystemExit(f"No benchmark called {unknown.pop()}. Choose from {', '.join(BENCHMARKS)}.")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for name in names or BENCHMARKS:
        print(f"\n## {name}: {BENCHMARKS[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["CAMOP_HOME"] = str(Path(scratch, "home"))
            BENCHMARKS[name](Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1:])
