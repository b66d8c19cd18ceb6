"""Calls motifs from a double-scale attention matrix."""

import numpy as np

from ecannotate.records import Attention, Floats, Motif

# The thresholds of the paper's case study.
PEAK_OVER_MEAN = 1.5
MAX_PEAKS = 16


def find_motifs(attention: Attention, min_score: float | None = None) -> list[Motif]:
    """The motifs, best first. `min_score` defaults to the cut-off that the model was given."""
    cutoff = attention.motif_cutoff if min_score is None else min_score
    return motifs_in(attention.matrix, attention.sequence, attention.scales, cutoff)


def motifs_in(matrix: Floats, sequence: str, scales: tuple[int, ...], cutoff: float) -> list[Motif]:
    scores = over_mean(matrix)
    padded = np.pad(scores, 1)
    is_peak = (scores > padded[:-2]) & (scores >= padded[2:])
    peaks = np.flatnonzero(is_peak & (scores > PEAK_OVER_MEAN) & (scores >= cutoff))
    peaks = peaks[np.argsort(-scores[peaks], kind="stable")[:MAX_PEAKS]]
    spans = []
    for peak in peaks.tolist():
        scale = scales[matrix[peak].argmax()]
        start, stop = max(0, peak - (scale - 1) // 2), min(len(sequence), peak + scale // 2 + 1)
        spans.append((start, stop, peak, scale))
    merged: list[tuple[int, int, int, int]] = []
    for span in sorted(spans):
        if merged and span[0] < merged[-1][1]:
            earlier = merged.pop()
            stronger = max(earlier, span, key=lambda item: scores[item[2]])
            span = (earlier[0], max(earlier[1], span[1]), *stronger[2:])
        merged.append(span)
    merged.sort(key=lambda item: -scores[item[2]])
    return [
        Motif(
            rank,
            start + 1,
            stop,
            peak + 1,
            sequence[peak],
            scale,
            round(float(scores[peak]), 2),
            sequence[start:stop],
        )
        for rank, (start, stop, peak, scale) in enumerate(merged, 1)
    ]


def over_mean(matrix: Floats) -> Floats:
    """The positional attention v, as a multiple of its mean."""
    scores: Floats = matrix.sum(1) * len(matrix)
    return scores
