"""Times the commands and the Python API, on small and large inputs from the corpus."""

import random
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from common import ECANNOTATE, measure, parser, print_table, write_fasta

from ecannotate.formats.labelled import read_labelled

API = "import sys, ecannotate as e; list(e.Annotator(threads={}).annotate_fasta(sys.argv[1]))"
SMALL, LARGE, SCALED, ROWS = 40, 1200, 400, 20_000


class Timer:
    def __init__(self, folder, threads):
        self.folder, self.threads, self.rows = folder, threads, []
        self.fasta, self.labels = folder / "in.faa", folder / "labels.tsv"
        self.table, self.matrices = folder / "out.tsv", folder / "out.h5"

    def use(self, proteins):
        write_fasta(self.fasta, enumerate(protein.sequence for protein in proteins))
        lines = (f"{n}\t{'; '.join(p.numbers)}\t{p.sequence}\n" for n, p in enumerate(proteins))
        self.labels.write_text("ID\tEC\tSequence\n" + "".join(lines))

    def run(self, name, size, *command):
        seconds, busy, megabytes = measure(*command)
        self.rows.append(
            [name, size, f"{seconds:.2f}", f"{busy / seconds:.2f}", f"{megabytes:.0f}"]
        )

    def network(self, name, size, command, source, *flags):
        self.run(name, size, *ECANNOTATE, command, source, "--threads", self.threads, *flags)

    def predict(self, size):
        self.network("predict", size, "predict", self.fasta)

    def predict_with_attention(self, size):
        outputs = ["-o", self.table, "--attention", self.matrices]
        self.network("predict --attention", size, "predict", self.fasta, *outputs)

    def network_commands(self, size):
        self.predict(size)
        self.predict_with_attention(size)
        self.network("motifs", size, "motifs", self.fasta)
        self.run("Python API", size, sys.executable, "-c", API.format(self.threads), self.fasta)
        for command in ("index", "train"):
            out = Path(tempfile.mkdtemp(dir=self.folder))
            cache = ["--cache", out / "cache"] if command == "train" else []
            self.network(command, size, command, self.labels, "-o", out / "model", *cache)

    def table_commands(self, size):
        page = self.folder / "out.html"
        for name, arguments in {
            "motifs --from-attention": [self.matrices, "--gff"],
            "report": [self.table, "--attention", self.matrices, "-o", page],
            "export": [self.table, "--format", "anvio"],
            "evaluate --predictions": [self.table, self.labels],
        }.items():
            self.run(name, size, *ECANNOTATE, *name.split(), *arguments)


def main():
    arguments = parser(__doc__).parse_args()
    corpus = read_labelled(arguments.data / "swissprot.tsv.xz")
    sample = random.Random(0).sample([p for p in corpus if len(p.sequence) < 5000], 10 * SCALED)
    with tempfile.TemporaryDirectory() as name:
        timer = Timer(Path(name), arguments.threads)
        timer.run("--help", "", *ECANNOTATE, "--help")
        timer.use(sample[:1])
        timer.predict("1 protein")
        timer.network("plot", "1 protein", "plot", timer.fasta, "-o", timer.folder / "out.png")
        timer.use(sample[:SMALL])
        timer.network_commands(f"{SMALL} proteins")
        timer.table_commands(f"{SMALL} rows")
        timer.use(sample[:LARGE])
        timer.network_commands(f"{LARGE:,} proteins")
        for proteins in (sample[::10], sample):
            timer.use(proteins)
            timer.predict(f"{len(proteins):,} proteins")
        timer.use(list(islice(cycle(sample[::10]), ROWS)))
        timer.predict_with_attention(f"{ROWS:,} records of {SCALED} sequences")
        timer.table_commands(f"{ROWS:,} rows")
        joined = "".join(protein.sequence for protein in sample)
        for length in (3500, 35_000):
            write_fasta(timer.fasta, [("long", joined[:length])])
            timer.predict(f"1 protein of {length:,} residues")
    print_table(["Command", "Input", "Seconds", "Cores used", "Peak MB"], timer.rows)


if __name__ == "__main__":
    main()
