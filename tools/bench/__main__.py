"""Run benchmarks by name, or all of them: python -m tools.bench [NAME...]"""

import os
import sys
import tempfile
from pathlib import Path

from tools.bench import accuracy, videos

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (videos.speed, accuracy.wider, accuracy.lfw, videos.david, videos.girl)
}


def main(names: list[str]) -> None:
    if unknown := set(names) - set(BENCHMARKS):
        raise SystemExit(f"No benchmark called {unknown.pop()}. Choose from {', '.join(BENCHMARKS)}.")
    for name in names or BENCHMARKS:
        print(f"\n## {name}: {BENCHMARKS[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["CAMOP_HOME"] = str(Path(scratch, "home"))
            BENCHMARKS[name](Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1:])
