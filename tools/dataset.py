"""Where training and the benchmarks find their pictures."""

import os
from pathlib import Path


def dataset(name: str) -> Path:
    path = Path(os.environ.get("CAMOP_DATA", ""), name)
    if "CAMOP_DATA" not in os.environ or not path.exists():
        raise SystemExit(f"Set CAMOP_DATA to a folder that holds {name}: see docs/benchmarks.md.")
    return path
