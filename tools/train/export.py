"""Build models/ from the float checkpoints: `make models`."""

from functools import partial

from camop.vision.neural_detector import NeuralDetector
from tools.train import calibration, networks
from tools.train.publish import publish
from tools.train.quantise import detector_graph, quantise, recognizer_graph


def main() -> None:
    detector = networks.trained(networks.Detector())
    publish("detector", quantise(detector, partial(detector_graph, detector), calibration.scenes()))
    recognizer = networks.trained(networks.Recognizer())
    faces = calibration.aligned_faces(NeuralDetector())
    publish("recognizer", quantise(recognizer, partial(recognizer_graph, recognizer), faces))


if __name__ == "__main__":
    main()
