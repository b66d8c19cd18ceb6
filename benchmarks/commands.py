"""Times every command and the Python API, on small and large inputs from the corpus."""

import random
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from common import ECANNOTATE, measure, parser, print_table, write_fasta

from ecannotate.formats.labelled import read_labelled

API = "import sys, ecannotate as e; list(e.Annotator(threads={}).annotate_fasta(sys.argv[1]))"


def main():
    options = parser(__doc__)
    options.add_argument("--proteins", type=int, default=400)
    arguments = options.parse_args()
    count, threads = arguments.proteins, ["--threads", arguments.threads]
    corpus = read_labelled(arguments.data / "swissprot.tsv.xz")
    sample = random.Random(0).sample([p for p in corpus if len(p.sequence) < 5000], 10 * count)
    records = [(protein.id, protein.sequence) for protein in sample]
    joined = "".join(protein.sequence for protein in sample)
    rows = []

    def run(name, *command):
        usage = measure(*command)
        rows.append(
            [
                name,
                f"{usage.seconds:.2f}",
                f"{usage.cpu_seconds / usage.seconds:.2f}",
                f"{usage.megabytes:.0f}",
            ]
        )

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table, matrices = folder / "out.tsv", folder / "out.h5"

        def fasta(content):
            return write_fasta(folder / "in.faa", content)

        def predict(name, content, *flags):
            run(f"predict, {name}", *ECANNOTATE, "predict", fasta(content), *threads, *flags)

        run("--help", *ECANNOTATE, "--help")
        predict("1 protein", records[:1])
        run(
            "plot, 1 protein",
            *ECANNOTATE,
            "plot",
            folder / "in.faa",
            "-o",
            folder / "a.png",
            *threads,
        )
        some = records[::10]
        predict(f"{count:,} proteins, 1 thread", some, "--threads", 1)
        predict(f"{count:,} proteins", some)
        predict(f"{count:,} proteins, --attention", some, "--attention", matrices)
        run(f"motifs, {count:,} proteins", *ECANNOTATE, "motifs", fasta(some), *threads)
        run(
            f"Python API, {count:,} proteins",
            sys.executable,
            "-c",
            API.format(arguments.threads),
            fasta(some),
        )
        predict(f"{10 * count:,} proteins", records)
        for length in (3500, 35_000):
            predict(f"1 protein of {length:,} residues", [("long", joined[:length])])
        repeated = [(n, sequence) for n, (_, sequence) in enumerate(islice(cycle(some), 20_000))]
        predict(
            f"20,000 records of {count:,} sequences, --attention",
            repeated,
            "-o",
            table,
            "--attention",
            matrices,
        )
        run(
            "motifs --from-attention, 20,000",
            *ECANNOTATE,
            "motifs",
            "--from-attention",
            matrices,
            "--gff",
        )
        run(
            "report, 20,000",
            *ECANNOTATE,
            "report",
            table,
            "--attention",
            matrices,
            "-o",
            folder / "a.html",
        )
        run("export, 20,000", *ECANNOTATE, "export", table, "--format", "anvio")

        def labelled(proteins):
            lines = (f"{name}\t{'; '.join(p.numbers)}\t{p.sequence}\n" for name, p in proteins)
            (folder / "labels.tsv").write_text("ID\tEC\tSequence\n" + "".join(lines))
            return folder / "labels.tsv"

        labels = labelled(enumerate(islice(cycle(sample[::10]), 20_000)))
        run(
            "evaluate --predictions, 20,000",
            *ECANNOTATE,
            "evaluate",
            labels,
            "--predictions",
            table,
        )
        labels = labelled(enumerate(sample[::10]))
        run(
            f"index, {count:,} proteins",
            *ECANNOTATE,
            "index",
            labels,
            "-o",
            folder / "index",
            *threads,
        )
        run(
            f"train, {count:,} proteins",
            *ECANNOTATE,
            "train",
            labels,
            "-o",
            folder / "model",
            "--cache",
            folder,
            *threads,
        )
    print_table(["Command", "Seconds", "Cores used", "Peak MB"], rows)


if __name__ == "__main__":
    main()
