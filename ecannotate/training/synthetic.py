"""Examples made from real proteins: fragments, fusions, and decoys that are not proteins."""

import random
from collections.abc import Sequence
from dataclasses import replace

from ecannotate import ec
from ecannotate.records import LabelledProtein
from ecannotate.training.splits import draw

_AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
_FUSED_LENGTH = 500


def synthetic_examples(proteins: Sequence[LabelledProtein], share: float) -> list[LabelledProtein]:
    """Halves of `share` of the proteins, and fewer of each other kind."""
    real = sorted((p for p in proteins if p.origin == "corpus"), key=lambda p: draw(f"made {p.id}"))
    chosen = real[: round(share * len(real))]
    enzymes = [protein for protein in chosen if protein.numbers]
    domains = [protein for protein in enzymes if len(protein.sequence) <= _FUSED_LENGTH]
    domains = domains[: len(domains) // 2]
    decoys = [shuffled(protein.sequence)[:_FUSED_LENGTH] for protein in enzymes[::2]]
    decoys += [shuffled(protein.sequence)[: 10 + n % 60] for n, protein in enumerate(enzymes[1::4])]
    decoys += [simple_repeat(protein.id) for protein in enzymes[::8]]
    return [
        *map(random_half, chosen),
        *map(_fused, domains[::2], domains[1::2]),
        *(LabelledProtein("decoy", decoy, (), origin="decoy") for decoy in decoys),
    ]


def random_half(protein: LabelledProtein) -> LabelledProtein:
    """A stretch of half the length, the same on every call."""
    sequence = protein.sequence
    size = len(sequence) // 2
    start = random.Random(sequence).randint(0, len(sequence) - size)
    return replace(protein, sequence=sequence[start : start + size], sites=(), origin="fragment")


def shuffled(sequence: str) -> str:
    """The same residues in a random order, the same on every call."""
    return "".join(random.Random(sequence).sample(sequence, len(sequence)))


def simple_repeat(seed: str) -> str:
    """A unit of 1 to 30 residues, repeated to between 60 and 400."""
    rng = random.Random(seed)
    unit = "".join(rng.choices(_AMINO_ACIDS, k=rng.choice([1, 2, 3, 5, 8, 13, 21, 30])))
    return (unit * 400)[: rng.randint(60, 400)]


def _fused(first: LabelledProtein, second: LabelledProtein) -> LabelledProtein:
    numbers = ec.deepest(first.numbers + second.numbers)
    return LabelledProtein("fusion", first.sequence + second.sequence, numbers, origin="fusion")
