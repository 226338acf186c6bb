"""Build models/ from the float checkpoints: `make models`, or `make models ONLY=person`."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from camop.core.geometry import Image
from camop.vision.neural_detector import NeuralDetector
from camop.vision.person_detector import PersonDetector
from tools.train import calibration
from tools.train.balance import balanced
from tools.train.networks import Detector, Recognizer, name_of, trained
from tools.train.person_networks import Appearance, Person
from tools.train.publish import publish
from tools.train.quantise import appearance_graph, detector_graph, quantise, recognizer_graph

# In this order, since each embedding is calibrated on what its detector finds.
RECIPES: tuple[tuple[type, Callable[..., Any], Callable[[], list[Image]]], ...] = (
    (Detector, detector_graph, calibration.scenes),
    (Recognizer, recognizer_graph, lambda: calibration.aligned_faces(NeuralDetector())),
    (Person, detector_graph, calibration.gatherings),
    (Appearance, appearance_graph, lambda: calibration.bodies(PersonDetector())),
)


def main(only: list[str]) -> None:
    for kind, graph, pictures in RECIPES:
        if name_of(network := trained(kind())) in only or not only:
            sample = pictures()
            network = balanced(network, sample) if kind is Appearance else network
            publish(name_of(network), quantise(network, partial(graph, network), sample))


if __name__ == "__main__":
    main(sys.argv[1:])
