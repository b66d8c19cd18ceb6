"""How well the attention finds curated sites, beside chance and attention trained without them."""

import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import parser, print_table, shipped_splits

from ecannotate import Annotator, find_motifs
from ecannotate.formats.labelled import read_labelled
from ecannotate.inference.motifs import MAX_PEAKS, PEAK_OVER_MEAN, over_mean
from ecannotate.training.losses import NEAR

MASKED_MOTIFS = 3
MASKED_PROTEINS = 300
SIZES = {"2 to 7": range(2, 8), "8 to 15": range(8, 16), "16 or more": range(16, 10**5)}


def annotate(annotator, sequences):
    return list(annotator.annotate(("", sequence) for sequence in sequences))


def rotated(matrices, rng):
    """Chance: the same attention, shifted round the protein by a random amount."""
    return [replace(m, matrix=np.roll(m.matrix, rng.randrange(len(m.matrix)), 0)) for m in matrices]


def active_site_scores(proteins, matrices):
    near, found, covered = [], [], []
    for protein, attention in zip(proteins, matrices, strict=True):
        if sites := [site.start for site in protein.sites if site.kind == "active"]:
            peak = over_mean(attention.matrix).argmax() + 1
            near.append(any(abs(peak - site) <= NEAR for site in sites))
            inside = np.zeros(len(protein.sequence), bool)
            for motif in find_motifs(attention):
                inside[motif.start - 1 : motif.end] = True
            found += inside[np.array(sites) - 1].tolist()
            covered += inside.tolist()
    return [len(near), *(f"{100 * np.mean(values):.1f}%" for values in (near, found, covered))]


def paper_matches(proteins, matrices):
    """The paper's criterion: enough weight at a feature's middle, mostly on its nearest scale."""
    counts = Counter()
    for protein, attention in zip(proteins, matrices, strict=True):
        scores, matched = over_mean(attention.matrix), []
        for site in protein.sites:
            size = next(
                (name for name, sizes in SIZES.items() if site.end - site.start + 1 in sizes), None
            )
            if size and site.kind != "active":
                counts["all", site.kind, size] += 1
                strong = scores[site.middle - 1] > PEAK_OVER_MEAN
                counts["position", site.kind, size] += strong
                if strong and attention.matrix[site.middle - 1].argmax() == site.nearest_scale(
                    attention.scales
                ):
                    matched.append((scores[site.middle - 1], site.kind, size))
        counts.update(("both", kind, size) for _, kind, size in sorted(matched)[-MAX_PEAKS:])
    return counts


def faithfulness(annotator, annotations, rng):
    """The mean confidence in the first call: as it is, then with each kind of residue masked."""
    cases = [a for a in annotations if a.prediction.numbers and find_motifs(a.attention)][
        :MASKED_PROTEINS
    ]
    masked = {"motifs": [], "stretches": [], "residues": []}
    for _, attention in cases:
        sequence = attention.sequence
        motifs = find_motifs(attention)[:MASKED_MOTIFS]
        chosen = {at for motif in motifs for at in range(motif.start - 1, motif.end)}
        shift = rng.randrange(len(sequence))
        stretches = {(at + shift) % len(sequence) for at in chosen}
        scattered = set(rng.sample(range(len(sequence)), len(chosen)))
        for texts, hidden in zip(masked.values(), (chosen, stretches, scattered), strict=True):
            texts.append("".join("X" if at in hidden else r for at, r in enumerate(sequence)))
    calls = [annotation.prediction.numbers[0] for annotation in cases]
    means = [np.mean([confidence for _, confidence in calls])]
    for texts in masked.values():
        rows = [row for row, _ in annotate(annotator, texts)]
        after = [dict(row.levels + row.candidates + row.numbers) for row in rows]
        means.append(
            np.mean([own.get(call.number, 0) for call, own in zip(calls, after, strict=True)])
        )
    return [len(cases), *(f"{mean:.3f}" for mean in means)]


def main():
    options = parser(__doc__)
    options.add_argument("--untaught", type=Path, help="a model trained without --sites")
    arguments = options.parse_args()
    rng = random.Random(0)
    sets = {
        "Remote": [p for p in read_labelled(arguments.data / "sites.tsv.xz") if p.split == "test"],
        "Closer": [p for p in shipped_splits(arguments.data).validation if p.origin == "sites"],
    }
    folders = {"Shipped": None} | (
        {"Without sites": arguments.untaught} if arguments.untaught else {}
    )
    matrices, masking = {}, []
    for model, folder in folders.items():
        annotator = Annotator(folder, threads=arguments.threads, homology=False)
        for name, proteins in sets.items():
            annotations = annotate(annotator, [protein.sequence for protein in proteins])
            matrices[name, model] = [annotation.attention for annotation in annotations]
            if name == "Remote":
                masking.append([model, *faithfulness(annotator, annotations, rng)])
    for name in sets:
        matrices[name, "Chance"] = rotated(matrices[name, "Shipped"], rng)
    models = [*folders, "Chance"]
    header = [
        "Proteins",
        "Attention",
        "With an active site",
        "Top peak near one",
        "Sites in motifs",
        "Residues in motifs",
    ]
    print_table(
        header, [[n, m, *active_site_scores(sets[n], matrices[n, m])] for n in sets for m in models]
    )
    counts = [paper_matches(sets["Remote"], matrices["Remote", model]) for model in models]
    rows = [
        [
            kind,
            size,
            counts[0]["all", kind, size],
            *(f"{c['both', kind, size]} ({c['position', kind, size]})" for c in counts),
        ]
        for kind in ("motif", "binding")
        for size in SIZES
    ]
    print_table(["Feature", "Length", "Annotated", *models], rows)
    print_table(
        [
            "Attention",
            "Proteins",
            "Unmasked",
            "Top motifs",
            "Shifted stretches",
            "Scattered residues",
        ],
        masking,
    )


if __name__ == "__main__":
    main()
