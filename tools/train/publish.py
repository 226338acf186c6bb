"""Put a model into models/."""

import hashlib
import io
import json
from pathlib import Path

import numpy as np

from camop.geometry import Array

MODELS = Path(__file__).parents[2] / "models"


def publish(name: str, content: bytes) -> None:
    """Write the model and its hash. The rest of its manifest entry is kept: see its card."""
    path = MODELS / "manifest.json"
    manifest = json.loads(path.read_text())
    entry = manifest["models"].setdefault(name, {"file": f"{name}.npz"})
    (MODELS / entry["file"]).write_bytes(content)
    entry["sha256"] = hashlib.sha256(content).hexdigest()
    path.write_text(json.dumps(manifest, indent=2) + "\n")
    print(f"{entry['file']}: {len(content):,} bytes", flush=True)


def publish_arrays(name: str, arrays: dict[str, Array]) -> None:
    np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **arrays)
    publish(name, file.getvalue())
