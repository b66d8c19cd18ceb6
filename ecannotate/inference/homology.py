"""Finds a protein's nearest references by embedding, and aligns it to them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from ecannotate.formats.references import References
from ecannotate.inference.alignment import align, identity_and_coverage
from ecannotate.inference.neighbours import NeighbourSearch
from ecannotate.inference.reading import Reading, cosines, split_spaces
from ecannotate.records import Floats, Integers, Match

_NEIGHBOURS = 16
_SEGMENT_NEIGHBOURS = 3
_MAX_HITS = 64
# A raw score that chance seldom gives among the few dozen references aligned.
_REPORTED_SCORE = 70


class Hits(NamedTuple):
    """One protein's neighbours. Prototypes have no sequence, so their `score` is 0."""

    rows: Integers
    similarity: Floats
    """(2, hits): the cosine in the learned and in the whitened embedding."""
    score: Integers
    query_end: Integers
    target_end: Integers
    target_length: Integers


_NONE = np.zeros(0, np.int64)
NO_HITS = Hits(_NONE, np.zeros((2, 0), np.float32), _NONE, _NONE, _NONE, _NONE)


class HomologySearch:
    def __init__(self, references: References):
        self.references = references
        self._lengths = np.array([len(sequence) for sequence in references.sequences])
        spaces = split_spaces(torch.from_numpy(references.embeddings))
        self._spaces = list(map(NeighbourSearch, spaces))

    def search(self, readings: Sequence[Reading]) -> list[Hits]:
        views = torch.from_numpy(np.concatenate([reading.embeddings for reading in readings]))
        cuts = np.cumsum([len(reading.embeddings) for reading in readings])[:-1]
        return list(map(self._hits, readings, np.split(self._nearest(views), cuts)))

    def best_match(self, sequence: str, hits: Hits, eligible: Integers) -> Match | None:
        """The alignment to the best of the `eligible` hits, if it is better than chance."""
        if not len(eligible) or hits.score[eligible].max() < _REPORTED_SCORE:
            return None
        best = eligible[hits.score[eligible].argmax()]
        row = hits.rows[best]
        ends = int(hits.query_end[best]), int(hits.target_end[best])
        identity, coverage = identity_and_coverage(sequence, self.references.sequences[row], *ends)
        return Match(self.references.ids[row], round(identity, 1), round(coverage, 1))

    def _nearest(self, views: torch.Tensor) -> Integers:
        """(views, rank, space): rows of the references."""
        count = min(_NEIGHBOURS, len(self.references))
        pairs = zip(split_spaces(views), self._spaces, strict=True)
        return torch.stack([space.nearest(queries, count) for queries, space in pairs], -1).numpy()

    def _hits(self, reading: Reading, nearest: Integers) -> Hits:
        from_segments = nearest[1:, :_SEGMENT_NEIGHBOURS].transpose(1, 0, 2)
        ranked = nearest[0].ravel().tolist() + from_segments.ravel().tolist()
        rows = np.array(list(dict.fromkeys(ranked))[:_MAX_HITS])
        views, neighbours = (
            split_spaces(torch.from_numpy(embeddings).float())
            for embeddings in (reading.embeddings, self.references.embeddings[rows])
        )
        products = [(own @ other.T).amax(0) for own, other in zip(views, neighbours, strict=True)]
        lengths = self._lengths[rows]
        aligned = np.zeros((3, len(rows)), np.int64)
        if lengths.any():
            targets = [self.references.sequences[row] for row in rows[lengths > 0]]
            aligned[:, lengths > 0] = align(reading.sequence, targets)
        score, query_end, target_end = aligned
        return Hits(
            rows, cosines(torch.stack(products).numpy()), score, query_end, target_end, lengths
        )
