"""Replay the PyTorch networks as NHWC TensorFlow calls, and convert those to full-int8 TFLite."""

import os
import warnings
from collections.abc import Callable, Sequence

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")  # errors alone; it is read on import

import numpy as np
import tensorflow as tf
import torch
from torch import Tensor, nn

from camop.core.geometry import Image
from tools.train.layers import Conv
from tools.train.networks import Bottleneck, Detector, Recognizer
from tools.train.person_networks import Appearance, Person, UniversalBottleneck

Graph = Callable[[tf.Tensor], list[tf.Tensor]]


def fold(weight: Tensor, norm: nn.Module) -> tuple[Tensor, Tensor]:
    """The weight and bias of a convolution with the batch norm after it folded in."""
    gain = norm.weight * (norm.running_var + norm.eps).rsqrt()
    return weight * gain[:, None, None, None], norm.bias - norm.running_mean * gain


def convolve(x: tf.Tensor, weight: Tensor, bias: Tensor, stride: int = 1, padding: str = "SAME") -> tf.Tensor:
    strides = [1, stride, stride, 1]
    if weight.shape[1] == 1:
        x = tf.nn.depthwise_conv2d(x, weight.permute(2, 3, 0, 1).numpy(), strides, padding)
    else:
        x = tf.nn.conv2d(x, weight.permute(2, 3, 1, 0).numpy(), strides, padding)
    return tf.nn.bias_add(x, bias.numpy())


def replay(module: nn.Module, x: tf.Tensor) -> tf.Tensor:
    if isinstance(module, Conv):
        x = convolve(x, *fold(module.conv.weight, module.norm), module.stride)
        return x if not module.act else tf.nn.relu6(x) if module.capped else tf.nn.relu(x)
    if isinstance(module, Bottleneck | UniversalBottleneck):
        return x + replay(module.body, x) if module.skip else replay(module.body, x)
    for layer in module:
        x = replay(layer, x)
    return x


def doubled(x: tf.Tensor) -> tf.Tensor:
    """Nearest-neighbour upsampling with no size baked in, so that the file takes any input."""
    return tf.nn.depth_to_space(tf.concat([x] * 4, axis=-1), 2)


def detector_graph(net: Detector | Person, x: tf.Tensor) -> list[tf.Tensor]:
    features = []
    for stage in net.stages:
        x = replay(stage, x)
        features.append(x)
    outputs: list[tf.Tensor] = []
    for i in (2, 1, 0):
        lateral = replay(net.laterals[i], features[i])
        x = replay(net.merges[i], lateral if i == 2 else lateral + doubled(x))
        tower, head = replay(net.towers[i], x), net.heads[i]
        parts = zip(head.weight.split(net.parts), head.bias.split(net.parts), strict=True)
        outputs[:0] = [convolve(tower, weight, bias) for weight, bias in parts]
    return outputs


def recognizer_graph(net: Recognizer, x: tf.Tensor) -> list[tf.Tensor]:
    pooled = convolve(replay(net.trunk, x), *fold(net.pool[:, None], net.norm), padding="VALID")
    scale = net.project.out_features**-0.5
    return [convolve(pooled, net.project.weight[..., None, None] * scale, net.project.bias * scale)]


def appearance_graph(net: Appearance, x: tf.Tensor) -> list[tf.Tensor]:
    middle = replay(net.stages[:2], x)
    levels = map(replay, net.wide, (middle, replay(net.stages[2], middle)))
    pooled = [tf.nn.avg_pool2d(level, list(level.shape[1:3]), 1, "VALID") for level in levels]
    return [replay(net.project, tf.concat(pooled, axis=-1))]


def check_replay(net: nn.Module, graph: Graph, batch: np.ndarray) -> None:
    """Raises unless the TensorFlow graph computes what the PyTorch network does."""
    levels = net(torch.from_numpy(batch).permute(0, 3, 1, 2))
    expected = torch.cat([level.flatten() for level in levels]).numpy()
    replayed = np.concatenate([output.numpy().transpose(0, 3, 1, 2).ravel() for output in graph(batch)])
    np.testing.assert_allclose(replayed, expected, atol=2e-3)


def quantise(net: nn.Module, graph: Graph, pictures: Sequence[Image]) -> bytes:
    """A full-int8 model, its ranges calibrated on `pictures`, which share one size."""
    batches = [(picture[None] / 127.5 - 1).astype(np.float32) for picture in pictures]
    batches[0][0, 0, :2] = [[-1], [1]]  # camop feeds the pixel minus 128, which needs the whole range seen
    check_replay(net, graph, batches[0])
    function = tf.function(graph, autograph=False)
    concrete = function.get_concrete_function(tf.TensorSpec(batches[0].shape, name="image"))
    converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete], function)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([batch] for batch in batches)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    with warnings.catch_warnings(action="ignore"):  # it misses statistics, which `pictures` stand in for
        return bytes(converter.convert())
