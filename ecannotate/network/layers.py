"""The pieces that take an encoder's time. Faster stand-ins replace some of them on a CPU."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Projection(nn.Module):
    """A linear map, optionally with layer normalisation before it and GELU after it."""

    def __init__(self, inputs: int, outputs: int, *, norm: bool = False, gelu: bool = False):
        super().__init__()
        self.norm = nn.LayerNorm(inputs) if norm else None
        self.linear = nn.Linear(inputs, outputs)
        self.gelu = gelu

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.linear(self.norm(x) if self.norm else x)
        return F.gelu(y) if self.gelu else y


class Dropout(nn.Dropout):
    """Dropout with numpy's random bits on a CPU, where torch's take a third of a step."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.p and x.is_cpu):
            return super().forward(x)
        generator = np.random.SFC64(int(torch.randint(1 << 62, ())))
        draws = generator.random_raw(x.numel() // 4 + 1).view(np.uint16)[: x.numel()]
        kept = torch.from_numpy((draws >= round(self.p * (1 << 16))).view(np.int8))
        return x * kept.view(x.shape).to(x.dtype).mul_(1 / (1 - self.p))


class DotProductAttention(nn.Module):
    """Multi-head attention from (batch, length, heads, width) to (batch, length, heads * width)."""

    def __init__(self, dropout: float = 0.0):
        super().__init__()
        self.dropout = Dropout(dropout)

    def forward(self, query: Tensor, key: Tensor, value: Tensor, real: Tensor) -> Tensor:
        query, key, value = (part.transpose(1, 2) for part in (query, key, value))
        visible = real[:, None, None, :]
        dropout = self.dropout.p if self.training else 0.0
        if dropout and query.is_cpu:  # The CPU's fused kernel has no dropout.
            scores = (query / math.sqrt(query.shape[-1])) @ key.mT
            scores += torch.where(visible, 0.0, -math.inf).to(scores.dtype)
            attended: Tensor = self.dropout(scores.softmax(-1)) @ value
        else:
            attended = F.scaled_dot_product_attention(query, key, value, visible, dropout)
        return attended.transpose(1, 2).flatten(2)
