"""The paper's head: every position votes, weighted by its attention."""

import torch
from torch import Tensor, nn

from ecannotate.network.config import HeadConfig
from ecannotate.network.double_scale import DoubleScaleAttention


class VoteHead(nn.Module):
    def __init__(self, width: int, classes: int, config: HeadConfig):
        super().__init__()
        self.attention = DoubleScaleAttention(width, config)
        self.classify = nn.Linear(config.feature_width, classes)

    def forward(self, encoded: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        """log P over the classes, and log W."""
        log_attention, mixed = self.attention(encoded, real)
        votes = self.classify(mixed).float().softmax(-1)
        weights = log_attention.exp().sum(-1, keepdim=True)
        return torch.log((weights * votes).sum(1).clamp_min(1e-30)), log_attention
