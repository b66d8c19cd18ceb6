import json
import math

import pytest
import torch

from ecannotate import read_attention, read_predictions
from ecannotate.formats.labelled import read_labelled
from ecannotate.formats.model_folder import load_model
from ecannotate.network.tokens import MASK, PAD
from ecannotate.training.pretrain import mask_residues
from ecannotate.training.settings import load_preset
from tests.support import write_fasta


def predicted(cli, model, data, tmp_path):
    """Ten proteins from beyond the small table, with their rows and attention."""
    proteins = read_labelled(data / "many.tsv")[-10:]
    fasta = write_fasta(tmp_path / "in.faa", [(p.id, p.sequence) for p in proteins])
    table, matrices = tmp_path / "out.tsv", tmp_path / "out.h5"
    assert cli("predict", fasta, "--model", model, "-o", table, "--attention", matrices).code == 0
    assert cli("motifs", fasta, "--model", model, "--gff").code == 0
    return list(zip(proteins, read_predictions(table), read_attention(matrices), strict=True))


def test_the_default_preset_learns_numbers_and_sites(cli, data, small, tmp_path):
    model = tmp_path / "model"
    arguments = [
        "train",
        data / "many.tsv",
        "-o",
        model,
        "--config",
        data / "calibrated.toml",
        *small,
    ]
    assert cli(*arguments, "--epochs", 8).code == 0
    scores = json.loads((model / "scores.json").read_text())["whole proteins"]
    assert scores["with homology"]["level 4"]["accuracy"]["value"] > 0.9
    last = {
        row["stage"]: row
        for row in map(json.loads, (model / "metrics.jsonl").read_text().splitlines())
    }
    assert "ranker" in last
    assert last["sites"]["validation_accuracy"] > 0.9
    assert (model / "curves.png").read_bytes().startswith(b"\x89PNG")
    enzymes = [case for case in predicted(cli, model, data, tmp_path) if case[0].numbers]
    assert sum(row.candidates[0].number == p.numbers[0] for p, row, _ in enzymes) >= 7
    assert sum(w.matrix.sum(1).argmax() + 1 == p.sites[0].start for p, _, w in enzymes) >= 7
    assert "--overwrite" in cli(*arguments).err


def test_a_tuned_encoder_goes_into_the_model(cli, data, small, tmp_path):
    arguments = [
        data / "few.tsv",
        "-o",
        tmp_path / "model",
        "--config",
        data / "default.toml",
        *small,
    ]
    outcome = cli("train", *arguments, "--no-freeze")
    assert "not calibrated to this data" in outcome.err
    assert len(predicted(cli, tmp_path / "model", data, tmp_path)) == 10


@pytest.mark.parametrize("refiner", [0, 8])
def test_with_no_weight_on_sites_none_is_taught(cli, data, small, tmp_path, refiner):
    settings = (data / "default.toml").read_text().replace("refiner = 8", f"refiner = {refiner}")
    (tmp_path / "untaught.toml").write_text("site_weight = 0\n" + settings)
    model = tmp_path / "model"
    options = ["--config", tmp_path / "untaught.toml", "--max-steps", 2, *small]
    assert cli("train", data / "few.tsv", "-o", model, *options).code == 0
    assert '"sites"' not in (model / "metrics.jsonl").read_text()
    added = load_model(model).network.pooler.attention.refiner
    assert not added.down.weight.any() if refiner else added is None


def test_the_papers_pipeline(cli, data, paper, tmp_path):
    encoder, model = tmp_path / "encoder", tmp_path / "model"
    assert "perplexity" in cli("pretrain", data / "few.tsv", "-o", encoder, *paper).out
    scores = json.loads((encoder / "scores.json").read_text())
    assert scores["loss"] < math.log(20)
    assert (
        cli(
            "train", data / "few.tsv", "-o", model, "--encoder", encoder, *paper, "--epochs", 10
        ).code
        == 0
    )
    cases = predicted(cli, model, data, tmp_path)
    right = [row.ec[:3] == "".join(p.numbers)[:3] for p, row, _ in cases]
    assert sum(right) >= 8
    for _, row, attention in cases:
        assert attention.classifier == (
            f"level-2-class-{row.levels[0].number[0]}" if row.call == "enzyme" else "level-0"
        )
    assert "level 2" in cli("evaluate", data / "few.tsv", "--model", model).out
    assert (
        "per-node" in cli("index", data / "few.tsv", "--model", model, "-o", tmp_path / "index").err
    )


def test_folds_with_the_papers_head_on_a_frozen_encoder(cli, data, paper, small, tmp_path):
    arguments = [
        "train",
        data / "few.tsv",
        "-o",
        tmp_path / "cv",
        *paper,
        *small,
        "--freeze",
        "--folds",
        2,
    ]
    assert cli(*arguments, "--max-steps", 2).code == 0
    scores = json.loads((tmp_path / "cv" / "scores.json").read_text())["whole proteins"]
    assert scores["network alone"]["enzyme-or-not"]["proteins"] == 100
    assert set(scores["accuracy given the parent"]) == {"level 1", "level 2"}
    assert len(predicted(cli, tmp_path / "cv" / "fold-2", data, tmp_path)) == 10


def test_masking_follows_the_paper():
    torch.manual_seed(0)
    tokens = torch.tensor([[4] * 100_000 + [MASK, PAD] * 100])
    corrupted, chosen = mask_residues(tokens)
    assert not chosen[0, 100_000:].any()
    assert torch.equal(corrupted[~chosen], tokens[~chosen])
    shares = [
        chosen.float().mean(),
        (corrupted[chosen] == MASK).float().mean(),
        (corrupted[chosen] == 4).float().mean(),
    ]
    assert shares == pytest.approx([0.15, 0.8, 0.105], abs=0.01)


def test_the_papers_schedules():
    preset = load_preset("paper-6")
    assert [preset.training.rate(step, 10**4) for step in (0, 99, 100)] == pytest.approx(
        [1e-5, 1e-5, 0.95e-5]
    )
    rates = [preset.pretraining.rate(step - 1, 10**6) for step in (25_000, 50_000, 200_000)]
    assert rates == pytest.approx([2.5e-5, 5e-5, 2.5e-5])


def test_bad_settings_are_named(cli, data, tmp_path):
    (tmp_path / "bad.toml").write_text("[training]\nepoch = 3\n")
    assert (
        "unknown field `epoch`"
        in cli("train", data / "few.tsv", "-o", tmp_path, "--config", tmp_path / "bad.toml").err
    )
    assert "ecannotate train enzymes.tsv -o my-model" in cli("train").err


@pytest.mark.parametrize("command", ["train", "pretrain", "index"])
def test_a_users_file_in_the_output_folder_is_safe(cli, data, paper, tmp_path, command):
    (tmp_path / "labels.json").write_text("mine")
    options = [] if command == "index" else paper
    assert (
        "labels.json: is in the way" in cli(command, data / "few.tsv", "-o", tmp_path, *options).err
    )
    assert (tmp_path / "labels.json").read_text() == "mine"
