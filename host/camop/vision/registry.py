"""All seven detectors, by name. Each is imported only when it is asked for."""

from camop.vision.detector import Detector

CLASSIC = ("average", "rules", "ellipse", "mlp", "combined")
NAMES = ("neural", "cascade", *CLASSIC)


def detector_called(name: str, threads: int = 1) -> Detector:
    if name == "neural":
        from camop.vision.neural_detector import NeuralDetector

        return NeuralDetector(threads)
    if name == "cascade":
        from camop.vision.cascade.detector import Cascade

        return Cascade()
    from camop.vision.classic.detector import Classic

    return Classic(name)
