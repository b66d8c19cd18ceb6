from copy import deepcopy

import pytest
import torch
from transformers import AutoTokenizer, EsmModel

from ecannotate.formats import hub
from ecannotate.formats.encoder_folder import load_encoder
from ecannotate.inference.compute import Compute
from ecannotate.inference.windows import pad_batch
from ecannotate.network.bfloat16_attention import Bfloat16Attention
from ecannotate.network.config import EncoderConfig
from ecannotate.network.layers import DotProductAttention, Dropout
from ecannotate.network.paper import PaperEncoder, resolve_ambiguous
from ecannotate.network.tokens import MASK, tokenize
from tests.support import PEPTIDE, run_capped_at_avx2


@pytest.fixture(scope="module")
def esm():
    return load_encoder(hub.fetch_encoder(), 6).module.eval().requires_grad_(False)


@pytest.fixture(scope="module")
def paper():
    return PaperEncoder(EncoderConfig("paper", 2, 64, 4, 128, 0.1)).eval().requires_grad_(False)


def test_esm_matches_transformers(esm, proteome):
    sequence = proteome["P47647"][:200] + "XBUZO"
    oracle = EsmModel.from_pretrained(hub.fetch_encoder(), add_pooling_layer=False).eval()
    tokenizer = AutoTokenizer.from_pretrained(hub.REPOSITORY, revision=hub.REVISION)
    with torch.no_grad():
        hidden = oracle(
            **tokenizer(sequence, return_tensors="pt"), output_hidden_states=True
        ).hidden_states
    expected = torch.nn.functional.layer_norm(hidden[6][:, 1:-1], (480,))
    torch.testing.assert_close(esm(tokenize(sequence)[None]), expected, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("name", ["esm", "paper"])
def test_padding_changes_nothing(request, name):
    encoder = request.getfixturevalue(name)
    batch = encoder(pad_batch([tokenize(PEPTIDE), tokenize(PEPTIDE * 3)]))
    torch.testing.assert_close(
        batch[0, :21], encoder(tokenize(PEPTIDE)[None])[0], atol=1e-4, rtol=1e-4
    )


@pytest.mark.parametrize("name", ["esm", "paper"])
def test_the_fast_path_stays_close(request, name, proteome):
    encoder, compute = request.getfixturevalue(name), Compute("cpu")
    compute.prepare(fast := deepcopy(encoder))
    tokens = tokenize(proteome["P47647"])[None]
    exact = encoder(tokens)
    assert (compute.encode(fast, tokens) - exact).norm() < 0.06 * exact.norm()


def test_the_fast_path_without_vnni_or_bfloat16():
    script = (
        "import torch; from ecannotate.network.layers import Projection; "
        "from ecannotate.inference.compute import Compute; "
        "compute = Compute('cpu'); assert not compute.half; "
        "layer = torch.nn.Sequential(Projection(480, 64)); "
        "torch.nn.init.ones_(layer[0].linear.weight); "
        "x = torch.rand(1, 32, 480) + 3; exact = layer(x); compute.prepare(layer); "
        "torch.testing.assert_close(layer(x), exact, rtol=0.01, atol=0)"
    )
    run_capped_at_avx2(script)


@pytest.mark.parametrize("scale", [1, 30])
def test_bfloat16_attention_even_with_extreme_scores(scale):
    query, key, value = torch.randn(3, 1, 48, 4, 24, generator=torch.Generator().manual_seed(0))
    arguments = query * scale, key, value, (torch.arange(48) < 40)[None]
    torch.testing.assert_close(
        Bfloat16Attention()(*arguments), DotProductAttention()(*arguments), atol=0.03, rtol=0
    )


@pytest.mark.parametrize("score", [-400, -100, -70, 70, 100, 150, 400])
def test_one_score_far_from_the_rest_is_not_wrapped_round(score):
    query, key = torch.zeros(2, 1, 16, 1, 4)
    query[0, 3, 0, 0], key[0, 5, 0, 0] = 2, score
    arguments = query, key, torch.eye(16)[None, :, None, 2:6], torch.ones(1, 16, dtype=bool)
    torch.testing.assert_close(
        Bfloat16Attention()(*arguments), DotProductAttention()(*arguments), atol=0.01, rtol=0
    )


def test_attention_with_dropout_ignores_padding():
    query, key, value = torch.randn(3, 2, 9, 2, 4)
    arguments = query, key, value, torch.arange(9) < torch.tensor([[5], [9]])
    torch.testing.assert_close(
        DotProductAttention(1e-9)(*arguments), DotProductAttention()(*arguments)
    )


def test_dropout_follows_torchs_seed():
    def dropped():
        torch.manual_seed(1)
        return Dropout(0.1)(torch.ones(100_001))

    assert torch.equal(dropped(), dropped())
    assert float((dropped() == 0).float().mean()) == pytest.approx(0.1, abs=0.005)
    assert float(dropped().mean()) == pytest.approx(1, abs=0.005)


def test_ambiguous_residues():
    assert resolve_ambiguous(tokenize("XBZ"), at_random=False).tolist() == [MASK, *tokenize("DE")]
    assert set(resolve_ambiguous(tokenize("B" * 99), at_random=True).tolist()) == set(
        tokenize("DN").tolist()
    )
