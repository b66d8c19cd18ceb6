"""The whole `predict` process on E. coli, beside DIAMOND and the plain implementations."""

import json
import tempfile
from pathlib import Path

import plain
import torch
from common import ECANNOTATE, Diamond, measure, parser, print_table

from ecannotate import read_fasta
from ecannotate.formats.labelled import read_labelled


def main():
    arguments = parser(__doc__).parse_args()
    torch.set_num_threads(arguments.threads)
    proteome = arguments.data / "proteomes/ecoli.faa"
    sequences = [protein.sequence for protein in read_fasta(proteome)]
    enzymes = [p for p in read_labelled(arguments.data / "swissprot.tsv.xz") if p.numbers]
    with tempfile.TemporaryDirectory() as name:
        summary = Path(name) / "summary.json"
        diamond = Diamond(enzymes, Path(name), arguments.threads)
        hardware = ["--threads", arguments.threads, "--device", "cpu"]
        ours = measure(*ECANNOTATE, "predict", proteome, "--summary", summary, *hardware)
        runs = {"ecannotate predict": ours}
        runs["diamond blastp --sensitive -k 1"] = measure(*diamond.command(proteome, "--sensitive"))
        runs["diamond blastp -k 1"] = measure(*diamond.command(proteome))
        counts = json.loads(summary.read_text())["counts"]
    seconds = {name: usage.seconds for name, usage in runs.items()}
    # These two take many minutes, so they are timed on a sample and scaled up.
    per_residue = plain.transformers_seconds_per_residue(sequences[::30])
    seconds["The encoder alone through transformers"] = per_residue * sum(map(len, sequences))
    passes = counts["records"] + 2 * counts["enzyme"]
    seconds["paper-6, run the plain way"] = passes * plain.paper_seconds_per_pass(sequences[::70])
    rows = [
        [
            name,
            f"{time:.1f}",
            f"{len(sequences) / time:.1f}",
            f"{time / ours.seconds:.2f}",
            f"{runs[name].megabytes:.0f}" if name in runs else "",
        ]
        for name, time in seconds.items()
    ]
    print_table(["Program", "Seconds", "Proteins/s", "Time over ours", "Peak MB"], rows)


if __name__ == "__main__":
    main()
