"""The recognizer with its last inner layer laid open: it holds the smile and the age that identity omits."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from camop.core.geometry import Image
from camop.vision.classifier import Classifier
from camop.vision.litert import NetworkError, Output
from camop.vision.recognizer import AlignedFace, NeuralRecognizer

FORMAT = 1  # of what a head's file says about itself


class OpenRecognizer(NeuralRecognizer):
    """Its portraits have `looks`, at no further cost."""

    def __init__(self, threads: int = 1, folder: Path | None = None) -> None:
        super().__init__(threads, folder, _opened)

    def label(self, **more: object) -> str:
        """For the description field of a head that is trained on these looks."""
        return json.dumps({"format": FORMAT, "recognizer": self.hash, **more})

    def head(
        self, content: bytes, source: object, cure: str = "Train it again."
    ) -> tuple[Classifier, dict[str, Any]]:
        """A head that was trained on these looks, and its label."""
        from ai_edge_litert.schema_py_generated import Model

        try:
            head = Classifier(content)
            label = json.loads(Model.GetRootAs(content).Description())
            version, recognizer = label["format"], label["recognizer"]
        except (NetworkError, ValueError, TypeError, KeyError) as error:
            raise NetworkError(f"{source}: not a network that camop trained. {cure}") from error
        if version > FORMAT:
            raise NetworkError(f"{source}: written by a newer camop. Upgrade camop.")
        if recognizer != self.hash:
            raise NetworkError(f"{source}: trained for another recognizer. {cure}")
        return head, label

    def _portrait(self, crop: Image, outputs: list[Output]) -> AlignedFace:
        return replace(super()._portrait(crop, outputs), looks=outputs[0].all())


def _opened(content: bytes) -> bytes:
    from ai_edge_litert.schema_py_generated import BuiltinOperator
    from ai_edge_litert.tools.flatbuffer_utils import convert_object_to_bytearray, read_model_from_bytearray

    model = read_model_from_bytearray(content)
    (graph,) = model.subgraphs
    sums = [
        op for op in graph.operators if model.operatorCodes[op.opcodeIndex].builtinCode == BuiltinOperator.ADD
    ]
    graph.outputs, model.signatureDefs = [*graph.outputs, *sums[-1].outputs], None
    return bytes(convert_object_to_bytearray(model))
