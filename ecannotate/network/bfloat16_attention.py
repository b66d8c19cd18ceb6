"""Attention over one sequence, for CPUs with bfloat16."""

import math

import torch
from torch import Tensor

from ecannotate.network.layers import DotProductAttention

_SCORES_AT_ONCE = 1_000_000
_VECTOR_WIDTH = 16
# A bfloat16's bits, read as an integer, are nearly 128 * (its log2 + 127).
_BITS_PER_NAT = 128 * math.log2(math.e)
_BITS_OF_ONE = torch.tensor(128 * 127, dtype=torch.int16)
# With no maximum subtracted, larger scores could leave bfloat16's range once summed.
_LARGEST_SCORE = 128 * 105


class Bfloat16Attention(DotProductAttention):
    """A few heads at a time, so that the scores stay in cache.

    The softmax's exponential is a cast to an integer (Schraudolph 1999), which is within 3%
    once normalised. Ones beside the values sum the denominator.
    """

    def forward(self, query: Tensor, key: Tensor, value: Tensor, real: Tensor) -> Tensor:
        _, length, heads, width = query.shape
        queries, keys = both = torch.empty(2, heads, length, width, dtype=torch.bfloat16)
        queries.copy_((query[0] * (_BITS_PER_NAT / math.sqrt(width))).transpose(0, 1))
        keys.copy_(key[0].transpose(0, 1))
        longest = torch.linalg.vector_norm(both, dim=-1).amax(-1)
        if float(longest.prod(0).amax()) > _LARGEST_SCORE:
            return super().forward(query, key, value, real)
        padded_width = width + _VECTOR_WIDTH - width % _VECTOR_WIDTH
        values = torch.ones(heads, length, padded_width, dtype=torch.bfloat16)
        values[..., :width] = value[0].transpose(0, 1)
        values[:, int(real.sum()) :] = 0
        sums = torch.empty_like(values)
        group = _equal_part(heads, _SCORES_AT_ONCE // length**2)
        scores = torch.empty(group, length, length, dtype=torch.bfloat16)
        bits = scores.view(torch.int16)
        parts = (part.split(group) for part in (queries, keys.mT, values, sums))
        for q, k, v, out in zip(*parts, strict=True):
            bits.copy_(torch.bmm(q, k, out=scores)).add_(_BITS_OF_ONE)
            torch.bmm(scores, v, out=out)
        sums = sums.float()
        sums *= sums[..., width : width + 1].reciprocal()
        return sums[..., :width].transpose(0, 1).reshape(1, length, -1)


def _equal_part(total: int, limit: int) -> int:
    """The largest divisor within the limit, so that one kernel serves every part."""
    return max((part for part in range(1, limit + 1)[:total] if total % part == 0), default=1)
