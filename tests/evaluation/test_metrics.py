import json
from dataclasses import replace

import pytest

from ecannotate import ec
from ecannotate.evaluation.metrics import score
from ecannotate.records import Scored
from tests.support import PEPTIDE, called


def values(pairs, group):
    scores = score(*zip(*pairs, strict=True), resamples=20)[group]
    return {name: getattr(estimate, "value", estimate) for name, estimate in scores.items()}


def test_a_worked_example():
    pairs = [
        (("1.1.1.1",), called("a", "1.1.1.1")),
        (("1.1.1.1",), called("b", "1.1.1.2")),
        (("1.1.1.3", "2.7.2.4"), called("c", "2.7.2.4")),
        ((), called("d", "3.1.1.1")),
        ((), called("e")),
    ]
    expected = {
        "proteins": 3,
        "accuracy": 0.5,
        "precision": 0.5,
        "recall": 0.5,
        "F1": 0.5,
        "calls per protein": 0.8,
    }
    expected |= {"macro precision": 0.5, "macro recall": 0.5, "macro F1": 0.3333}
    assert expected.items() <= values(pairs, "level 4").items()
    assert values(pairs, "level 3")["accuracy"] == 0.8333
    assert values(pairs, "enzyme-or-not")["F1"] == 0.8571


@pytest.mark.parametrize(
    ("label", "call"),
    [
        ("1.1.1.32", "1.1.1.1"),
        ("1.1.1.1", "1.1.1.32"),
        ("1.1.1.5", "1.1.1.304"),
        ("3.6.5.n1", "3.6.5.n1"),
    ],
)
def test_transferred_and_preliminary_numbers_match(label, call):
    scores = values([((label,), called("a", call))], "level 4")
    assert scores["accuracy"] == scores["F1"] == 1


def test_partial_labels_judge_nothing_deeper():
    pairs = [
        (("2.1.1.-",), called("a", "2.1.1.5")),
        (("1.1.1.1", "3.-.-.-"), called("b", "1.1.1.1", "3.1.1.1")),
    ]
    assert values(pairs, "level 4").items() >= {"proteins": 1, "precision": 1}.items()
    assert values(pairs, "level 3").items() >= {"proteins": 2, "F1": 1}.items()


def test_a_partial_call_costs_recall_but_not_precision():
    scores = values(
        [(("1.1.1.1",), called("a", "1.1.1.-")), (("1.1.1.1",), called("b", "1.1.1.1"))], "level 4"
    )
    assert (scores["precision"], scores["recall"]) == (1, 0.5)


def test_calibration_error_and_intervals():
    levels = tuple(Scored(number, 0.9) for number in ec.lineage("1.1.1.1")[1:])
    rows = [replace(called("a", "1.1.1.1"), levels=levels)] * 100
    scores = score([("1.1.1.1",)] * 60 + [("1.1.1.2",)] * 40, rows)
    assert scores["level 4"]["calibration error"].value == 0.3
    assert scores["level 3"]["calibration error"].value == 0.1
    accuracy = scores["level 4"]["accuracy"]
    assert (accuracy.low, accuracy.high) == pytest.approx((0.504, 0.696), abs=0.02)


def test_a_model_and_its_table_score_alike(cli, small_run, proteome, tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text(f"ID,EC,Sequence\n=enolase|1;a,4.2.1.11,{proteome['P47647']}\n")
    from_table = cli(
        "evaluate", labels, "--predictions", small_run / "out.tsv", "--json", tmp_path / "a.json"
    )
    from_model = cli("evaluate", labels, "--device", "cpu", "--json", "-")
    assert "level 4" in from_table.out
    assert json.loads(from_model.out) == json.loads((tmp_path / "a.json").read_text())
    assert json.loads(from_model.out)["level 4"]["F1"]["value"] == 1
    labels.write_text(f"ID,EC,Sequence\nother,4.2.1.11,{PEPTIDE}\n")
    assert "no row for 1" in cli("evaluate", labels, "--predictions", small_run / "out.tsv").err
