"""Put a model into models/."""

import hashlib
import io
import json
from pathlib import Path

import numpy as np

from camop.core.geometry import Array

MODELS = Path(__file__).parents[2] / "models"


def publish(name: str, content: bytes, folder: Path = MODELS) -> None:
    """Write the model and its hash. The rest of its manifest entry is kept: see its card."""
    file = amend(name, folder, sha256=hashlib.sha256(content).hexdigest())
    file.write_bytes(content)
    print(f"{file.name}: {len(content):,} bytes", flush=True)


def amend(name: str, folder: Path, **fields: object) -> Path:
    """Set fields of a model's manifest entry. The result is the model's file."""
    path = folder / "manifest.json"
    manifest = json.loads(path.read_text())
    entry = manifest["models"].setdefault(name, {"file": f"{name}.npz"})
    entry.update(fields)
    path.write_text(json.dumps(manifest, indent=2) + "\n")
    return folder / str(entry["file"])


def publish_arrays(name: str, arrays: dict[str, Array], folder: Path = MODELS) -> None:
    np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **arrays)
    publish(name, file.getvalue(), folder)
