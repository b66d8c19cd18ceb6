import json

import pytest

from ecannotate import read_attention, read_fasta, read_predictions
from tests.support import PEPTIDE, write_fasta

HEADER = (
    "id length call ec name confidence enzyme_probability candidates "
    "reference identity coverage note source levels"
)


def test_the_table_and_its_companions(small_run):
    header, first, second, *_ = (small_run / "out.tsv").read_text().splitlines()
    assert header.split("\t") == HEADER.split()
    assert first.split("\t")[:5] == [
        "'=enolase|1;a",
        "458",
        "enzyme",
        "4.2.1.11",
        "phosphopyruvate hydratase",
    ]
    assert second.split("\t") == [
        "empty",
        "0",
        "skipped",
        *[""] * 8,
        "empty sequence",
        "in.faa",
        "",
    ]
    ids = [protein.id for protein in read_fasta(small_run / "in.faa")]
    assert [row.id for row in read_predictions(small_run / "out.tsv")] == ids
    assert [row.id for row in read_attention(small_run / "out.h5")] == ids
    summary = json.loads((small_run / "out.json").read_text())
    assert (summary["counts"]["records"], summary["counts"]["skipped"]) == (10, 1)
    assert len(summary["model"]["checksum"]) == 64


def test_an_empty_file_gives_a_header(cli, tmp_path):
    outcome = cli(
        "predict", write_fasta(tmp_path / "in.faa", []), "--attention", tmp_path / "out.h5"
    )
    assert (outcome.code, outcome.out.split()) == (0, HEADER.split())
    assert list(read_attention(tmp_path / "out.h5")) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.faa"], "missing.faa: No such file"),
        (["in.faa", "dna.fna"], "dna.fna: record gene: the input is DNA"),
        (["in.faa", "--strict"], "in.faa: record short: fewer than 10 residues"),
        (["in.faa", "--attention", "nowhere/out.h5", "--model", "unread"], "cannot write here"),
        (["in.faa", "--attention", "dna.fna"], "is a FASTA file"),
        (["in.faa", "--summary", "in.faa"], "is an input too"),
        (["in.faa", "--model", "."], "not a finished model folder"),
        (["."], "Is a directory"),
    ],
)
def test_errors_are_one_line_and_harm_nothing(cli, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    write_fasta(tmp_path / "in.faa", [("a", PEPTIDE), ("short", "MK")])
    write_fasta(tmp_path / "dna.fna", [("gene", "ATGCATTAGCAT")])
    (tmp_path / "out.tsv").write_text("old")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    outcome = cli("predict", *arguments, "-o", "out.tsv")
    assert (outcome.code, outcome.err.count("\n")) == (1, 1)
    assert cause in outcome.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_motifs_from_fasta_and_from_attention_agree(cli, small_run):
    direct = cli("motifs", "--gff", small_run / "in.faa", "--device", "cpu")
    assert direct.out == cli("motifs", "--from-attention", small_run / "out.h5", "--gff").out
    assert "ec_number=4.2.1.11" in direct.out

    def ids(*options):
        lines = cli(
            "motifs", "--from-attention", small_run / "out.h5", "--min-score", 0, *options
        ).out
        return {line.split("\t")[0].lstrip("'") for line in lines.splitlines()[1:]}

    enzymes = {row.id for row in read_predictions(small_run / "out.tsv") if row.call == "enzyme"}
    assert ids() == enzymes < ids("--all")


def test_export_undoes_the_apostrophe(cli, small_run):
    table = small_run / "out.tsv"
    assert cli("export", table, "--format", "minpath").out.startswith("=enolase|1;a\t4.2.1.11\n")
    assert (
        "no row has the source" in cli("export", table, "--format", "minpath", "--source", "x").err
    )
