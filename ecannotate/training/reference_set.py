"""Builds reference sets: the proteins that may be shipped, and prototypes for the rest."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray

from ecannotate.formats.references import References
from ecannotate.inference.reading import quantize, split_spaces
from ecannotate.records import LabelledProtein


def references_from(
    proteins: Sequence[LabelledProtein], embeddings: Sequence[NDArray[np.int8]]
) -> References:
    return References(
        [protein.id for protein in proteins],
        [protein.numbers for protein in proteins],
        [protein.sequence for protein in proteins],
        np.stack(embeddings),
    )


def shippable(references: References, allowed: Sequence[bool]) -> References:
    """The allowed rows, and one prototype for each label that has none."""
    kept = references.select(np.flatnonzero(allowed).tolist())
    covered = set(kept.numbers)
    members = defaultdict(list)
    for row, numbers in enumerate(references.numbers):
        if numbers not in covered:
            members[numbers].append(row)
    if not members:
        return kept
    prototypes = [_prototype(references.embeddings[rows]) for rows in members.values()]
    blank = [""] * len(members)
    return kept + References(blank, list(members), blank, np.stack(prototypes))


def _prototype(embeddings: NDArray[np.int8]) -> NDArray[np.int8]:
    mean = torch.from_numpy(embeddings).float().mean(0)
    return quantize(torch.cat([F.normalize(part, dim=0) for part in split_spaces(mean)]))
