"""The default head's two tasks: over per-residue features, then over pooled ones."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ecannotate.network.classifiers import PooledNetwork
from ecannotate.network.pooled import pool
from ecannotate.records import LabelledProtein
from ecannotate.training.features import Features, span_of
from ecannotate.training.loop import Task
from ecannotate.training.losses import site_loss, targets_of, tree_loss
from ecannotate.training.settings import Preset

_VALIDATED = 2000
_COMMON_LABEL = 30
_CROPPED_SHARE = 0.3
_MAX_REPEATS = 3.0


class _TreeTask(Task):
    """Holds the training examples, then the validation ones."""

    margin = 0.0

    def __init__(
        self,
        network: PooledNetwork,
        train: Sequence[LabelledProtein],
        validation: Sequence[LabelledProtein],
    ):
        super().__init__()
        self.tree, self.classifier = network.tree, network.classifier
        self.proteins = [*train, *validation]
        self.nodes = [self.tree.nodes(protein.numbers) for protein in self.proteins]
        seen = [node for own in self.nodes[: len(train)] for node in own]
        self.classifier.examples.copy_(torch.bincount(torch.tensor(seen), minlength=len(self.tree)))
        self.validated = list(range(len(train), len(self.proteins)))[
            :: 1 + len(validation) // _VALIDATED
        ]
        labels = Counter(protein.numbers for protein in train)
        self.label_sizes = np.array([labels[protein.numbers] for protein in train])
        self.mean_label_size = len(train) / len(labels)
        self.non_enzymes = np.array([not protein.numbers for protein in train])

    def pooled(self, examples: list[int]) -> tuple[list[int], Tensor, Tensor | float]:
        """The examples in some order, their pooled features, and any further loss."""
        raise NotImplementedError

    def forward(self, examples: list[int]) -> Tensor:
        logits, targets, further = self._classify(examples)
        return tree_loss(logits, targets, self.tree, self.margin) + further

    def validate(self) -> dict[str, float]:
        if not self.validated:
            return {}
        logits, targets, _ = self._classify(self.validated)
        scores = {
            "loss": float(tree_loss(logits, targets * (self.classifier.examples > 0), self.tree)),
            "accuracy_0": float(((logits[:, 0] > 0) == targets[:, 0]).float().mean()),
        }
        for depth, level in enumerate(self.tree.levels[1:], 1):
            right = targets[:, level].gather(1, logits[:, level].argmax(1, keepdim=True))
            scores[f"accuracy_{depth}"] = float(
                right.sum() / targets[:, level].amax(1).sum().clamp_min(1)
            )
        return scores

    def _classify(self, examples: list[int]) -> tuple[Tensor, Tensor, Tensor | float]:
        order, pooled, further = self.pooled(examples)
        logits, _ = self.classifier(pooled, self.classifier.cosines)
        return logits, targets_of([self.nodes[example] for example in order], logits), further


class AttentionTask(_TreeTask):
    """Trains the whole head, and the encoder unless it is frozen."""

    def __init__(
        self,
        network: PooledNetwork,
        train: Sequence[LabelledProtein],
        validation: Sequence[LabelledProtein],
        features: Features,
        preset: Preset,
    ):
        super().__init__(network, train, validation)
        self.encoder, self.pooler = network.encoder, network.pooler
        self.features, self.preset = features, preset
        # Epochs are costly, so what teaches little is thinned: common labels and non-enzymes.
        common = max(_COMMON_LABEL, 2 * self.mean_label_size)
        self.repeats = np.minimum((common / self.label_sizes) ** 0.5, 1.0)
        others = self.non_enzymes
        self.repeats[others] = min(1.0, self.repeats[~others].sum() / 2 / max(1, others.sum()))
        self.repeats[[bool(protein.sites) for protein in train]] = 1.0

    def pieces(self, batch: list[int]) -> list[list[int]]:
        if self.preset.frozen:
            return [batch]
        return self.features.buckets(batch, lambda n: len(self.proteins[n].sequence))

    def pooled(self, examples: list[int]) -> tuple[list[int], Tensor, Tensor | float]:
        spans = {example: self._span(self.proteins[example]) for example in examples}
        order, rows, at_sites = [], [], []
        for bucket in self.features.buckets(examples, lambda n: spans[n].stop - spans[n].start):
            proteins, crops = [self.proteins[n] for n in bucket], [spans[n] for n in bucket]
            sequences = [protein.sequence for protein in proteins]
            residues = self.pooler(*self.features.cropped(self.encoder, sequences, crops))
            at_sites.append(
                site_loss(residues.log_attention, proteins, crops, self.preset.head.scales)
            )
            rows.append(pool(residues))
            order += bucket
        return order, torch.cat(rows), self.preset.site_weight * sum(at_sites) / len(examples)

    def _span(self, protein: LabelledProtein) -> slice:
        size = length = len(protein.sequence)
        if self.training and torch.rand(()) < _CROPPED_SHARE:
            size = round(length * (1 + float(torch.rand(()))) / 2)
        return span_of(length, min(size, self.encoder.window), self.training)


class ClassifierTask(_TreeTask):
    """Trains the classifier alone; an epoch is far cheaper."""

    margin = 2.0

    def __init__(
        self,
        network: PooledNetwork,
        train: Sequence[LabelledProtein],
        validation: Sequence[LabelledProtein],
        pooled: dict[str, Tensor],
    ):
        super().__init__(network, train, validation)
        self.rows = torch.stack([pooled[protein.sequence] for protein in self.proteins])
        # Rare labels are shown more, or common ones would drown them.
        self.repeats = np.minimum((self.mean_label_size / self.label_sizes) ** 0.5, _MAX_REPEATS)
        self.repeats[self.non_enzymes] = 1.0

    def pooled(self, examples: list[int]) -> tuple[list[int], Tensor, Tensor | float]:
        return examples, self.rows[examples], 0.0
