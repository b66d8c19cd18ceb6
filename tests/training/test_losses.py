import math

import pytest
import torch

from ecannotate.records import LabelledProtein, Site
from ecannotate.training.losses import near_active_sites, peak_loss


def protein_with(*sites):
    return LabelledProtein("p", "A" * 30, ("1.1.1.1",), sites=sites)


def test_only_active_sites_inside_the_span_count():
    sites = [Site("active", at, at) for at in (10, 11, 20, 21)]
    proteins = [protein_with(*sites), protein_with(Site("binding", 15, 15))]
    near = near_active_sites(proteins, [slice(10, 20)] * 2, 12)
    assert near[0].nonzero().flatten().tolist() == [0, 1, 2, 7, 8, 9, 10, 11]
    assert not near[1].any()


def test_the_peak_loss_is_the_share_near_a_site_and_skips_proteins_with_none():
    scores = torch.zeros(2, 20, 3, requires_grad=True)
    proteins = [protein_with(Site("active", 8, 8)), protein_with()]
    near = near_active_sites(proteins, [slice(0, 20)] * 2, 20)
    loss = peak_loss(scores.flatten(1).log_softmax(1).view_as(scores), near)
    loss.backward()
    assert loss.item() == pytest.approx(-math.log(5 / 20))
    assert torch.equal(scores.grad[..., 0] < 0, near)
    assert not scores.grad[1].any()
