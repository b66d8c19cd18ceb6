"""Shrinks per-residue values to what a picture can show."""

import numpy as np

from ecannotate.records import Floats


def binned_maximum(values: Floats, bins: int) -> Floats:
    """At most `bins` rows, each the maximum of its stretch, so that no peak is lost."""
    count = min(bins, len(values))
    return np.maximum.reduceat(values, np.arange(count) * len(values) // count)
