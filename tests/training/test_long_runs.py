import shutil
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from ecannotate.errors import InputError
from ecannotate.formats.encoder_folder import load_encoder
from ecannotate.training.feature_cache import FeatureCache, compress
from ecannotate.training.features import fingerprint
from tests.support import wait_until


def test_resume_after_kill_gives_the_same_weights(cli, data, paper, tmp_path):
    often = tmp_path / "often.toml"
    often.write_text((data / "paper.toml").read_text().replace("= 1000", "= 0.05"))
    arguments = ["train", data / "few.tsv", *paper, "--config", often, "--epochs", 2, "-o"]
    broken, whole = tmp_path / "broken", tmp_path / "whole"
    with subprocess.Popen(["ecannotate", *map(str, arguments), broken]) as process:
        wait_until((broken / "checkpoints" / "level-1.safetensors").exists)
        process.kill()
    assert not (broken / "config.json").exists()
    assert "--resume" in cli(*arguments, broken).err
    assert "other data or settings" in cli(*arguments, broken, "--resume", "--seed", 5).err
    assert cli(*arguments, broken, "--resume").code == cli(*arguments, whole).code == 0
    assert (broken / "model.safetensors").read_bytes() == (whole / "model.safetensors").read_bytes()


def test_two_processes_learn_what_one_does(cli, data, paper, tmp_path):
    steady = tmp_path / "steady.toml"
    steady.write_text((data / "paper.toml").read_text().replace("[head]", "dropout = 0.0\n[head]"))
    options = ["--config", steady, "--precision", "float32", "--max-steps", 3, "--batch-size", 1000]
    arguments = ["train", data / "few.tsv", *paper, *options, "-o"]
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    subprocess.run(
        [*torchrun, "-m", "ecannotate", *map(str, arguments), tmp_path / "two"], check=True
    )
    assert cli(*arguments, tmp_path / "one").code == 0
    one, two = (load_file(tmp_path / name / "model.safetensors") for name in ("one", "two"))
    learned = [name for name in one if name.endswith("classify.weight")]
    assert len(learned) == 4
    for name in learned:
        torch.testing.assert_close(two[name].float(), one[name].float(), atol=1e-3, rtol=0)


def test_the_feature_cache_resumes_and_serves_one_encoder(data, tmp_path):
    encoder = load_encoder(data / "esm", 1).module.requires_grad_(False)
    features = torch.randn(4, 32)
    FeatureCache(tmp_path, fingerprint(encoder), 32).store([("MKVL", *compress(features))])
    reopened = FeatureCache(tmp_path, fingerprint(encoder), 32)
    assert reopened.missing(["MKVL", "MKVA"]) == ["MKVA"]
    torch.testing.assert_close(reopened.load("MKVL", slice(1, 3)), features[1:3], atol=0.02, rtol=0)
    encoder.embedding[5, 5] += 1
    assert FeatureCache(tmp_path, fingerprint(encoder), 32).missing(["MKVL"]) == ["MKVL"]


def test_the_feature_cache_checks_for_space(tmp_path):
    with pytest.raises(InputError, match="--cache"):
        FeatureCache(tmp_path, "x", shutil.disk_usage(tmp_path).total).require_space(["MKVL"])
