"""Build models/ from the float checkpoints: `make models`."""

import hashlib
import json
from functools import partial
from pathlib import Path

from camop.faces.detector import Detector
from tools.train import calibration, networks
from tools.train.quantise import detector_graph, quantise, recognizer_graph

MODELS = Path(__file__).parents[2] / "models"


def publish(name: str, content: bytes) -> None:
    """Write the model and its hash. The rest of its manifest entry is kept: see its card."""
    path = MODELS / "manifest.json"
    manifest = json.loads(path.read_text())
    entry = manifest["models"][name]
    (MODELS / entry["file"]).write_bytes(content)
    entry["sha256"] = hashlib.sha256(content).hexdigest()
    path.write_text(json.dumps(manifest, indent=2) + "\n")
    print(f"{entry['file']}: {len(content):,} bytes")


def main() -> None:
    detector = networks.trained(networks.Detector())
    publish("detector", quantise(detector, partial(detector_graph, detector), calibration.scenes()))
    recognizer = networks.trained(networks.Recognizer())
    faces = calibration.aligned_faces(Detector())
    publish("recognizer", quantise(recognizer, partial(recognizer_graph, recognizer), faces))


if __name__ == "__main__":
    main()
