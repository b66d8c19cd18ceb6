"""Exact nearest neighbours among embeddings that are whole numbers."""

import torch
from torch import Tensor

from ecannotate.network.int8 import Int8Matrix, has_int8

_QUERIES_AT_ONCE = 32


class NeighbourSearch:
    """Every product is exact, so a result does not depend on its batch."""

    def __init__(self, embeddings: Tensor):
        scale = torch.ones(len(embeddings))
        self._table = Int8Matrix(embeddings, scale) if has_int8() else embeddings.float()

    def nearest(self, queries: Tensor, count: int) -> Tensor:
        """For each query, the rows with the largest dot products, best first."""
        blocks = queries.split(_QUERIES_AT_ONCE)
        return torch.cat([self._products(block).topk(count).indices for block in blocks])

    def _products(self, queries: Tensor) -> Tensor:
        if isinstance(self._table, Tensor):
            return queries.float() @ self._table.T
        # Each sign apart, since products of 7-bit inputs saturate on no CPU.
        magnitudes = torch.stack([queries, -queries]).clamp_min_(0).to(torch.uint8)
        positive, negative = self._table.apply(magnitudes)
        return torch.sub(positive, negative, out=positive)
