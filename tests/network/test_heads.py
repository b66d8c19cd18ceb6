import numpy as np
import pytest
import torch

from ecannotate.network.classifiers import build_encoder, build_network
from ecannotate.network.config import HeadConfig
from ecannotate.network.pooled import Pooler, pool
from ecannotate.network.vote import VoteHead
from ecannotate.training.settings import load_preset


def by_the_equations(head, x):
    """The paper's steps in float64, a position at a time."""
    weights = {name: value.double().numpy() for name, value in head.state_dict().items()}

    def linear(name, vector):
        return weights[f"{name}.weight"] @ vector + weights[f"{name}.bias"]

    def norm(name, vector):
        unit = (vector - vector.mean()) / np.sqrt(vector.var() + 1e-5)
        return unit * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    features, agreement = np.zeros((3, len(x), 16)), np.zeros((3, len(x)))
    for j in range(len(x)):
        for n, k in enumerate((5, 10, 20)):
            name = f"attention.scales.{n}"
            total = weights[f"{name}.convolution.bias"].copy()
            for tap in range(k):
                if 0 <= (at := j + tap - (k - 1) // 2) < len(x):
                    total += weights[f"{name}.convolution.weight"][:, :, tap] @ x[at]
            features[n, j] = norm(
                f"{name}.norm", linear(f"{name}.narrow", np.maximum(total / np.sqrt(k), 0))
            )
        overall = norm("attention.overall_norm", linear("attention.overall", x[j]))
        agreement[:, j] = features[:, j] @ ((overall + features[:, j].sum(0)) / 4) / np.sqrt(16)
    matrix = np.exp(agreement) / np.exp(agreement).sum()
    v = matrix.sum(0)
    odds = [np.exp(linear("classify", matrix[:, j] / v[j] @ features[:, j])) for j in range(len(x))]
    return sum(v[j] * odds[j] / odds[j].sum() for j in range(len(x))), matrix.T


@pytest.mark.parametrize("length", [1, 7, 45])
def test_double_scale_attention_follows_the_equations_under_padding(length):
    torch.manual_seed(length)
    head = VoteHead(12, 4, HeadConfig("vote")).requires_grad_(False)
    for parameter in head.parameters():
        parameter += 0.2 * torch.randn_like(parameter)
    x = torch.randn(2, 60, 12)
    log_votes, log_attention = head(x, torch.arange(60) < torch.tensor([[length], [60]]))
    votes, matrix = by_the_equations(head, x[0, :length].double().numpy())
    np.testing.assert_allclose(log_votes[0].exp(), votes, atol=1e-5)
    np.testing.assert_allclose(log_attention[0, :length].exp(), matrix, atol=1e-5)
    assert log_attention[0, length:].exp().sum() == 0


@pytest.mark.parametrize("span", [slice(None), slice(20, 50)])
def test_pooling_ignores_padding_and_neighbours(span):
    pooler = Pooler(12, HeadConfig("pooled", bottleneck=8, refiner=5, detectors=6))
    torch.nn.init.normal_(pooler.eval().requires_grad_(False).attention.refiner.down.weight)
    x = torch.randn(2, 60, 12)
    together = pool(pooler(x, torch.arange(60) < torch.tensor([[33], [60]])), span)
    alone = pool(pooler(x[:1, :33], torch.ones(1, 33, dtype=bool)), span)
    torch.testing.assert_close(together[:1], alone, atol=1e-5, rtol=1e-5)


def test_the_papers_classifier_has_the_papers_size():
    preset = load_preset("paper-6")
    network = build_network(build_encoder(preset.encoder), preset.head, ["1.1.1.1"], frozen=False)
    assert list(network.nodes) == ["level-0", "level-1", "level-2-class-1"]
    size = sum(parameter.numel() for parameter in network.nodes["level-0"].parameters())
    assert size == pytest.approx(23.2e6, rel=0.005)
