"""What the classifiers and the attention are taught."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from ecannotate.network.tree import ClassTree
from ecannotate.records import LabelledProtein, Site

NEAR = 2
"""A peak within this many residues of an active site has found it."""


def targets_of(nodes: Sequence[Sequence[int]], like: Tensor) -> Tensor:
    """Each example's true nodes as ones in a matrix shaped like the logits."""
    targets = torch.zeros_like(like)
    rows = [row for row, own in enumerate(nodes) for _ in own]
    targets[rows, [node for own in nodes for node in own]] = 1
    return targets


def tree_loss(logits: Tensor, targets: Tensor, tree: ClassTree, margin: float = 0) -> Tensor:
    """Enzyme-or-not, plus cross-entropy at every level that a label reaches.

    True nodes must win by `margin`, which draws the embeddings of one number together.
    """
    loss = F.binary_cross_entropy_with_logits(logits[:, 0], targets[:, 0])
    logits = logits - margin * targets
    for level in tree.levels[1:]:
        shares = targets[:, level] / targets[:, level].sum(1, keepdim=True).clamp_min(1)
        weight = 1.0 if level == tree.levels[-1] else 0.5
        loss = loss - weight * (shares * logits[:, level].log_softmax(1)).sum(1).mean()
    return loss


def site_loss(
    log_attention: Tensor,
    proteins: Sequence[LabelledProtein],
    spans: Sequence[slice],
    scales: tuple[int, ...],
) -> Tensor:
    """-log W at each known site's middle and nearest scale, summed over the proteins."""
    cells, weights = [], []
    for row, (protein, span) in enumerate(zip(proteins, spans, strict=True)):
        sites = _sites_in(protein, span)
        total = max(1.0, sum(_weight(site) for _, site in sites))
        cells += [(row, at, site.nearest_scale(scales)) for at, site in sites]
        weights += [_weight(site) / total for _, site in sites]
    if not cells:
        return log_attention.new_zeros(())
    return -(log_attention[tuple(torch.tensor(cells).T)] * log_attention.new_tensor(weights)).sum()


def near_active_sites(
    proteins: Sequence[LabelledProtein], spans: Sequence[slice], length: int
) -> Tensor:
    """(proteins, length): whether a position of the span is near an active site."""
    near = torch.zeros(len(proteins), length, dtype=torch.bool)
    for row, (protein, span) in enumerate(zip(proteins, spans, strict=True)):
        for at, site in _sites_in(protein, span):
            if site.kind == "active":
                near[row, max(0, at - NEAR) : at + NEAR + 1] = True
    return near


def peak_loss(log_attention: Tensor, near: Tensor) -> Tensor:
    """-log of all the attention near a protein's active sites, summed over those that have any.

    One site is enough for it, so it asks for a top peak that is right, not for many peaks.
    """
    known = near.any(1)
    inside = log_attention[known].masked_fill(~near[known, :, None], -torch.inf)
    return -inside.flatten(1).logsumexp(1).sum()


def _sites_in(protein: LabelledProtein, span: slice) -> list[tuple[int, Site]]:
    """The sites whose middle lies in the span, each with that middle's index there."""
    inside = (site for site in protein.sites if span.start < site.middle <= span.stop)
    return [(site.middle - 1 - span.start, site) for site in inside]


def _weight(site: Site) -> float:
    """Catalytic residues come first; lone binding residues are many, and say least."""
    if site.kind == "active":
        return 1.0
    return 0.3 if site.end > site.start else 0.05
