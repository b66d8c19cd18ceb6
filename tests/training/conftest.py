import random

import pytest
import torch
from transformers import EsmConfig, EsmForMaskedLM

from tests.support import random_protein

FAMILIES = {"1.1.1.1": "WWCWW", "1.2.1.3": "HHMHH", "2.7.1.1": "YYPYY", "2.1.1.5": "FFQFF", "": ""}
SMALL_PAPER = """
checkpoint_seconds = 1000
[encoder]
layers = 1
width = 32
heads = 2
feed_forward = 32
[head]
channels = [16, 8, 8]
[training]
lr = 0.01
batch_size = 16
epochs = 4
[pretraining]
lr = 0.01
batch_size = 16
epochs = 4
"""
SMALL_DEFAULT = """
[head]
channels = [16, 8, 8]
bottleneck = 16
refiner = 8
detectors = 32
hidden = 32
embedding = 16
[data]
test_share = 0.15
[training]
lr = 0.01
batch_size = 32
epochs = 3
[sites]
batch_size = 32
epochs = 2
[classifier]
lr = 0.01
batch_size = 32
epochs = 4
"""


def family_table(count):
    """Random proteins over a few residues, each family with its own planted motif."""
    rng = random.Random(0)
    lines = ["Entry\tEC number\tCluster\tActive site\tSequence"]
    for n in range(count):
        number, motif = list(FAMILIES.items())[n % len(FAMILIES)]
        filler = random_protein(60, n).translate(str.maketrans("WCHMYPFQ", "LLLLKKEE"))
        at = rng.randint(1, 25)
        site = f"ACT_SITE {at + 3}" if number else ""
        lines.append(f"p{n}\t{number}\tc{n}\t{site}\t{filler[:at]}{motif}{filler[at:30]}")
    return "\n".join(lines) + "\n"


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Labelled tables, small settings, and a tiny ESM-2 with random weights."""
    folder = tmp_path_factory.mktemp("data")
    (folder / "few.tsv").write_text(family_table(200))
    (folder / "many.tsv").write_text(family_table(900))
    (folder / "paper.toml").write_text(SMALL_PAPER)
    (folder / "default.toml").write_text(SMALL_DEFAULT)
    (folder / "calibrated.toml").write_text(
        SMALL_DEFAULT.replace("[data]", "[data]\nvalidation_share = 0.55")
    )
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_attention_heads": 2,
        "num_hidden_layers": 1,
    }
    config = EsmConfig(
        vocab_size=33, pad_token_id=1, mask_token_id=32, position_embedding_type="rotary", **sizes
    )
    EsmForMaskedLM(config).save_pretrained(folder / "esm")
    return folder


@pytest.fixture
def paper(data):
    return [
        "--preset",
        "paper-3",
        "--config",
        data / "paper.toml",
        "--threads",
        1,
        "--device",
        "cpu",
    ]


@pytest.fixture
def small(data):
    return ["--encoder", data / "esm", "--cache", data / "cache", "--threads", 1]
