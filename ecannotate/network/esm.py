"""The first layers of ESM-2 (Lin et al. 2023)."""

from collections.abc import Callable
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ecannotate.network.config import EncoderConfig
from ecannotate.network.encoder import Encoder
from ecannotate.network.layers import DotProductAttention, Projection
from ecannotate.network.tokens import END, PAD, START, VOCABULARY_SIZE

# ESM-2 saw 12% of its embeddings zeroed in training, and makes up for it when none are.
_UNMASKED_SCALE = 0.88
_MAX_POSITIONS = 1024


class EsmLayer(nn.Module):
    def __init__(self, config: EncoderConfig):
        super().__init__()
        width, self.heads = config.width, config.heads
        self.qkv = Projection(width, 3 * width, norm=True)
        self.attention = DotProductAttention()
        self.out = Projection(width, width)
        self.up = Projection(width, config.feed_forward, norm=True, gelu=True)
        self.down = Projection(config.feed_forward, width)

    def forward(self, x: Tensor, qkv: Tensor, real: Tensor, rotation: Tensor) -> Tensor:
        """Takes `self.qkv(x)` from the caller, who may have a cheaper way to it."""
        qkv = qkv.unflatten(-1, (3, self.heads, -1))
        pairs = torch.view_as_complex(qkv[:, :, :2].float().unflatten(-1, (-1, 2)))
        query, key = torch.view_as_real(pairs * rotation).flatten(-2).to(qkv.dtype).unbind(2)
        x = x + self.out(self.attention(query, key, qkv[:, :, 2], real))
        output: Tensor = x + self.down(self.up(x))
        return output


class EsmEncoder(Encoder):
    framing = 2
    window = _MAX_POSITIONS - framing

    def __init__(self, config: EncoderConfig):
        super().__init__()
        self.width = width = config.width
        self.heads = heads = config.heads
        self.embedding = nn.Parameter(torch.zeros(VOCABULARY_SIZE, width))
        self.layers = nn.ModuleList(EsmLayer(config) for _ in range(config.layers))
        frequency = 10_000 ** -(torch.arange(0, width // heads, 2) / (width // heads))
        angle = torch.outer(torch.arange(_MAX_POSITIONS), frequency).repeat(1, heads)
        self.rotation: Tensor
        rotation = torch.polar(torch.ones_like(angle), angle).unflatten(1, (1, heads, -1))
        self.register_buffer("rotation", rotation, persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        ends = (tokens != PAD).sum(1, keepdim=True) + 1
        framed = F.pad(F.pad(tokens, (1, 0), value=START), (0, 1), value=PAD).scatter(1, ends, END)
        real = framed != PAD
        vocabulary = self.embedding * _UNMASKED_SCALE
        x = F.embedding(framed, vocabulary)
        for depth, layer in enumerate(cast(list[EsmLayer], self.layers)):
            # The first layer's inputs are the few rows of the vocabulary.
            qkv = layer.qkv(x) if depth else F.embedding(framed, layer.qkv(vocabulary))
            x = layer(x, qkv, real, self.rotation[: x.shape[1]])
        return F.layer_norm(x[:, 1:-1], (self.width,))

    def load_published(self, tensor: Callable[[str], Tensor]) -> None:
        """Takes the weights from a checkpoint with the names that Hugging Face uses."""
        state = {"embedding": tensor("esm.embeddings.word_embeddings.weight")}
        names = {
            "qkv.norm": "attention.LayerNorm",
            "out.linear": "attention.output.dense",
            "up.norm": "LayerNorm",
            "up.linear": "intermediate.dense",
            "down.linear": "output.dense",
        }
        # ESM-2 rotates channel i with i + half. Side by side, a pair is one complex number.
        paired = torch.arange(self.width).view(self.heads, 2, -1).transpose(1, 2).flatten()
        for index in range(len(self.layers)):
            prefix = f"esm.encoder.layer.{index}"
            for kind in ("weight", "bias"):
                for ours, theirs in names.items():
                    state[f"layers.{index}.{ours}.{kind}"] = tensor(f"{prefix}.{theirs}.{kind}")
                query, key, value = (
                    tensor(f"{prefix}.attention.self.{part}.{kind}")
                    for part in ("query", "key", "value")
                )
                joined = torch.cat([query[paired], key[paired], value])
                state[f"layers.{index}.qkv.linear.{kind}"] = joined
        self.load_state_dict(state)
