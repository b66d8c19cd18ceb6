"""What teaching sites costs in EC accuracy: two small models that differ in nothing else."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from common import parser, print_table, shipped_splits

from ecannotate import ec, read_predictions
from ecannotate.evaluation.metrics import care_accuracy, top_guesses
from ecannotate.training.run import RunOptions
from ecannotate.training.settings import load_preset
from ecannotate.training.splits import draw, group_of
from ecannotate.training.train import train

SITE_WEIGHTS = {"taught": 1.0, "untaught": 0.0}
SMALL = {"data": {"synthetic_share": 0.0, "one_per_cluster": False}, "training": {"epochs": 2}}


def sample(proteins, share, split):
    return [replace(p, split=split) for p in proteins if draw(f"sample {group_of(p)}") < share]


def accuracies(proteins, table, level):
    rows = {row.id: row for row in read_predictions(table)}
    known = [p for p in proteins if any(ec.depth(number) == 4 for number in p.numbers)]
    return 100 * np.array(
        [care_accuracy(p.numbers, top_guesses(rows[p.id], len(p.numbers)), level) for p in known]
    )


def main():
    options = parser(__doc__)
    options.add_argument("--cache", type=Path, help="the feature cache of 'ecannotate train'")
    arguments = options.parse_args()
    splits = shipped_splits(arguments.data)
    corpus = [protein for protein in splits.train if protein.origin == "corpus"]
    sites = [protein for protein in splits.train if protein.origin == "sites"]
    test = [replace(protein, split="test") for protein in splits.test if protein.numbers]
    proteins = sample(corpus, 0.1, "train") + sample(splits.validation, 0.03, "validation") + test
    for name, weight in SITE_WEIGHTS.items():
        preset = load_preset("default", overrides=SMALL | {"site_weight": weight})
        run = RunOptions(threads=arguments.threads, cache=arguments.cache, resume=True)
        if not Path(name, "config.json").exists():
            train(proteins, Path(name), preset, run, sites=sample(sites, 0.5, "train"))
    rows = []
    for method in ("network alone", "with homology"):
        for level in (1, 3, 4):
            table = f"test-{method.replace(' ', '-')}.tsv"
            taught, untaught = (accuracies(test, Path(name, table), level) for name in SITE_WEIGHTS)
            gain = taught - untaught
            margin = 1.96 * gain.std() / len(gain) ** 0.5
            means = [f"{values.mean():.1f}" for values in (taught, untaught)]
            rows.append([method, level, len(gain), *means, f"{gain.mean():+.1f} ± {margin:.1f}"])
    print_table(["Method", "Level", "Enzymes", "Taught", "Untaught", "Difference"], rows)


if __name__ == "__main__":
    main()
