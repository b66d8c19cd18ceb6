import numpy as np
import pytest

from ecannotate import read_attention
from ecannotate.formats.attention import read_header
from ecannotate.formats.inputs import Inputs
from ecannotate.formats.shards import Shard
from ecannotate.inference.prediction_files import Destinations, predict_files
from tests.support import PEPTIDE, write_fasta


def scatter(annotator, fasta, count, folder):
    for number in range(1, count + 1):
        destinations = Destinations(folder / f"{number}.tsv", folder / f"{number}.h5")
        predict_files(Inputs([fasta], shard=Shard(number, count)), lambda: annotator, destinations)
    return sorted([*folder.glob("*.tsv"), *folder.glob("*.h5")])


@pytest.mark.parametrize("count", [1, 3, 12])
def test_merged_shards_equal_one_run(cli, annotator, small_run, tmp_path, count):
    shards = scatter(annotator, small_run / "in.faa", count, tmp_path)
    outcome = cli("merge", *reversed(shards), "--attention", tmp_path / "all.h5")
    assert outcome.out == (small_run / "out.tsv").read_text()
    assert read_header(tmp_path / "all.h5") == read_header(small_run / "out.h5")
    for merged, whole in zip(
        *map(read_attention, (tmp_path / "all.h5", small_run / "out.h5")), strict=True
    ):
        assert merged == whole
        assert np.array_equal(merged.matrix, whole.matrix)


def test_wrong_shards_are_refused(cli, annotator, small_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, tail in (("a", "A"), ("b", "W")):
        (tmp_path / name).mkdir()
        fasta = write_fasta(tmp_path / "in.faa", [(n, PEPTIDE + tail * (n == 5)) for n in range(6)])
        scatter(annotator, fasta, 2, tmp_path / name)
    header, *rows = (tmp_path / "a" / "2.tsv").read_text().splitlines(keepends=True)
    (tmp_path / "cut.tsv").write_text(header + rows[0])
    (tmp_path / "thinned.tsv").write_text(header + rows[-1])
    refusals = {
        "": "shard 2/2 is missing",
        "a/1.tsv": "the same shard",
        "b/2.tsv": "other input, model or settings",
        "cut.tsv": "cut short",
        "thinned.tsv": "has 1 rows",
        "a/2.tsv a/1.h5": "--attention",
        "a/2.tsv b/1.h5 b/2.h5 --attention all.h5": "from another run",
    }
    for arguments, cause in refusals.items():
        assert cause in cli("merge", "a/1.tsv", *arguments.split(), "-o", "all.tsv").err
    assert "not from 'predict --shard'" in cli("merge", small_run / "out.tsv").err
    assert not list(tmp_path.glob("all.*"))


def test_shard_syntax(cli, small_run):
    assert cli("predict", small_run / "in.faa", "--shard", "0/4").code == 2
