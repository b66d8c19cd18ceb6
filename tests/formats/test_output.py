import gzip
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from ecannotate.errors import InputError
from ecannotate.formats.output import Outputs, protect_inputs
from tests.support import PEPTIDE, write_fasta


def write(path, text="new"):
    with Outputs() as outputs:
        outputs.text(path).write(text)


def test_a_failure_in_any_output_keeps_every_old_file(tmp_path):
    (tmp_path / "old").write_text("old")
    with pytest.raises(ZeroDivisionError), Outputs() as outputs:
        outputs.callback(lambda: 1 / 0)
        outputs.text(tmp_path / "old").write("new")
        outputs.file(tmp_path / "other").write_text("new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "old"}


def test_links_and_modes_survive(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    write(tmp_path / "link")
    assert (tmp_path / "real").read_text() == "new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_compressed_name(tmp_path):
    write(tmp_path / "out.tsv.gz")
    assert gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()) == b"new"


def test_named_pipe_and_stdout(tmp_path, capfd):
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit((tmp_path / "pipe").read_text)
        write(tmp_path / "pipe")
    write("/dev/stdout", "shown")
    assert (received.result(), capfd.readouterr().out) == ("new", "shown")


def test_inputs_are_protected(tmp_path):
    table, fasta = tmp_path / "table", write_fasta(tmp_path / "other.txt", [("a", PEPTIDE)])
    table.write_text("id")
    (tmp_path / "alias").hardlink_to(table)
    for outputs, cause in [
        ([tmp_path / "alias"], "is an input"),
        ([fasta], "is a FASTA"),
        ([tmp_path / "new"] * 2, "two outputs"),
    ]:
        with pytest.raises(InputError, match=cause):
            protect_inputs(outputs, [table])
