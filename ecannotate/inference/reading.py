"""What a network makes of a protein, before any decision."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from ecannotate.inference.compute import Compute
from ecannotate.inference.windows import padding_for
from ecannotate.network.classifiers import NodeClassifier, PerNodeNetwork, PooledNetwork
from ecannotate.network.encoder import Encoder
from ecannotate.network.pooled import WHITENED_WIDTH, pool
from ecannotate.records import Floats

_SEGMENT = 320
_SEGMENTED_ABOVE = 440
_EMBEDDING_STEPS = 400

Encode = Callable[[Encoder, list[str]], Tensor]
"""Gives the (batch, length, width) features of some sequences."""


@dataclass(frozen=True, slots=True)
class Reading:
    """Row 0 of `scores` and `embeddings` is the whole protein; any others are its segments."""

    sequence: str
    scores: Floats
    """For each node: a logit (pooled head), or its probability given its parent (vote head)."""
    embeddings: NDArray[np.int8]
    attention: Floats
    classifier: str


def segments(length: int) -> list[slice]:
    """Overlapping domain-sized stretches of a long protein, so that fused enzymes show."""
    if length <= _SEGMENTED_ABOVE:
        return []
    stride = _SEGMENT // 2
    return [slice(start, start + _SEGMENT) for start in range(0, length - stride, stride)]


def quantize(embeddings: Tensor) -> NDArray[np.int8]:
    """Whole numbers make dot products exact, so a search does not depend on its batch."""
    steps = (embeddings * _EMBEDDING_STEPS).round().clamp(-127, 127)
    return steps.to(torch.int8).cpu().numpy()


def split_spaces(embeddings: Tensor) -> tuple[Tensor, Tensor]:
    """The learned and the whitened part of an embedding."""
    return embeddings[..., :-WHITENED_WIDTH], embeddings[..., -WHITENED_WIDTH:]


def cosines(products: Floats) -> Floats:
    """Dot products of quantized embeddings, back on the scale of -1 to 1."""
    return products / np.float32(_EMBEDDING_STEPS**2)


class PooledReader:
    """Runs the default network: one encoder pass for every level."""

    def __init__(self, network: PooledNetwork, compute: Compute, encode: Encode):
        self._network, self._compute, self._encode = network, compute, encode
        self.cosines = network.classifier.frozen_cosines()

    def read(self, sequences: list[str]) -> list[Reading]:
        return self.classify(sequences, self.pool(sequences))

    def pool(self, sequences: list[str]) -> list[tuple[Tensor, Floats]]:
        """Each protein's pooled rows (whole, then segments) and its attention matrix."""
        encoded, real = with_mask(self._encode(self._network.encoder, sequences), sequences)
        with self._compute.autocast():
            features = self._network.pooler(encoded, real)
            spans = [slice(None), *segments(max(map(len, sequences)))]
            pooled = torch.stack([pool(features, span) for span in spans], 1)
        attention = features.log_attention.exp().cpu().numpy()
        return [
            (
                pooled[row, : 1 + len(segments(len(sequence)))],
                attention[row, : len(sequence)].copy(),
            )
            for row, sequence in enumerate(sequences)
        ]

    def classify(self, sequences: list[str], pooled: list[tuple[Tensor, Floats]]) -> list[Reading]:
        classifier = self._network.classifier
        views = torch.cat([rows for rows, _ in pooled])
        logits, learned = classifier(views, self.cosines)
        embeddings = quantize(torch.cat([learned, classifier.whitened(views)], -1))
        cuts = np.cumsum([len(rows) for rows, _ in pooled])[:-1]
        parts = zip(np.split(logits.cpu().numpy(), cuts), np.split(embeddings, cuts), strict=True)
        return [
            Reading(sequence, *part, attention, "all-levels")
            for sequence, part, (_, attention) in zip(sequences, parts, pooled, strict=True)
        ]


class PerNodeReader:
    """Runs the paper's classifiers down the hierarchy, or all of them if `every_branch`."""

    def __init__(
        self, network: PerNodeNetwork, compute: Compute, encode: Encode, every_branch: bool = False
    ):
        self._network, self._compute, self._encode = network, compute, encode
        self._every_branch = every_branch

    def read(self, sequences: list[str]) -> list[Reading]:
        tree = self._network.tree
        scores = np.zeros((len(sequences), 1, len(tree)), np.float32)
        reached: list[str | None] = [None] * len(sequences)
        last: dict[int, tuple[Floats, str]] = {}
        encoders = {node.encoder for node in self._network.nodes.values()}
        shared = self._encode(encoders.pop(), sequences) if len(encoders) == 1 else None
        for name, node in self._network.nodes.items():
            rows = [r for r, at in enumerate(reached) if self._every_branch or at == node.parent]
            if not rows:
                continue
            chosen = [sequences[row] for row in rows]
            encoded = self._encode(node.encoder, chosen) if shared is None else shared[rows]
            for row, votes, attention in zip(rows, *self._vote(node, encoded, chosen), strict=True):
                for number, probability in zip(node.classes, votes, strict=True):
                    if number in tree.index:
                        scores[row, 0, tree.index[number]] = min(probability, 1.0)
                if reached[row] == node.parent:
                    reached[row] = node.classes[votes.argmax()]
                    last[row] = attention[: len(sequences[row])].copy(), name
        none = np.zeros((1, 0), np.int8)
        return [Reading(text, scores[row], none, *last[row]) for row, text in enumerate(sequences)]

    def _vote(
        self, node: NodeClassifier, encoded: Tensor, sequences: list[str]
    ) -> tuple[Floats, Floats]:
        with self._compute.autocast():
            log_votes, log_attention = node.head(*with_mask(encoded, sequences))
        return log_votes.exp().cpu().numpy(), log_attention.exp().cpu().numpy()


def with_mask(encoded: Tensor, sequences: Sequence[str]) -> tuple[Tensor, Tensor]:
    """Pads features to one of few lengths, and marks the residues."""
    padding = padding_for(encoded.shape[1], least_step=32, per_doubling=4)
    encoded = F.pad(encoded, (0, 0, 0, padding))
    lengths = torch.tensor([len(sequence) for sequence in sequences], device=encoded.device)
    return encoded, torch.arange(encoded.shape[1], device=encoded.device) < lengths[:, None]


def reader_for(
    network: PooledNetwork | PerNodeNetwork, compute: Compute
) -> PooledReader | PerNodeReader:
    """Prepares the network for inference, in place, and reads through its own encoder."""
    compute.prepare(network)

    def encode(encoder: Encoder, sequences: list[str]) -> Tensor:
        return compute.encode(encoder, compute.tokens(sequences))

    if isinstance(network, PerNodeNetwork):
        return PerNodeReader(network, compute, encode)
    reader = PooledReader(network, compute, encode)
    compute.prepare(reader.cosines)
    return reader
