"""Fine-tunes the paper's classifiers, one node at a time."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np
from torch import Tensor

from ecannotate import ec
from ecannotate.network.classifiers import NON_ENZYME, NodeClassifier, PerNodeNetwork
from ecannotate.records import LabelledProtein
from ecannotate.training.features import Features, span_of
from ecannotate.training.loop import Task, fit
from ecannotate.training.losses import site_loss, targets_of
from ecannotate.training.run import Run
from ecannotate.training.settings import Preset
from ecannotate.training.splits import Splits


class NodeTask(Task):
    select_by = "accuracy"

    def __init__(self, node: NodeClassifier, splits: Splits, features: Features, preset: Preset):
        super().__init__()
        self.node, self.features, self.preset = node, features, preset
        self.examples = self._under_node(splits.train)
        self.repeats = np.ones(len(self.examples))
        self.examples += self._under_node(splits.validation)

    def pieces(self, batch: list[int]) -> list[list[int]]:
        window = self.node.encoder.window
        return self.features.buckets(
            batch, lambda n: min(window, len(self.examples[n][0].sequence))
        )

    def forward(self, examples: list[int]) -> Tensor:
        return self._loss_and_right(examples)[0]

    def validate(self) -> dict[str, float]:
        held_out = list(range(len(self.repeats), len(self.examples)))
        totals = np.zeros(2)
        for piece in self.pieces(held_out):
            loss, right = self._loss_and_right(piece)
            totals += float(loss) * len(piece), float(right)
        return (
            dict(zip(("loss", "accuracy"), totals / len(held_out), strict=True)) if held_out else {}
        )

    def _loss_and_right(self, examples: list[int]) -> tuple[Tensor, Tensor]:
        proteins, classes = zip(*(self.examples[n] for n in examples), strict=True)
        sequences = [protein.sequence for protein in proteins]
        spans = [span_of(len(text), self.node.encoder.window, self.training) for text in sequences]
        log_votes, log_attention = self.node.head(
            *self.features.cropped(self.node.encoder, sequences, spans)
        )
        targets = targets_of(classes, log_votes)
        loss = -(targets / targets.sum(1, keepdim=True) * log_votes).sum()
        at_sites = site_loss(log_attention, proteins, spans, self.preset.head.scales)
        right = targets.gather(1, log_votes.argmax(1, keepdim=True)).sum()
        return (loss + self.preset.site_weight * at_sites) / len(examples), right

    def _under_node(
        self, proteins: Sequence[LabelledProtein]
    ) -> list[tuple[LabelledProtein, list[int]]]:
        examples = []
        for protein in proteins:
            truth = ec.closure(protein.numbers) or {NON_ENZYME}
            if classes := [n for n, number in enumerate(self.node.classes) if number in truth]:
                examples.append((protein, classes))
        return examples


def train_nodes(network: PerNodeNetwork, splits: Splits, features: Features, run: Run) -> None:
    for name, node in network.nodes.items():
        schedule = run.preset.training
        if node.parent not in (None, ec.ENZYME):
            epochs = max(1, math.ceil(schedule.epochs * schedule.level_2_epoch_share))
            schedule = msgspec.structs.replace(schedule, epochs=epochs)
        fit(name, NodeTask(node, splits, features, run.preset), schedule, run)
