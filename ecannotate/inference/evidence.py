"""Gathers a protein's candidate nodes, and describes each by what speaks for and against it."""

from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecannotate.formats.references import References
from ecannotate.inference.homology import Hits
from ecannotate.inference.reading import Reading
from ecannotate.network.pooled import COSINE_SCALE
from ecannotate.network.tree import ClassTree
from ecannotate.records import Floats, Integers

_NETWORK_CANDIDATES = (3, 4, 6, 10)
_SEGMENT_CANDIDATES = 4
_LEAST_PROBABILITY = 1e-5
_SELF_SCORE_PER_RESIDUE = 5.2
_CHANCE_SCORE = 30.0
# How sharply a hit's vote falls with its distance from the best, for each signal.
_VOTE_SHARPNESS = np.array([[6.0], [20.0], [20.0], [15.0], [15.0]], np.float32)


class Evidence(NamedTuple):
    """The candidates, with parents before children and "enzyme" first."""

    nodes: Integers
    parents: Integers
    """Each candidate's parent, as a position in `nodes`."""
    features: Floats
    carried: NDArray[np.bool_]
    """(candidates, hits): whether the hit has the number."""


class EvidenceBuilder:
    """Works on a tree that joins the network's numbers with any new ones of the references."""

    def __init__(self, network_tree: ClassTree, examples: Floats, references: References | None):
        self._network_tree = network_tree
        self._labels = references.numbers if references else []
        self.tree = ClassTree({*network_tree.numbers, *(n for row in self._labels for n in row)})
        self._nodes = cache(self.tree.nodes)
        self._from_network = np.array([self.tree.index[number] for number in network_tree.numbers])
        self._to_network = np.array([network_tree.index.get(n, -1) for n in self.tree.numbers])
        self._priors = np.zeros((len(self.tree), 9), np.float32)
        self._priors[np.arange(len(self.tree)), self.tree.depths] = 1
        self._priors[self._from_network, 5] = np.log1p(examples)
        sequences = references.sequences if references else []
        aligned = Counter(
            row for row, sequence in zip(self._labels, sequences, strict=True) if sequence
        )
        for numbers, count in aligned.items():
            self._priors[self._nodes(numbers), 6] += count
        self._priors[:, 6] = np.log1p(self._priors[:, 6])
        # With no example or no sequence behind a number, silence from that side means nothing.
        self._priors[:, 7:] = self._priors[:, 5:7] == 0

    def build(self, reading: Reading, hits: Hits) -> Evidence:
        probabilities = self._softmax_by_level(reading.scores)
        hit_nodes = [self._nodes(self._labels[row]) for row in hits.rows.tolist()]
        chosen = set(self.tree.nodes(self._network_choices(probabilities))).union(*hit_nodes, [0])
        nodes = np.array(sorted(chosen))
        parents = np.searchsorted(nodes, self.tree.parents[nodes])
        carried = np.zeros((len(nodes), len(hit_nodes)), bool)
        if hit_nodes:
            columns = np.repeat(np.arange(len(hit_nodes)), [len(row) for row in hit_nodes])
            carried[np.searchsorted(nodes, np.concatenate(hit_nodes)), columns] = True
        own = np.concatenate(
            [
                self._priors[nodes],
                self._network_features(reading.scores, probabilities, nodes, parents),
                _homology_features(len(reading.sequence), hits, carried, parents),
            ],
            axis=1,
            dtype=np.float32,
        )
        protein = [np.log(len(reading.sequence)), reading.scores[0, 0], reading.scores[:, 0].max()]
        protein += np.log(
            probabilities[0, self._network_tree.levels[-1]].max(keepdims=True) + _LEAST_PROBABILITY
        ).tolist()
        whole = np.broadcast_to(np.array(protein, np.float32), (len(nodes), len(protein)))
        features = np.concatenate([own, own[parents, 5:], whole], axis=1)
        return Evidence(nodes, parents, features, carried)

    def _softmax_by_level(self, logits: Floats) -> Floats:
        probabilities = np.ones_like(logits)
        for level in self._network_tree.levels[1:]:
            odds = np.exp(logits[:, level] - logits[:, level].max(1, keepdims=True))
            probabilities[:, level] = odds / odds.sum(1, keepdims=True)
        return probabilities

    def _network_choices(self, probabilities: Floats) -> list[str]:
        levels = self._network_tree.levels
        chosen = [
            level.start + _largest(probabilities[0, level], count)
            for level, count in zip(levels[1:], _NETWORK_CANDIDATES, strict=False)
        ]
        if len(probabilities) > 1:
            in_segments = probabilities[1:, levels[-1]].max(0)
            chosen.append(levels[-1].start + _largest(in_segments, _SEGMENT_CANDIDATES))
        return [self._network_tree.numbers[node] for nodes in chosen for node in nodes.tolist()]

    def _network_features(
        self, logits: Floats, probabilities: Floats, nodes: Integers, parents: Integers
    ) -> Floats:
        known = self._to_network[nodes]
        seen = (self._priors[nodes, 7] == 0) & (nodes > 0)
        whole = np.where(seen, probabilities[0, known], 0)
        anywhere = np.where(seen, probabilities[:, known].max(0), 0)
        cosine = np.where(seen, logits[0, known] / COSINE_SCALE, 0).clip(-1, 1)
        cosine_anywhere = np.where(seen, logits[:, known].max(0) / COSINE_SCALE, 0).clip(-1, 1)
        siblings = np.bincount(parents, whole)[parents]
        children = np.bincount(parents[1:], whole[1:], len(nodes))
        share = whole / (siblings + 1e-12)
        chances = np.stack([whole, anywhere, share, children, 1 - whole.clip(0, 1)], 1)
        return np.column_stack(
            [np.log(chances + _LEAST_PROBABILITY), whole, share, cosine, cosine_anywhere]
        )


def _homology_features(
    length: int, hits: Hits, carried: NDArray[np.bool_], parents: Integers
) -> Floats:
    if not len(hits.rows):
        return np.zeros((len(carried), 25), np.float32)
    above_chance = np.maximum(hits.score - _CHANCE_SCORE, 0)
    target_length = np.maximum(hits.target_length, 1)
    strength = np.log1p(above_chance / _CHANCE_SCORE)
    signals = np.stack(
        [
            strength,
            above_chance / (_SELF_SCORE_PER_RESIDUE * np.minimum(length, target_length)),
            above_chance / (_SELF_SCORE_PER_RESIDUE * np.maximum(length, target_length)),
            *hits.similarity.clip(0),
        ],
        dtype=np.float32,
    )
    against = ~carried
    best = (carried[:, None] * signals).max(-1)
    lead = best - (against[:, None] * signals).max(-1)
    weights = np.exp(_VOTE_SHARPNESS * (signals - signals.max(1, keepdims=True)))
    votes = (carried[:, None] * weights).sum(-1) / weights.sum(1)
    share = votes / (votes[parents] + 1e-9)

    # In a fused protein, only hits on the same stretch of the query are rivals.
    starts = np.maximum(hits.query_end - hits.target_end, 0)
    overlap = np.minimum.outer(hits.query_end, hits.query_end) - np.maximum.outer(starts, starts)
    spans = hits.query_end - starts
    competing = 2 * overlap >= np.minimum.outer(spans, spans)
    champion = (carried * strength).argmax(1)
    local_lead = best[:, 0] - (against * competing[champion] * strength).max(1)
    # A hit that stops at the parent, as 2.1.1.- does, hints at an activity with no number.
    has_child = np.zeros_like(carried)
    np.logical_or.at(has_child, parents[1:], carried[1:])
    partial_lead = best[:, 0] - ((carried & ~has_child)[parents] * strength).max(1)
    prototype = (carried * (hits.target_length == 0) * signals[4]).max(1)
    count = carried.sum(1)
    return np.column_stack(
        [best, lead, votes, share, local_lead, partial_lead, prototype, np.log1p(count), count == 0]
    )


def _largest(values: Floats, count: int) -> Integers:
    return np.argpartition(-values, min(count, len(values)) - 1)[:count]
