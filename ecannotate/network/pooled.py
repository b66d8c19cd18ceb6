"""The default head: pools a protein once, then scores every node of the EC tree."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ecannotate.network.config import HeadConfig
from ecannotate.network.double_scale import DoubleScaleAttention
from ecannotate.network.layers import Dropout
from ecannotate.network.tree import ClassTree

COSINE_SCALE = 20.0
WHITENED_WIDTH = 128
ABSENT = -1e4


class ResidueFeatures(NamedTuple):
    """Everything that is pooled, each as (batch, length, ...)."""

    real: Tensor
    encoded: Tensor
    detected: Tensor
    log_attention: Tensor
    mixed: Tensor


class Pooler(nn.Module):
    def __init__(self, width: int, config: HeadConfig):
        super().__init__()
        self.centre: Tensor
        self.spread: Tensor
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))
        self.attention = DoubleScaleAttention(width, config)
        self.detectors = nn.Linear(width, config.detectors)

    def standardised(self, encoded: Tensor) -> Tensor:
        encoded = (encoded - self.centre).div_(self.spread)
        device = encoded.device.type
        if torch.is_autocast_enabled(device):
            encoded = encoded.to(torch.get_autocast_dtype(device))
        return encoded

    def forward(self, encoded: Tensor, real: Tensor) -> ResidueFeatures:
        # Standardised padding is far out of range, and would coarsen an 8-bit scale.
        encoded = self.standardised(encoded).mul_(real[..., None])
        detected = self.detectors(encoded)
        detected += torch.where(real, 0.0, ABSENT).to(detected.dtype)[..., None]
        return ResidueFeatures(real, encoded, detected, *self.attention(encoded, real))


def pool(features: ResidueFeatures, span: slice = slice(None)) -> Tensor:
    """A stretch's mean, its mean under the attention, and its strongest detections."""
    real, encoded, detected, log_attention, mixed = (part[:, span] for part in features)
    uniform = real / real.sum(1, keepdim=True).clamp_min(1)
    attention = (
        log_attention.clamp_min(ABSENT).flatten(1).softmax(-1).view_as(log_attention).sum(-1)
    )
    means = (torch.stack([uniform, attention], 1) @ encoded).flatten(1)
    strongest = F.max_pool2d(detected[:, None].permute(0, 3, 1, 2), (1, detected.shape[1]))
    attended = (attention[..., None] * mixed).sum(1)
    return torch.cat([means.float(), strongest.flatten(1).float(), attended], 1)


class TreeClassifier(nn.Module):
    """An embedding, and its cosine to each node. A node's direction includes its parent's."""

    def __init__(self, mean_width: int, config: HeadConfig, tree: ClassTree):
        super().__init__()
        self.levels = tree.levels
        self.parts = [mean_width, mean_width, config.detectors, config.feature_width]
        self.dropout = Dropout(config.dropout)
        self.hidden = nn.Linear(sum(self.parts), config.hidden)
        self.embed = nn.Linear(config.hidden, config.embedding)
        self.enzyme = nn.Linear(config.hidden, 1)
        self.offsets = nn.Parameter(0.02 * torch.randn(len(tree), config.embedding))
        self.parents: Tensor
        self.examples: Tensor
        self.mean: Tensor
        self.whitening: Tensor
        self.register_buffer("parents", torch.from_numpy(tree.parents), persistent=False)
        self.register_buffer("examples", torch.zeros(len(tree)))
        self.register_buffer("mean", torch.zeros(mean_width))
        self.register_buffer("whitening", torch.zeros(mean_width, WHITENED_WIDTH))

    def directions(self) -> Tensor:
        """The unit vector of each node but the root."""
        levels = [torch.zeros_like(self.offsets[:1])]
        for above, level in zip(self.levels, self.levels[1:], strict=False):
            inherited = levels[-1].index_select(0, self.parents[level] - above.start)
            levels.append(self.offsets[level] + inherited)
        return F.normalize(torch.cat(levels[1:]), dim=-1)

    def cosines(self, embedding: Tensor) -> Tensor:
        return F.linear(embedding, self.directions())

    @torch.no_grad()
    def frozen_cosines(self) -> nn.Module:
        """`cosines` with the directions worked out once."""
        linear = nn.Linear(1, 1)
        linear.weight = nn.Parameter(self.directions())
        linear.bias = nn.Parameter(self.offsets.new_zeros(len(linear.weight)))
        return nn.Sequential(linear)

    def forward(self, pooled: Tensor, cosines: Callable[[Tensor], Tensor]) -> tuple[Tensor, Tensor]:
        """The logits of all nodes, where node 0 is enzyme-or-not, and the unit embedding."""
        parts = [F.layer_norm(part, part.shape[-1:]) for part in pooled.split(self.parts, -1)]
        hidden = self.dropout(F.gelu(self.hidden(self.dropout(torch.cat(parts, -1)))))
        embedding = F.normalize(self.embed(hidden).float(), dim=-1)
        logits = COSINE_SCALE * cosines(embedding).float()
        logits = logits.masked_fill(self.examples[1:] == 0, ABSENT)
        return torch.cat([self.enzyme(hidden).float(), logits], -1), embedding

    def whitened(self, pooled: Tensor) -> Tensor:
        """The encoder's own view of a protein, which EC labels have not shaped."""
        centred = pooled[..., : len(self.mean)] - self.mean
        return F.normalize((centred @ self.whitening).float(), dim=-1)
