import itertools

import numpy as np
import pytest
import torch

from ecannotate import Annotator, find_motifs
from ecannotate.formats.model_folder import default_model_folder
from ecannotate.formats.references import load_references
from ecannotate.inference import annotator as annotator_module
from ecannotate.training.synthetic import shuffled
from tests.support import AMINO_ACIDS, PEPTIDE, random_protein

ENZYMES = {"P47647": "4.2.1.11", "P47670": "5.3.1.1", "P47542": "2.7.2.3", "P47698": "1.1.1.27"}
RIBOSOMAL = ["P47400", "P47401", "P47402", "P47403"]


@pytest.fixture(scope="module")
def network_alone():
    return Annotator(device="cpu", homology=False, threads=1)


@pytest.fixture(scope="module")
def sample(proteome):
    return list(proteome.items())[:14]


def rows_of(annotator, records):
    return [annotation.prediction for annotation in annotator.annotate(records)]


@pytest.mark.parametrize("which", ["annotator", "network_alone"])
def test_well_known_proteins(request, proteome, which):
    rows = rows_of(
        request.getfixturevalue(which), [(n, proteome[n]) for n in [*ENZYMES, *RIBOSOMAL]]
    )
    assert {row.id: row.ec for row in rows if row.call == "enzyme"} == ENZYMES
    assert all(bool(row.match) == (which == "annotator") for row in rows[: len(ENZYMES)])


def test_fused_enzymes_get_both_numbers(annotator, proteome):
    references = load_references(default_model_folder())
    met_l = references.sequences[references.numbers.index(("1.1.1.3", "2.7.2.4"))]
    made = proteome["P47542"] + proteome["P47647"]
    natural, artificial = rows_of(annotator, [("a", met_l), ("b", made)])
    assert set(natural.ec.split(";")) == {"1.1.1.3", "2.7.2.4"}
    assert set(artificial.ec.split(";")) == {"2.7.2.3", "4.2.1.11"}


def test_the_attention_finds_the_catalytic_glutamate_of_triosephosphate_isomerase(
    annotator, proteome
):
    sequence = proteome["P47670"]
    motifs = find_motifs(annotator.annotate_sequence(sequence).attention)
    assert sequence.index("YEP") + 2 in [motif.peak for motif in motifs[:2]]


def test_non_proteins_are_not_enzymes(annotator, proteome):
    decoys = [residue * 80 for residue in AMINO_ACIDS] + ["GS" * 60, "GPP" * 50, "HEAGH" * 30]
    decoys += [shuffled(proteome[name]) for name in ENZYMES]
    assert {row.call for row in rows_of(annotator, [("x", text) for text in decoys])} == {
        "non-enzyme"
    }


def test_levels_agree(annotator, sample):
    for row in rows_of(annotator, sample):
        chances = [row.enzyme_probability, *(confidence for _, confidence in row.levels)]
        assert chances == sorted(chances, reverse=True)
        assert len(row.candidates) == 5
        assert all(confidence >= annotator.min_confidence for _, confidence in row.numbers)


def test_results_depend_on_neither_neighbours_nor_threads(annotator, sample):
    together = list(annotator.annotate(sample))
    other = Annotator(device="cpu", threads=3)
    backwards = list(other.annotate(reversed(sample)))[::-1]
    alone = [other.annotate_sequence(sequence, name) for name, sequence in sample[:4]]
    for expected, found in [
        *zip(together, backwards, strict=True),
        *zip(together, alone, strict=False),
    ]:
        assert found == expected
        assert np.array_equal(found.attention.matrix, expected.attention.matrix)


def test_every_residue_of_a_long_protein_counts(annotator, proteome):
    sequence = random_protein(2500) + proteome["P47647"]
    prediction, attention = annotator.annotate_sequence(sequence)
    assert prediction.candidates[0].number == "4.2.1.11"
    assert attention.matrix.shape == (len(sequence), 3)
    assert attention.matrix.sum() == pytest.approx(1, abs=1e-4)
    assert attention.matrix.min() > 0


def test_input_is_streamed_and_repeats_are_computed_once(network_alone, monkeypatch):
    seen, read = [], network_alone._reader.read
    monkeypatch.setattr(
        network_alone._reader, "read", lambda batch: seen.extend(batch) or read(batch)
    )
    endless = ((str(n), PEPTIDE + AMINO_ACIDS[n % 3]) for n in itertools.count())
    rows = list(itertools.islice(network_alone.annotate(endless), 200))
    assert [row.prediction.id for row in rows] == list(map(str, range(200)))
    assert len(seen) == 3
    monkeypatch.setattr(annotator_module, "_REMEMBERED_RESIDUES", 0)
    assert len(rows_of(network_alone, [("a", PEPTIDE)] * 100)) == 100
    assert len(seen) > 4


def assert_agree(rows, expected, tolerance):
    assert [row.call for row in rows] == [row.call for row in expected]
    chances = [[row.enzyme_probability for row in side] for side in (rows, expected)]
    np.testing.assert_allclose(*chances, atol=tolerance)


@pytest.fixture(scope="module")
def exact():
    return Annotator(device="cpu", precision="float32")


def test_padded_batches_as_on_a_gpu_match_single_proteins(exact, sample, monkeypatch):
    records = [*sample[3:8], ("long", random_protein(1100))]
    singly = rows_of(exact, records)
    monkeypatch.setattr(exact.compute, "batch_residues", 2500)
    assert_agree(rows_of(exact, records), singly, 0.005)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")
def test_the_gpu_agrees_with_the_cpu(exact, sample):
    records = [*sample, ("long", random_protein(2500))]
    assert_agree(rows_of(Annotator(device="cuda"), records), rows_of(exact, records), 0.01)
