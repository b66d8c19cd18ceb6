import numpy as np

from ecannotate import Annotator
from ecannotate.formats.references import References, load_references
from ecannotate.training.reference_set import shippable


def test_unshippable_rows_leave_only_prototypes():
    numbers = [("1.1.1.1",), ("1.1.1.1",), ("2.1.1.1",), ("2.1.1.1",)]
    everything = References(list("abcd"), numbers, list("ABCD"), np.ones((4, 144), np.int8))
    kept = shippable(everything, [True, False, False, False])
    assert (kept.ids, kept.sequences, kept.numbers) == (["a", ""], ["A", ""], numbers[1:3])


def test_index_teaches_a_new_number_and_keeps_the_rest(cli, proteome, tmp_path):
    ours = proteome["P47400"][:140] + proteome["P47401"][:80]
    (tmp_path / "lab.csv").write_text(f"ID,EC,Sequence\nlab-1,1.14.13.9999,{ours}\n")
    assert cli("index", tmp_path / "lab.csv", "-o", tmp_path / "model").code == 0
    annotator = Annotator(tmp_path / "model")
    new = annotator.annotate_sequence("MA" + ours[5:]).prediction
    assert (new.ec, new.match.reference, new.match.identity) == ("1.14.13.9999", "lab-1", 100)
    assert annotator.annotate_sequence(proteome["P47647"]).prediction.ec == "4.2.1.11"
    assert "--overwrite" in cli("index", tmp_path / "lab.csv", "-o", tmp_path / "model").err
    assert (
        cli(
            "index", tmp_path / "lab.csv", "-o", tmp_path / "model", "--overwrite", "--replace"
        ).code
        == 0
    )
    assert load_references(tmp_path / "model").ids == ["lab-1"]
