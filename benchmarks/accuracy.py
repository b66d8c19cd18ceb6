"""Accuracy on the public benchmarks beside DIAMOND, and the checks on non-enzymes."""

import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from common import Diamond, parser, print_table

from ecannotate import Annotator, ec, read_fasta
from ecannotate.evaluation.metrics import care_accuracy, score, top_guesses
from ecannotate.formats.labelled import read_labelled
from ecannotate.training.synthetic import shuffled

SETS = ("care-30", "care-30-50", "care-price", "care-promiscuous", "new-392")
ROWS = [("care-30", 4), ("care-30", 1), *((name, 4) for name in SETS[1:])]


def predict(annotator, sequences):
    return [row for row, _ in annotator.annotate(("", sequence) for sequence in sequences)]


def care_table(proteins, guesses):
    """`guesses` has, for each method, a list of numbers for each (set, protein)."""
    rows = []
    for name, level in ROWS:
        chosen = [(at, p.numbers) for at, (own, p) in enumerate(proteins) if own == name]
        means = [
            np.mean([care_accuracy(numbers, method[at], level) for at, numbers in chosen])
            for method in guesses.values()
        ]
        rows.append([name + ", level 1" * (level == 1), *(f"{100 * mean:.1f}" for mean in means)])
    print_table(["Set", *guesses], rows)


def default_calls(proteins, predictions):
    names = ("precision", "recall", "F1", "calls per protein", "calibration error")
    rows = []
    for name in SETS:
        pairs = [
            (p.numbers, row)
            for (own, p), row in zip(proteins, predictions, strict=True)
            if own == name
        ]
        scores = score(*zip(*pairs, strict=True))
        accuracy = scores["level 4"]["accuracy"]
        worst = max(scores[f"level {level}"]["calibration error"].value for level in ec.LEVELS)
        values = [*(scores["level 4"][key].value for key in names), worst]
        interval = f"{100 * accuracy.low:.0f} to {100 * accuracy.high:.0f}"
        rows.append([name, len(pairs), interval, *(f"{value:.3f}" for value in values)])
    print_table(["Set", "Proteins", "95% interval of accuracy", *names, "at its worst level"], rows)


def non_enzyme_checks(annotator, data):
    recent = read_labelled(data / "benchmarks/enzyme-or-not.tsv")
    scores = score([p.numbers for p in recent], predict(annotator, [p.sequence for p in recent]))
    print("enzyme-or-not:", scores["enzyme-or-not"])
    proteome = list(read_fasta(data / "proteomes/ecoli.faa"))
    lines = (data / "proteomes/ecoli.ec.tsv").read_text().splitlines()[1:]
    labels = {
        name: cell.replace(";", " ").split() for name, cell in (line.split("\t") for line in lines)
    }
    agrees, extra = [], []
    for row, _ in annotator.annotate(proteome):
        if not labels[row.id]:
            extra.append(row.depth == 4)
        elif all(ec.depth(number) == 4 for number in labels[row.id]):
            accepted = {new for number in labels[row.id] for new in ec.successors(number)}
            agrees.append(not accepted.isdisjoint(row.ec.split(";")))
    print(f"E. coli: {100 * np.mean(agrees):.1f}% of {len(agrees)} get one of RefSeq's numbers")
    print(f"E. coli: {sum(extra)} of {len(extra)} with no number get a complete one")
    decoys = predict(annotator, [shuffled(protein.sequence) for protein in proteome[::4]])
    print(
        f"shuffled E. coli: {sum(row.call == 'enzyme' for row in decoys)} of {len(decoys)} enzymes"
    )


def main():
    options = parser(__doc__)
    options.add_argument("--indexed", type=Path, help="a model from 'index' of the whole corpus")
    arguments = options.parse_args()
    data, threads = arguments.data, arguments.threads
    proteins = [(name, p) for name in SETS for p in read_labelled(data / f"benchmarks/{name}.tsv")]
    sequences = [protein.sequence for _, protein in proteins]
    enzymes = [protein for protein in read_labelled(data / "swissprot.tsv.xz") if protein.numbers]
    commonest = Counter(protein.numbers for protein in enzymes).most_common(1)[0][0]
    guesses = {"Commonest number": [commonest] * len(proteins)}
    with tempfile.TemporaryDirectory() as folder:
        diamond = Diamond(enzymes, Path(folder), threads)
        for name, flags in (("DIAMOND", []), ("DIAMOND very-sensitive", ["--very-sensitive"])):
            hits = diamond.best_hits(sequences, *flags)
            guesses[name] = [ec.current(hit[0].numbers) if hit else () for hit in hits]
    shipped = Annotator(threads=threads)
    annotators = {"Network alone": Annotator(threads=threads, homology=False), "Shipped": shipped}
    if arguments.indexed:
        annotators["With index"] = Annotator(arguments.indexed, threads=threads)
    predictions = {name: predict(annotator, sequences) for name, annotator in annotators.items()}
    for name, rows in predictions.items():
        guesses[name] = [
            top_guesses(row, len(p.numbers)) for (_, p), row in zip(proteins, rows, strict=True)
        ]
    care_table(proteins, guesses)
    default_calls(proteins, predictions["Shipped"])
    non_enzyme_checks(shipped, data)


if __name__ == "__main__":
    main()
