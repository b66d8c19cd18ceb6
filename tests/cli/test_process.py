"""What only a real process can show: pipes, signals, limits and imports."""

import lzma
import resource
import signal
import subprocess
import sys
from subprocess import PIPE

import pytest

from tests.support import EXAMPLE, PEPTIDE, wait_until, write_fasta


@pytest.fixture
def many(tmp_path_factory):
    return write_fasta(
        tmp_path_factory.mktemp("many") / "in.faa", [(n, PEPTIDE) for n in range(5000)]
    )


def test_compressed_standard_input(small_run):
    piped = lzma.compress((small_run / "in.faa").read_bytes())
    result = subprocess.run(
        ["ecannotate", "predict", "-", "--device", "cpu"], input=piped, capture_output=True
    )
    assert result.stdout.decode() == (small_run / "out.tsv").read_text().replace("in.faa", "")
    assert result.stderr.decode().startswith("10 records")


def test_a_closed_pipe_ends_quietly(many):
    with subprocess.Popen(["ecannotate", "predict", many], stdout=PIPE, stderr=PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing(tmp_path, stop):
    command = [
        "ecannotate",
        "predict",
        EXAMPLE,
        "-o",
        "out.tsv",
        "--attention",
        "out.h5",
        "--threads",
        "1",
        "--device",
        "cpu",
    ]
    with subprocess.Popen(
        command, cwd=tmp_path, stderr=PIPE, preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL)
    ) as process:
        wait_until(lambda: any(path.stat().st_size for path in tmp_path.glob(".*.tsv")))
        process.send_signal(stop)
        assert (process.stderr.read(), process.wait()) == (b"", 128 + stop)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("outputs", [["-o", "out.tsv"], ["--attention", "out.h5"]])
def test_running_out_of_space_leaves_nothing(many, tmp_path, outputs):
    result = subprocess.run(
        ["ecannotate", "predict", many, *outputs],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
    )
    assert (result.returncode, result.stderr) == (1, "error: File too large\n")
    assert not list(tmp_path.iterdir())


def test_help_imports_nothing_heavy():
    script = "import sys, ecannotate.cli.main; print({'torch', 'numpy', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
