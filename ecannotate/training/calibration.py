"""Fits the rankers on held-out proteins, under each condition that users will bring."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ecannotate import ec
from ecannotate.formats.references import References
from ecannotate.inference.compute import chunked
from ecannotate.inference.evidence import Evidence, EvidenceBuilder
from ecannotate.inference.homology import NO_HITS, HomologySearch
from ecannotate.inference.reading import Reading
from ecannotate.network.classifiers import PooledNetwork
from ecannotate.network.pooled import ABSENT
from ecannotate.network.ranker import Ranker
from ecannotate.network.tree import ClassTree
from ecannotate.records import Floats, LabelledProtein
from ecannotate.training.loop import Task, fit
from ecannotate.training.run import Run
from ecannotate.training.settings import Schedule

_SCHEDULE = Schedule(8, 1024, 4e-3, "cosine", warmup_steps=50, weight_decay=0.1)
_FORGOTTEN_SHARE = 0.1
_SMALL_SET_SHARE = 0.03
_RARITY_POWER, _COMMON = 0.2, 300
# Real proteomes hold more non-enzymes than the training data does.
_NON_ENZYME_WEIGHT = 1.3
# A label such as 2.1.1.- more often lacks a number than hides one, but it is weak evidence.
_BELOW_PARTIAL_WEIGHT = 0.1


class Case(NamedTuple):
    protein: LabelledProtein
    reading: Reading
    weight: float


Cases = Sequence[Case]


class Rows(NamedTuple):
    """Candidates whose parent is true: their evidence, whether they are true, their weight."""

    features: Floats
    true: Floats
    weight: Floats


class _RankerTask(Task):
    def __init__(self, ranker: Ranker, rows: Rows):
        super().__init__()
        self.ranker = ranker
        self.rows = [torch.from_numpy(column) for column in rows]
        self.repeats = np.ones(len(rows.true))
        ranker.centre.copy_(self.rows[0].mean(0))
        ranker.spread.copy_(self.rows[0].std(0).clamp_min(0.05))

    def forward(self, examples: list[int]) -> Tensor:
        device, chosen = self.ranker.centre.device, torch.tensor(examples)
        features, true, weight = (column[chosen].to(device) for column in self.rows)
        with torch.autocast(device.type, enabled=False):
            return F.binary_cross_entropy_with_logits(self.ranker(features), true, weight)


def calibrate(
    network: PooledNetwork,
    proteins: Sequence[LabelledProtein],
    readings: Sequence[Reading],
    shipped: References,
    complete: References,
    run: Run,
) -> None:
    """The references must not hold the proteins' clusters, nor the network have seen them."""
    examples = network.classifier.examples.cpu().numpy()
    rng = np.random.default_rng(run.preset.seed)
    # What `index` brings: numbers that the network never saw, and sets of a few enzymes.
    forgotten = (rng.random(len(examples)) < _FORGOTTEN_SHARE) & (network.tree.depths == 4)
    few = complete.select(
        rng.permutation(len(complete))[: 1 + int(_SMALL_SET_SHARE * len(complete))]
    )
    everyone = list(map(Case, proteins, readings, _weights(proteins, network.tree, examples)))
    unaware = [
        case._replace(
            reading=replace(case.reading, scores=np.where(forgotten, ABSENT, case.reading.scores))
        )
        for case in everyone
    ]

    def rows(cases: Cases, seen: Floats, references: References | None) -> Iterator[Rows]:
        return _rows(cases, EvidenceBuilder(network.tree, seen, references), references, run)

    with_homology = [
        *rows(everyone, examples, shipped),
        *rows(unaware, examples * ~forgotten, complete),
        *rows(everyone[::4], examples, few),
    ]
    fit("ranker", _RankerTask(network.ranker, _joined(with_homology)), _SCHEDULE, run)
    alone = _joined(list(rows(everyone, examples, None)))
    fit("network-ranker", _RankerTask(network.network_ranker, alone), _SCHEDULE, run)


def _rows(
    cases: Cases, builder: EvidenceBuilder, references: References | None, run: Run
) -> Iterator[Rows]:
    search = HomologySearch(references) if references else None

    def gather(chunk: Cases) -> list[Rows]:
        readings = [case.reading for case in chunk]
        found = search.search(readings) if search else [NO_HITS] * len(chunk)
        return [
            _labelled(case, builder.build(case.reading, hits), builder.tree)
            for case, hits in zip(chunk, found, strict=True)
        ]

    chunks = list(chunked(cases, lambda _: 1, 32))
    for done, rows in enumerate(run.compute.map(gather, chunks), 1):
        run.progress("evidence", done, len(chunks))
        yield from rows


def _weights(proteins: Sequence[LabelledProtein], tree: ClassTree, examples: Floats) -> list[float]:
    """Enzymes of rare numbers count for more: new proteins are less like Swiss-Prot than it is."""
    weights = np.full(len(proteins), _NON_ENZYME_WEIGHT)
    enzymes = [row for row, protein in enumerate(proteins) if protein.numbers]
    seen = np.array([examples[tree.nodes(proteins[row].numbers)].min() for row in enzymes])
    rarity = (1 + seen.clip(1, _COMMON)) ** -_RARITY_POWER
    weights[enzymes] = rarity / rarity.mean()
    return list(weights)


def _labelled(case: Case, evidence: Evidence, tree: ClassTree) -> Rows:
    protein = case.protein
    truth = ec.closure(protein.numbers)
    numbers = [tree.numbers[node] for node in evidence.nodes.tolist()]
    true = np.array([number in truth for number in numbers], np.float32)
    weight = true[evidence.parents]
    weight[[ec.parent(number) in protein.numbers for number in numbers]] = _BELOW_PARTIAL_WEIGHT
    weight[0] = 1
    weight *= case.weight
    used = weight > 0
    return Rows(evidence.features[used], true[used], weight[used])


def _joined(rows: list[Rows]) -> Rows:
    return Rows(*map(np.concatenate, zip(*rows, strict=True)))
