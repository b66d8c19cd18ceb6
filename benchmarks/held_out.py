"""On the shipped model's test clusters: accuracy by distance, and what the fast path costs."""

import os
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import ECANNOTATE, Diamond, parser, print_table, shipped_splits, write_fasta

from ecannotate import ec, read_predictions
from ecannotate.evaluation.metrics import care_accuracy, top_guesses
from ecannotate.formats.model_folder import load_model, save_model

AVX2_ONLY = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}
PATHS = {
    "float32": (["--precision", "float32"], {}),
    "Default": ([], {}),
    "Default, capped at AVX2": ([], AVX2_ONLY),
}
BANDS = {
    "No hit, or under 30%": (0, 30),
    "30 to 50%": (30, 50),
    "50% or more": (50, 101),
    "All": (0, 101),
}


def model_without(proteins, learned, folder):
    """The shipped model, less these references and the prototypes that only they explain."""
    model = load_model()
    ids, labels = {protein.id for protein in proteins}, {protein.numbers for protein in learned}
    rows = enumerate(zip(model.references.ids, model.references.numbers, strict=True))
    kept = [row for row, (name, numbers) in rows if name not in ids and numbers in labels]
    save_model(folder, replace(model, references=model.references.select(kept)))


def main():
    options = parser(__doc__)
    options.add_argument("--proteins", type=int, default=800)
    arguments = options.parse_args()
    splits = shipped_splits(arguments.data)
    learned = [p for p in splits.train + splits.validation if p.numbers]
    test = [p for p in splits.test if any(ec.depth(n) == 4 for n in p.numbers)][
        : arguments.proteins
    ]
    guesses, calls = {}, {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        hits = Diamond(learned, folder, arguments.threads).best_hits(
            [p.sequence for p in test], "--very-sensitive"
        )
        guesses["DIAMOND very-sensitive"] = [hit[0].numbers if hit else () for hit in hits]
        model_without(splits.test, learned, folder)
        fasta = write_fasta(folder / "test.faa", ((p.id, p.sequence) for p in test))
        command = [
            *ECANNOTATE,
            "predict",
            fasta,
            "--model",
            folder,
            "-o",
            folder / "out.tsv",
            "--device",
            "cpu",
        ]
        for path, (flags, cap) in PATHS.items():
            subprocess.run(
                [*command, "--threads", str(arguments.threads), *flags],
                env=os.environ | cap,
                check=True,
            )
            rows = list(read_predictions(folder / "out.tsv"))
            guesses[path] = [
                top_guesses(row, len(p.numbers)) for p, row in zip(test, rows, strict=True)
            ]
            calls[path] = np.array([f"{row.call} {row.ec}" for row in rows])
    identity = np.array([hit[1] if hit else 0 for hit in hits])
    right = [
        np.array([care_accuracy(p.numbers, own, 4) for p, own in zip(test, method, strict=True)])
        for method in guesses.values()
    ]
    table = []
    for band, (low, high) in BANDS.items():
        inside = (low <= identity) & (identity < high)
        table.append([band, inside.sum(), *(f"{100 * hit[inside].mean():.1f}" for hit in right)])
    print_table(["Identity to training", "Proteins", *guesses], table)
    for path, own in calls.items():
        print(f"{path}: calls as float32 for {100 * np.mean(own == calls['float32']):.1f}%")


if __name__ == "__main__":
    main()
