import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from ecannotate import Annotator, read_fasta
from ecannotate.cli.main import main
from tests.support import EXAMPLE, write_fasta

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
# Subprocesses, Snakemake's too, must find this environment's ecannotate.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capfd):
    """Runs the command line in this process."""

    def run(*arguments):
        capfd.readouterr()
        code = main([str(argument) for argument in arguments])
        return Outcome(code, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def annotator():
    return Annotator(device="cpu")


@pytest.fixture(scope="session")
def proteome():
    return {protein.id: protein.sequence for protein in read_fasta(EXAMPLE)}


@pytest.fixture(scope="session")
def small_run(proteome, tmp_path_factory):
    """A folder with in.faa and its out.tsv, out.h5 and out.json."""
    folder = tmp_path_factory.mktemp("run")
    short = [(name, text) for name, text in proteome.items() if len(text) < 250][:8]
    write_fasta(folder / "in.faa", [("=enolase|1;a", proteome["P47647"]), ("empty", ""), *short])
    outputs = {"-o": "out.tsv", "--attention": "out.h5", "--summary": "out.json"}
    options = [part for option, name in outputs.items() for part in (option, str(folder / name))]
    assert main(["predict", str(folder / "in.faa"), "--device", "cpu", *options]) == 0
    return folder


@pytest.fixture(scope="session")
def program():
    """Finds an outside program. Its test is skipped without it, except in CI."""

    def find(name):
        if not (path := shutil.which(name)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find
