"""The paper's Transformer encoder, and its masked-residue task."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ecannotate.network.config import EncoderConfig
from ecannotate.network.encoder import Encoder
from ecannotate.network.layers import DotProductAttention, Dropout, Projection
from ecannotate.network.tokens import MASK, PAD, TOKEN_OF, VOCABULARY_SIZE

TOKEN_WIDTH = 16
_AMBIGUOUS = {"B": ("D", "N"), "Z": ("E", "Q")}


class PostNormLayer(nn.Module):
    def __init__(self, config: EncoderConfig):
        super().__init__()
        self.heads = config.heads
        self.qkv = Projection(config.width, 3 * config.width)
        self.attention = DotProductAttention(config.dropout)
        self.out = Projection(config.width, config.width)
        self.attention_norm = nn.LayerNorm(config.width)
        self.up = Projection(config.width, config.feed_forward, gelu=True)
        self.down = Projection(config.feed_forward, config.width)
        self.output_norm = nn.LayerNorm(config.width)
        self.dropout = Dropout(config.dropout)

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        query, key, value = self.qkv(x).unflatten(-1, (3, self.heads, -1)).unbind(2)
        x = self.attention_norm(x + self.dropout(self.out(self.attention(query, key, value, real))))
        output: Tensor = self.output_norm(x + self.dropout(self.down(self.dropout(self.up(x)))))
        return output


class PaperEncoder(Encoder):
    window = 512

    def __init__(self, config: EncoderConfig):
        super().__init__()
        self.width = config.width
        self.heads = config.heads
        self.embedding = nn.Embedding(VOCABULARY_SIZE, TOKEN_WIDTH, padding_idx=PAD)
        with torch.no_grad():
            self.embedding.weight /= math.sqrt(TOKEN_WIDTH)
        self.dropout = Dropout(config.dropout)
        self.widen = nn.Linear(TOKEN_WIDTH, config.width)
        self.layers = nn.ModuleList(PostNormLayer(config) for _ in range(config.layers))
        frequency = 10_000 ** -(torch.arange(0, TOKEN_WIDTH, 2) / TOKEN_WIDTH)
        angle = torch.outer(torch.arange(self.window), frequency)
        self.positions: Tensor
        positions = torch.stack([angle.sin(), angle.cos()], -1).flatten(1)
        self.register_buffer("positions", positions, persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        embedded = self.embedding(resolve_ambiguous(tokens, at_random=self.training))
        embedded = embedded * math.sqrt(TOKEN_WIDTH) + self.positions[: tokens.shape[1]]
        x: Tensor = self.widen(self.dropout(embedded))
        for layer in self.layers:
            x = layer(x, tokens != PAD)
        return x


class ResiduePredictor(nn.Module):
    """Scores every token at every position, through the 16-wide projection."""

    def __init__(self, width: int):
        super().__init__()
        self.narrow = nn.Linear(width, TOKEN_WIDTH)
        self.classify = nn.Linear(TOKEN_WIDTH, VOCABULARY_SIZE)

    def forward(self, encoded: Tensor) -> Tensor:
        logits: Tensor = self.classify(F.layer_norm(self.narrow(encoded), (TOKEN_WIDTH,)))
        return logits


def resolve_ambiguous(tokens: Tensor, *, at_random: bool) -> Tensor:
    """X is the mask token; B and Z become one of the two residues that they stand for."""
    tokens = tokens.masked_fill(tokens == TOKEN_OF["X"], MASK)
    for code, (first, second) in _AMBIGUOUS.items():
        ambiguous = tokens == TOKEN_OF[code]
        tokens = tokens.masked_fill(ambiguous, TOKEN_OF[first])
        if at_random:
            coin = torch.rand(tokens.shape, device=tokens.device) < 0.5
            tokens = tokens.masked_fill(ambiguous & coin, TOKEN_OF[second])
    return tokens
