"""What the benchmark scripts share: arguments, DIAMOND, timing and Markdown tables."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from ecannotate.formats.labelled import read_labelled
from ecannotate.training.settings import load_preset
from ecannotate.training.splits import select, split

ECANNOTATE = [sys.executable, "-m", "ecannotate"]


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def parser(description):
    result = argparse.ArgumentParser(description=description)
    result.add_argument("data", type=Path, help="the data folder that docs/benchmarks.md describes")
    result.add_argument("--threads", type=int, default=2)
    return result


def write_fasta(path, records):
    path.write_text("".join(f">{name}\n{sequence}\n" for name, sequence in records))
    return path


def shipped_splits(data):
    """The training, validation and test proteins of the shipped model."""
    preset = load_preset("default")
    corpus, sites = (read_labelled(data / name) for name in ("swissprot.tsv.xz", "sites.tsv.xz"))
    return split(select(corpus, preset.data), sites, preset.data, preset.seed)


def measure(*command, environment=None):
    """Runs a command to its end, with its output discarded."""
    started = time.perf_counter()
    # GNU time forks from a small process, so the peak memory is the command's own.
    timed = ["time", "--format=%U %S %M", *map(str, command)]
    result = subprocess.run(
        timed,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | (environment or {}),
    )
    if result.returncode:
        sys.exit(result.stderr)
    user, system, kilobytes = map(float, result.stderr.split()[-3:])
    return Usage(time.perf_counter() - started, user + system, kilobytes / 1000)


class Diamond:
    def __init__(self, proteins, folder, threads):
        self.proteins, self.folder, self.threads = proteins, folder, threads
        fasta = write_fasta(folder / "database.faa", enumerate(p.sequence for p in proteins))
        measure("diamond", "makedb", "--in", fasta, "-d", folder / "database", "-p", threads)

    def command(self, fasta, *options):
        database = self.folder / "database"
        return [
            "diamond",
            "blastp",
            "-d",
            database,
            "-q",
            fasta,
            "-k",
            1,
            "-p",
            self.threads,
            *options,
        ]

    def best_hits(self, sequences, *options):
        """For each sequence, its best hit and their percent identity, or None."""
        fasta, table = (
            write_fasta(self.folder / "query.faa", enumerate(sequences)),
            self.folder / "hits",
        )
        measure(*self.command(fasta, *options, "-o", table))
        hits = [None] * len(sequences)
        for query, target, identity, *_ in map(str.split, table.read_text().splitlines()):
            hits[int(query)] = self.proteins[int(target)], float(identity)
        return hits


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, cells)) + " |")
    print(flush=True)
