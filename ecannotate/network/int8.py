"""Matrix products in 8 bits, on oneDNN's CPU kernels."""

import math
from functools import cache

import torch
from torch import Tensor, nn

_GELU_MINIMUM = -0.17
_GELU_ZERO_POINT = 32
# Adding this rounds a float32 to a whole number, which is then its lowest byte.
_ROUNDER = 1.5 * 2**23
_ROUNDER_PLUS = torch.arange(256).add(_ROUNDER).unbind()


def has_int8() -> bool:
    wide = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return wide and bool(torch.backends.mkldnn.is_available())


class Int8Matrix:
    """Packed (outputs, inputs) weights: whole numbers, times a scale for each output."""

    def __init__(self, whole: Tensor, scale: Tensor):
        self._packed = torch.ops.onednn.qlinear_prepack(whole.to(torch.int8).contiguous(), None)
        self._scale = scale
        self._zeros = torch.zeros(len(whole), dtype=torch.long)

    def apply(
        self, codes: Tensor, step: float = 1.0, bias: Tensor | None = None, gelu: bool = False
    ) -> Tensor:
        """Takes unsigned bytes, each worth `step`, and gives float32."""
        activation = ("gelu", (), "none") if gelu else ("none", (), "")
        product: Tensor = torch.ops.onednn.qlinear_pointwise.default(
            codes, step, 0, self._packed, self._scale, self._zeros, bias,
            1.0, 0, torch.float32, *activation,
        )  # fmt: skip
        return product


class Int8Linear(nn.Module):
    """Stands in for a linear map. Each call's input has one scale, so give it one protein."""

    def __init__(self, linear: nn.Linear, norm: nn.Module | None = None, gelu: bool = False):
        super().__init__()
        self.norm, self.gelu = norm, gelu
        self.bias = linear.bias.detach()
        weight = linear.weight.detach()
        scale = weight.abs().amax(1).clamp_min(1e-12) / _weight_limit()
        whole = weight.div(scale[:, None]).round_()
        self.row_sums = whole.sum(1) * scale
        self.matrix = Int8Matrix(whole, scale)

    def forward(self, x: Tensor) -> Tensor:
        x = self.norm(x) if self.norm else x.float()
        low, high = min(float(x.amin()), 0.0), max(float(x.amax()), 1e-6)
        step = (high - low) / 254
        zero = math.ceil(-low / step)
        codes = _lowest_bytes(torch.add(_ROUNDER_PLUS[zero], x, alpha=1 / step))
        bias = torch.add(self.bias, self.row_sums, alpha=-step * zero)
        return self.matrix.apply(codes, step, bias, self.gelu)


class Int8AfterGelu(Int8Linear):
    """GELU's output is sparse with rare large values, so each residue gets its own scale."""

    def __init__(self, linear: nn.Linear):
        super().__init__(linear)
        self.offset = self.row_sums * -_GELU_ZERO_POINT

    def forward(self, x: Tensor) -> Tensor:
        step = x.amax(-1, keepdim=True).div_(255 - _GELU_ZERO_POINT)
        step.clamp_min_(-_GELU_MINIMUM / _GELU_ZERO_POINT)
        codes = _lowest_bytes(x.mul_(step.reciprocal()).add_(_ROUNDER_PLUS[_GELU_ZERO_POINT]))
        product = self.matrix.apply(codes, bias=self.offset)
        return torch.addcmul(self.bias, product, step, out=product)


def _lowest_bytes(rounded: Tensor) -> Tensor:
    return rounded.view(torch.int32).to(torch.uint8)


@cache
def _weight_limit() -> int:
    """CPUs without VNNI add pairs of 8-bit products in 16 bits; 7-bit weights are then safe."""
    probe = Int8Matrix(torch.full((64, 64), 127), torch.ones(64))
    sums = probe.apply(torch.full((16, 64), 255, dtype=torch.uint8))
    return 127 if float(sums.amin()) == 64 * 127 * 255 else 63
