"""Scores a model trained on ECPred's training rows by that benchmark's own protocol."""

import csv
from pathlib import Path

import numpy as np
from common import parser, print_table
from xopen import xopen

from ecannotate import read_predictions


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
    for method in ("network-alone", "with-homology"):
        predictions = read_predictions(arguments.model / f"test-{method}.tsv")
        classes = {p.id: p.levels[0].number[0] if p.call == "enzyme" else "" for p in predictions}
        table.append([method, *scores(rows, [classes.get(row["Entry"], "") for row in rows])])
    print_table(["Method", "Level 0 F1", "Level 1 macro F1"], table)


if __name__ == "__main__":
    main()
