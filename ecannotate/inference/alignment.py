"""Smith-Waterman against references: BLOSUM62, gaps of 11 + 1 a residue as in BLAST."""

from collections.abc import Sequence
from typing import Final

import numpy as np
import pyopal

from ecannotate.records import Integers

_ALIGNER = pyopal.Aligner("BLOSUM62", gap_open=12, gap_extend=1)
# The default strategy of pyopal 0.7.3 leaks 68 bytes for each residue of each query.
_OVERFLOW: Final = "simple"
_SCORABLE = str.maketrans("UOJ", "CKX")
# A traceback's memory is the product of the lengths, so long pairs are traced in tiles.
_TILE = 1500
_TILE_EDGE = 30


def align(query: str, targets: Sequence[str]) -> tuple[Integers, Integers, Integers]:
    """For each target: the score, and the last aligned index in the query and in the target."""
    results = _ALIGNER.align(
        query.translate(_SCORABLE),
        _database(targets),
        mode="end",
        algorithm="sw",
        overflow=_OVERFLOW,
    )
    rows = [(result.score, result.query_end, result.target_end) for result in results]
    scores, query_ends, target_ends = np.array(rows, np.int64).reshape(-1, 3).T
    # With no alignment at all, the ends that pyopal gives are arbitrary.
    return scores, query_ends * (scores > 0), target_ends * (scores > 0)


def identity_and_coverage(
    query: str, target: str, query_end: int, target_end: int
) -> tuple[float, float]:
    """Percentages for the alignment that ends there: of its columns, and of the query."""
    matches = columns = covered = 0
    query_stop, target_stop = query_end + 1, target_end + 1
    while query_stop and target_stop:
        query_start, target_start = max(0, query_stop - _TILE), max(0, target_stop - _TILE)
        (tile,) = _ALIGNER.align(
            query[query_start:query_stop].translate(_SCORABLE),
            _database([target[target_start:target_stop]]),
            mode="full",
            algorithm="sw",
            overflow=_OVERFLOW,
        )
        matches += tile.alignment.count("M")
        columns += len(tile.alignment)
        covered += tile.query_end - tile.query_start + 1
        cut_off = (query_start and tile.query_start < _TILE_EDGE) or (
            target_start and tile.target_start < _TILE_EDGE
        )
        if not cut_off:
            break
        query_stop, target_stop = query_start + tile.query_start, target_start + tile.target_start
    return 100 * matches / columns, 100 * covered / len(query)


def _database(targets: Sequence[str]) -> pyopal.Database:
    return pyopal.Database([target.translate(_SCORABLE) for target in targets])
