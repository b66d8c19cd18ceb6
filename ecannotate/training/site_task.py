"""Teaches the default head's attention where the known sites are."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ecannotate.network.classifiers import PooledNetwork
from ecannotate.network.layers import Dropout
from ecannotate.training.features import Features, span_of
from ecannotate.training.loop import Task
from ecannotate.training.losses import near_active_sites, peak_loss, site_loss
from ecannotate.training.settings import Preset
from ecannotate.training.splits import Splits

# Few families have curated sites, and these keep the attention from learning them by heart.
_FEATURE_DROPOUT = 0.3
_RARITY_POWER = 0.4
_PEAK_WEIGHT = 3.0


class SiteTask(Task):
    """Holds the training proteins that have sites, then the validation ones."""

    def __init__(self, network: PooledNetwork, splits: Splits, features: Features, preset: Preset):
        super().__init__()
        self.attention, self.dropout = network.pooler.attention, Dropout(_FEATURE_DROPOUT)
        self.standardised, self.buckets = network.pooler.standardised, features.buckets
        self.cropped = torch.no_grad()(partial(features.cropped, network.encoder))
        self.window, self.scales = network.encoder.window, preset.head.scales
        train = [protein for protein in splits.train if protein.sites]
        self.proteins = train + [protein for protein in splits.validation if protein.sites]
        labels = Counter(protein.numbers for protein in train)
        rarity = np.array([labels[protein.numbers] for protein in train]) ** -_RARITY_POWER
        self.repeats = rarity / rarity.mean()

    def forward(self, examples: list[int]) -> Tensor:
        return torch.stack([loss for loss, _ in self._judged(examples)]).sum() / len(examples)

    def validate(self) -> dict[str, float]:
        held_out = list(range(len(self.repeats), len(self.proteins)))
        if not held_out:
            return {}
        losses, found = zip(*self._judged(held_out), strict=True)
        scores = {"loss": float(sum(losses)) / len(held_out)}
        if len(peaks := torch.cat(found)):
            scores["accuracy"] = float(peaks.float().mean())
        return scores

    def _judged(self, examples: list[int]) -> Iterator[tuple[Tensor, Tensor]]:
        """Each bucket's loss, and whether the top peaks are near active sites, if there are any."""
        for bucket in self.buckets(examples, lambda n: len(self.proteins[n].sequence)):
            proteins = [self.proteins[n] for n in bucket]
            spans = [span_of(len(p.sequence), self.window, self.training) for p in proteins]
            encoded, real = self.cropped([protein.sequence for protein in proteins], spans)
            log_attention, _ = self.attention(self.dropout(self.standardised(encoded)), real)
            near = near_active_sites(proteins, spans, real.shape[1]).to(real.device)
            loss = site_loss(log_attention, proteins, spans, self.scales)
            peaks = log_attention.detach().exp().sum(-1).argmax(1, keepdim=True)
            found = near.gather(1, peaks)[near.any(1)]
            yield loss + _PEAK_WEIGHT * peak_loss(log_attention, near), found
