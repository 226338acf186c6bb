"""Write trained layers as a full-int8 TFLite file, by LiteRT's own schema, with no converter."""

from collections.abc import Sequence

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools.flatbuffer_utils import convert_object_to_bytearray

from camop.core.geometry import Array
from camop.people.training.mlp import Layer, activations

TYPES = {"int8": schema.TensorType.INT8, "int32": schema.TensorType.INT32}


def to_tflite(layers: Sequence[Layer], examples: Array, description: str = "") -> bytes:
    """`examples` of the input set the ranges."""
    tensors, buffers, operators = list[object](), [schema.BufferT()], []

    def tensor(shape: Sequence[int], scale: float, zero: int = 0, values: Array | None = None) -> int:
        if values is not None:
            buffers.append(schema.BufferT(data=np.frombuffer(values.tobytes(), np.uint8)))
        tensors.append(
            schema.TensorT(
                name=str(len(tensors)),
                shape=list(shape),
                type=TYPES["int8" if values is None else values.dtype.name],
                buffer=0 if values is None else len(buffers) - 1,
                quantization=schema.QuantizationParametersT(scale=[scale], zeroPoint=[zero]),
            )
        )
        return len(tensors) - 1

    ranges = [_range(values) for values in activations(layers, examples)]
    last = tensor((1, examples.shape[1]), *ranges[0])
    for i, (weights, bias) in enumerate(layers):
        step = float(np.abs(weights).max()) / 127
        bias_step = step * ranges[i][0]
        inputs = [
            last,
            tensor(weights.T.shape, step, values=np.rint(weights.T / step).astype(np.int8)),
            tensor(bias.shape, bias_step, values=np.rint(bias / bias_step).astype("<i4")),
        ]
        last = tensor((1, len(bias)), *ranges[i + 1])
        bend = (
            schema.ActivationFunctionType.RELU if i + 1 < len(layers) else schema.ActivationFunctionType.NONE
        )
        operators.append(
            schema.OperatorT(
                inputs=inputs,
                outputs=[last],
                builtinOptionsType=schema.BuiltinOptions.FullyConnectedOptions,
                builtinOptions=schema.FullyConnectedOptionsT(fusedActivationFunction=bend),
            )
        )
    code = schema.BuiltinOperator.FULLY_CONNECTED
    model = schema.ModelT(
        version=3,
        operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code, version=4)],
        subgraphs=[schema.SubGraphT(tensors=tensors, inputs=[0], outputs=[last], operators=operators)],
        buffers=buffers,
        description=description,
    )
    return bytes(convert_object_to_bytearray(model))


def _range(values: Array) -> tuple[float, int]:
    """The scale and zero point that span the values, and zero."""
    low, high = min(float(values.min()), 0.0), max(float(values.max()), 1e-6)
    scale = (high - low) / 255
    return scale, round(-128 - low / scale)
