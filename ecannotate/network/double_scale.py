"""DAttProt's double-scale attention: one distribution over positions and scales."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ecannotate.network.config import HeadConfig
from ecannotate.network.layers import Dropout

_REFINER_DROPOUT = 0.3


class Scale(nn.Module):
    """The feature of the `size` residues around each position."""

    def __init__(self, inputs: int, size: int, channels: int, outputs: int):
        super().__init__()
        self.size = size
        self.convolution = nn.Conv1d(inputs, channels, size)
        self.narrow = nn.Linear(channels, outputs)
        self.norm = nn.LayerNorm(outputs)

    def forward(self, x: Tensor) -> Tensor:
        padded = F.pad(x, (0, 0, (self.size - 1) // 2, self.size // 2))
        # As an image one row high, the input stays channels-last and is not copied.
        weight = self.convolution.weight[:, :, None]
        local = F.conv2d(padded[:, None].permute(0, 3, 1, 2), weight, self.convolution.bias)
        activated = F.relu(local[:, :, 0].mT / math.sqrt(self.size))
        feature: Tensor = self.norm(self.narrow(activated).float())
        return feature


class Refiner(nn.Module):
    """A non-linear correction to the bottleneck. It adds nothing until it is trained."""

    def __init__(self, inputs: int, hidden: int, outputs: int):
        super().__init__()
        self.up = nn.Linear(inputs, hidden)
        self.dropout = Dropout(_REFINER_DROPOUT)
        self.down = nn.Linear(hidden, outputs, bias=False)
        nn.init.zeros_(self.down.weight)

    def forward(self, x: Tensor) -> Tensor:
        correction: Tensor = self.down(self.dropout(F.gelu(self.up(x))))
        return correction


class DoubleScaleAttention(nn.Module):
    def __init__(self, width: int, config: HeadConfig):
        super().__init__()
        inner = config.bottleneck or width
        self.bottleneck = nn.Linear(width, inner) if config.bottleneck else nn.Identity()
        self.refiner = Refiner(width, config.refiner, inner) if config.refiner else None
        self.overall = nn.Linear(inner, config.feature_width)
        self.overall_norm = nn.LayerNorm(config.feature_width)
        self.scales = nn.ModuleList(
            Scale(inner, size, channels, config.feature_width)
            for size, channels in zip(config.scales, config.channels, strict=True)
        )

    def forward(self, encoded: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        """log W as (batch, length, scales), and the mixed feature at each position."""
        x = self.bottleneck(encoded)
        if self.refiner:
            x = x + self.refiner(encoded)
        x = x * real[..., None]
        overall = self.overall_norm(self.overall(x).float())
        features = torch.stack([scale(x) for scale in self.scales], dim=2)
        centre = (overall + features.sum(2)) / (len(self.scales) + 1)
        agreement = (features * centre[:, :, None]).sum(-1) / math.sqrt(features.shape[-1])
        cells = agreement.masked_fill(~real[..., None], -math.inf).flatten(1)
        # W[k][j] / v[j] is the softmax of the agreements at j, which cannot underflow.
        mixed = (agreement.softmax(-1)[..., None] * features).sum(2)
        return cells.log_softmax(-1).view_as(agreement), mixed
