"""Exact nearest neighbours among embeddings that are whole numbers."""

import torch
from torch import Tensor

from ecannotate.inference.compute import Compute
from ecannotate.network.int8 import Int8Matrix

_QUERIES_AT_ONCE = 32
_GPU_QUERIES_AT_ONCE = 1024


class NeighbourSearch:
    """Every product is exact, so a result depends on neither the batch nor the precision."""

    def __init__(self, embeddings: Tensor, compute: Compute):
        self._block = _GPU_QUERIES_AT_ONCE if compute.is_gpu else _QUERIES_AT_ONCE
        self._table = (
            Int8Matrix(embeddings, torch.ones(len(embeddings)))
            if compute.int8
            else embeddings.to(compute.device, torch.float32)
        )

    def nearest(self, queries: Tensor, count: int) -> Tensor:
        """For each query, the rows with the largest dot products, best first."""
        blocks = queries.split(self._block)
        return torch.cat([self._products(block).topk(count).indices for block in blocks]).cpu()

    def _products(self, queries: Tensor) -> Tensor:
        if isinstance(self._table, Tensor):
            return queries.to(self._table) @ self._table.T
        # Each sign apart, since products of 7-bit inputs saturate on no CPU.
        magnitudes = torch.stack([queries, -queries]).clamp_min_(0).to(torch.uint8)
        positive, negative = self._table.apply(magnitudes)
        return torch.sub(positive, negative, out=positive)
