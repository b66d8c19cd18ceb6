"""Weighs the network's reading and the homology evidence into a probability for each node."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from ecannotate.formats.references import References
from ecannotate.inference.evidence import Evidence, EvidenceBuilder
from ecannotate.inference.homology import NO_HITS, Hits, HomologySearch
from ecannotate.inference.reading import Reading
from ecannotate.network.classifiers import Network, PerNodeNetwork, PooledNetwork
from ecannotate.records import Floats, Integers, Match

_REPEAT_TRIMERS = 20
_REPEAT_PENALTY = 1e-4


class Verdict(NamedTuple):
    probabilities: dict[str, float]
    note: str
    match_for: Callable[[str], Match | None] = lambda number: None
    """Aligns the protein to the best reference that has a number. It is costly, hence lazy."""


class RankingJudge:
    """For the default network. With no references it ranks by the network alone."""

    def __init__(self, network: PooledNetwork, references: References | None):
        self._search = HomologySearch(references) if references else None
        examples = network.classifier.examples.cpu().numpy()
        self._builder = EvidenceBuilder(network.tree, examples, references)
        self._ranker = deepcopy(network.ranker if references else network.network_ranker).cpu()

    @torch.inference_mode()
    def weigh(self, readings: Sequence[Reading]) -> list[Verdict]:
        found = self._search.search(readings) if self._search else [NO_HITS] * len(readings)
        verdicts = []
        for reading, hits in zip(readings, found, strict=True):
            evidence = self._builder.build(reading, hits)
            given_parent = self._ranker(torch.from_numpy(evidence.features)).sigmoid().numpy()
            numbers = [self._builder.tree.numbers[node] for node in evidence.nodes.tolist()]
            verdict = _verdict(reading.sequence, numbers, given_parent, evidence.parents)
            match_for = partial(self._match, reading.sequence, hits, evidence, numbers)
            verdicts.append(verdict._replace(match_for=match_for))
        return verdicts

    def _match(
        self, sequence: str, hits: Hits, evidence: Evidence, numbers: list[str], number: str
    ) -> Match | None:
        carriers = np.flatnonzero(evidence.carried[numbers.index(number)])
        return self._search.best_match(sequence, hits, carriers) if self._search else None


class VoteJudge:
    """For per-node networks, whose votes are taken as they are."""

    def __init__(self, network: PerNodeNetwork):
        self._tree = network.tree

    def weigh(self, readings: Sequence[Reading]) -> list[Verdict]:
        numbers, parents = self._tree.numbers, self._tree.parents
        return [_verdict(r.sequence, numbers, r.scores[0], parents) for r in readings]


def judge_for(network: Network, references: References | None) -> RankingJudge | VoteJudge:
    if isinstance(network, PooledNetwork):
        return RankingJudge(network, references)
    return VoteJudge(network)


def _verdict(sequence: str, numbers: list[str], given_parent: Floats, parents: Integers) -> Verdict:
    """Multiplies down the tree, so that no node is more probable than its parent."""
    is_repeat = _is_simple_repeat(sequence)
    chances = given_parent.tolist()
    if is_repeat:
        chances[0] *= _REPEAT_PENALTY
    for node, parent in enumerate(parents.tolist()[1:], 1):
        chances[node] *= chances[parent]
    return Verdict(dict(zip(numbers, chances, strict=True)), "simple repeat" if is_repeat else "")


def _is_simple_repeat(sequence: str) -> bool:
    """So few distinct triplets cannot fold into an enzyme, whatever they resemble."""
    limit = min(_REPEAT_TRIMERS, len(sequence) // 2)
    trimers = set()
    for start in range(len(sequence) - 2):
        trimers.add(sequence[start : start + 3])
        if len(trimers) > limit:
            return False
    return True
