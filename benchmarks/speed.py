"""The whole `predict` process on E. coli, beside DIAMOND and the plain implementations."""

import json
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median

import plain
import torch
from common import ECANNOTATE, Diamond, measure, parser, print_table

from ecannotate import read_fasta
from ecannotate.formats.labelled import read_labelled

OURS = "ecannotate predict"


def main():
    options = parser(__doc__)
    options.add_argument("--rounds", type=int, default=3)
    arguments = options.parse_args()
    torch.set_num_threads(arguments.threads)
    proteome = arguments.data / "proteomes/ecoli.faa"
    sequences = [protein.sequence for protein in read_fasta(proteome)]
    enzymes = [p for p in read_labelled(arguments.data / "swissprot.tsv.xz") if p.numbers]
    seconds, megabytes = defaultdict(list), defaultdict(float)

    def run(name, *command):
        usage = measure(*command)
        seconds[name].append(usage.seconds)
        megabytes[name] = max(megabytes[name], usage.megabytes)

    with tempfile.TemporaryDirectory() as name:
        summary = Path(name) / "summary.json"
        diamond = Diamond(enzymes, Path(name), arguments.threads)
        predict = [*ECANNOTATE, "predict", proteome, "--summary", summary, "--device", "cpu"]
        # Programs take turns, so that a slow spell of the machine falls on all of them.
        for turn in range(arguments.rounds):
            run(OURS, *predict, "--threads", arguments.threads)
            run("diamond blastp --sensitive -k 1", *diamond.command(proteome, "--sensitive"))
            run("diamond blastp -k 1", *diamond.command(proteome))
            # These two take many minutes, so they are timed on a sample and scaled up.
            per_residue = plain.transformers_seconds_per_residue(sequences[::30])
            residues = sum(map(len, sequences))
            seconds["The encoder alone through transformers"].append(per_residue * residues)
            counts = json.loads(summary.read_text())["counts"]
            passes = counts["records"] + 2 * counts["enzyme"]
            per_pass = plain.paper_seconds_per_pass(sequences[::70])
            seconds["paper-6, run the plain way"].append(per_pass * passes)
            if turn == (arguments.rounds - 1) // 2:
                run(f"{OURS} --threads 1", *predict, "--threads", 1)
                slowest = diamond.command(proteome, "--very-sensitive")
                run("diamond blastp --very-sensitive -k 1", *slowest)
    rows = [
        [
            name,
            f"{median(times):.1f}",
            f"{min(times):.0f} to {max(times):.0f}" if len(times) > 1 else "One run",
            f"{len(sequences) / median(times):.1f}",
            f"{median(times) / median(seconds[OURS]):.2f}",
            f"{megabytes[name]:.0f}" if name in megabytes else "",
        ]
        for name, times in seconds.items()
    ]
    print_table(["Program", "Seconds", "Range", "Proteins/s", "Time over ours", "Peak MB"], rows)


if __name__ == "__main__":
    main()
