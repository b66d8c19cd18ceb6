"""Swaps a frozen network's costly layers for faster ones that take one protein at a time."""

from torch import nn

from ecannotate.network.bfloat16_attention import Bfloat16Attention
from ecannotate.network.int8 import Int8AfterGelu, Int8Linear
from ecannotate.network.layers import DotProductAttention, Projection

# For smaller maps, scaling the input costs more than the product saves.
_LEAST_WEIGHTS = 100_000


def accelerate(module: nn.Module, *, bfloat16: bool) -> None:
    """In place: 8-bit linear maps, and attention in `bfloat16` if asked."""
    for name, part in list(module.named_children()):
        if isinstance(part, Projection) and name == "down":
            setattr(module, name, Int8AfterGelu(part.linear))
        elif isinstance(part, Projection):
            setattr(module, name, Int8Linear(part.linear, part.norm, part.gelu))
        elif isinstance(part, nn.Linear) and part.weight.numel() >= _LEAST_WEIGHTS:
            setattr(module, name, Int8Linear(part))
        elif isinstance(part, DotProductAttention) and bfloat16:
            setattr(module, name, Bfloat16Attention())
        else:
            accelerate(part, bfloat16=bfloat16)
