"""What the networks are made of: only operators that LiteRT runs fast in int8."""

from torch import Tensor, nn
from torch.nn import functional


class Conv(nn.Module):
    """Convolution, batch norm and ReLU (ReLU6 if `capped`), padded as TFLite's SAME pads an even input."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 1,
        stride: int = 1,
        groups: int = 1,
        act: bool = True,
        capped: bool = True,
    ) -> None:
        super().__init__()
        padding = kernel // 2 if stride == 1 else 0
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, groups=groups, bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        self.stride, self.act, self.capped = stride, act, capped

    def forward(self, x: Tensor) -> Tensor:
        if self.stride == 2:
            half = self.conv.kernel_size[0] // 2
            x = functional.pad(x, (half - 1, half) * 2)
        x = self.norm(self.conv(x))
        return x if not self.act else functional.relu6(x) if self.capped else functional.relu(x)


def pyramid(net: nn.Module, x: Tensor) -> list[Tensor]:
    """A detector's three levels, finest first: up through its stages, and down again through its neck."""
    features = []
    for stage in net.stages:
        x = stage(x)
        features.append(x)
    levels: list[Tensor] = []
    for i in (2, 1, 0):
        lateral = net.laterals[i](features[i])
        x = net.merges[i](lateral if i == 2 else lateral + functional.interpolate(x, scale_factor=2.0))
        levels.insert(0, net.heads[i](net.towers[i](x)))
    return levels
