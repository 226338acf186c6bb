"""Start a trunk from the weights that timm trained on ImageNet."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from camop.errors import CamopError

SOURCE = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
MEAN, SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # it was fed (pixel - mean) / spread
STEM = "0.0", "0.1", "1.0", "1.1"  # its blocks that follow the first convolution in our first stage
LAYERS = "dw_start", "pw_exp", "dw_mid", "pw_proj"  # its names for those of a bottleneck


def load_trunk(stages: nn.ModuleList, path: Path) -> None:
    try:
        theirs = load_file(path)
        stages.load_state_dict({name: theirs[_their_name(name)] for name in stages.state_dict()})
    except (SafetensorError, KeyError, RuntimeError) as error:
        raise CamopError(f"{path}: not the ImageNet weights. Give model.safetensors of {SOURCE}.") from error
    # Our input runs from -1 to 1, so the difference is folded into the first layer.
    first = stages[0][0]
    weight = first.conv.weight.detach()
    mean, spread = (weight.new_tensor(it)[:, None, None] for it in (MEAN, SPREAD))
    first.norm.running_mean -= (weight * (0.5 - mean) / spread).sum((1, 2, 3))
    weight *= 0.5 / spread


def _their_name(ours: str) -> str:
    stage, block, *layer, part, tensor = ours.split(".")
    if layer:
        where, norm = f"blocks.{int(stage) + 1}.{block}.{LAYERS[int(layer[1])]}", "bn"
    elif block != "0":
        where, norm = f"blocks.{STEM[int(block) - 1]}", "bn1"
    else:
        return f"{'conv_stem' if part == 'conv' else 'bn1'}.{tensor}"
    return f"{where}.{'conv' if part == 'conv' else norm}.{tensor}"
