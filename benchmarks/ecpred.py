"""Scores a model trained on ECPred's training rows by that benchmark's own protocol."""

import csv
from pathlib import Path

import numpy as np
from common import parser, print_table
from xopen import xopen

from ecannotate import Annotator


def f1(true, called):
    return 2 * (true & called).sum() / (true.sum() + called.sum())


def scores(rows, classes):
    """`classes` holds each row's predicted main class, or "" for a non-enzyme."""
    true, called = np.array([row["EC number"][:1] for row in rows]), np.array(classes)
    per_class = []
    for main in "123456":
        judged = (true == main) | np.array([main in row["Negative for"] for row in rows])
        per_class.append(f1(true[judged] == main, called[judged] == main))
    return [f"{f1(true != '', called != ''):.3f}", f"{np.mean(per_class):.3f}"]


def main():
    options = parser(__doc__)
    options.add_argument("model", type=Path)
    arguments = options.parse_args()
    with xopen(arguments.data / "ecpred.tsv.xz") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["Split"] == "test"]
    table = [["Always a transferase", *scores(rows, ["2"] * len(rows))]]
    for name, homology in (("Network alone", False), ("With homology", True)):
        annotator = Annotator(arguments.model, threads=arguments.threads, homology=homology)
        predictions = (p for p, _ in annotator.annotate((r["Entry"], r["Sequence"]) for r in rows))
        classes = [p.levels[0].number[0] if p.call == "enzyme" else "" for p in predictions]
        table.append([name, *scores(rows, classes)])
    print_table(["Method", "Level 0 F1", "Level 1 macro F1"], table)


if __name__ == "__main__":
    main()
