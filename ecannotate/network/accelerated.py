"""CPU stand-ins for a frozen encoder's layers: 8-bit projections and bfloat16 attention.

They take one sequence at a time, so no scale is ever shared between proteins.
"""

import math

import torch
from torch import Tensor, nn

from ecannotate.network.layers import DotProductAttention, Projection

_GELU_MINIMUM = -0.17
_GELU_ZERO_POINT = 32
_SCORES_AT_ONCE = 1_000_000
# A bfloat16's bits, read as an integer, are nearly 128 * (its log2 + 127).
_BITS_PER_NAT = 128 * math.log2(math.e)
_BITS_OF_ONE = 128 * 127
# With no maximum subtracted, larger scores could leave bfloat16's range once summed.
_LARGEST_SCORE = 128 * 105


class Int8Projection(nn.Module):
    """A `Projection` with 8-bit weights, and inputs scaled to 8 bits for each sequence."""

    def __init__(self, projection: Projection, weight_limit: int):
        super().__init__()
        weight = projection.linear.weight.detach()
        self.norm = projection.norm
        self.activation = ("gelu", (), "none") if projection.gelu else ("none", (), "")
        self.bias = projection.linear.bias.detach()
        self.scale = weight.abs().amax(1).clamp_min(1e-12) / weight_limit
        rounded = (weight / self.scale[:, None]).round()
        self.row_sums = rounded.sum(1) * self.scale
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)

    def forward(self, x: Tensor) -> Tensor:
        x = self.norm(x) if self.norm else x
        low, high = min(float(x.amin()), 0.0), max(float(x.amax()), 1e-6)
        step = (high - low) / 254
        zero = math.ceil(-low / step)
        bias = torch.add(self.bias, self.row_sums, alpha=-step * zero)
        return self.multiply(torch.add(x.new_tensor(zero + 0.5), x, alpha=1 / step), step, bias)

    def multiply(self, steps: Tensor, step: float, bias: Tensor) -> Tensor:
        # Going through int16 is several times faster than the direct cast.
        codes = steps.to(torch.int16).to(torch.uint8)
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            codes, step, 0, self.packed, self.scale, self.zeros, bias,
            1.0, 0, torch.float32, *self.activation,
        )  # fmt: skip
        return product


class Int8AfterGelu(Int8Projection):
    """GELU's output is sparse with rare large values, so each residue gets its own scale."""

    def forward(self, x: Tensor) -> Tensor:
        step = x.amax(-1, keepdim=True) / (255 - _GELU_ZERO_POINT)
        step.clamp_min_(-_GELU_MINIMUM / _GELU_ZERO_POINT)
        offset = self.row_sums * -_GELU_ZERO_POINT
        steps = x.mul_(1 / step).add_(_GELU_ZERO_POINT + 0.5)
        product = self.multiply(steps, 1.0, offset)
        return torch.addcmul(self.bias, product, step, out=product)


class Bfloat16Attention(DotProductAttention):
    """Attention a few heads at a time, so that the scores stay in cache.

    The softmax's exponential is a cast to an integer (Schraudolph 1999), which is within 3%
    once normalised. A column of ones beside the values sums the denominator.
    """

    def forward(self, query: Tensor, key: Tensor, value: Tensor, real: Tensor) -> Tensor:
        _, length, heads, width = query.shape
        queries, keys = both = torch.empty(2, heads, length, width, dtype=torch.bfloat16)
        queries.copy_((query[0] * (_BITS_PER_NAT / math.sqrt(width))).transpose(0, 1))
        keys.copy_(key[0].transpose(0, 1))
        longest = torch.linalg.vector_norm(both, dim=-1).amax(-1)
        if float(longest.prod(0).amax()) > _LARGEST_SCORE:
            return super().forward(query, key, value, real)
        values = torch.ones(heads, length, width + 1, dtype=torch.bfloat16)
        values[..., :width] = value[0].transpose(0, 1)
        values[:, int(real.sum()) :] = 0
        sums = torch.empty_like(values)
        group = min(heads, max(1, _SCORES_AT_ONCE // length**2))
        scores = torch.empty(group, length, length, dtype=torch.bfloat16)
        parts = (part.split(group) for part in (queries, keys.mT, values, sums))
        for q, k, v, out in zip(*parts, strict=True):
            own = torch.bmm(q, k, out=scores[: len(q)])
            torch.bmm(own.to(torch.int16).add_(_BITS_OF_ONE).view(torch.bfloat16), v, out=out)
        sums = sums.float().transpose(0, 1)
        totals = sums[..., width:].contiguous()
        return sums[..., :width].contiguous().div_(totals).view(1, length, -1)


def accelerate(encoder: nn.Module, *, bfloat16: bool) -> None:
    """Swaps the encoder's projections, and its attention if `bfloat16`, in place."""
    weight_limit = 63 if _products_saturate() else 127
    for layer in list(encoder.modules()):
        for name, part in list(layer.named_children()):
            if isinstance(part, Projection):
                kind = Int8AfterGelu if name == "down" else Int8Projection
                setattr(layer, name, kind(part, weight_limit))
            elif isinstance(part, DotProductAttention) and bfloat16:
                setattr(layer, name, Bfloat16Attention())


def _products_saturate() -> bool:
    """CPUs without VNNI add pairs of 8-bit products in 16 bits; 7-bit weights are then safe."""
    probe = Projection(64, 64)
    nn.init.ones_(probe.linear.weight)
    nn.init.zeros_(probe.linear.bias)
    return float(Int8Projection(probe, 127)(torch.ones(1, 16, 64)).amin()) < 63
