"""Chooses the proteins to learn from, and splits them so that no cluster is on two sides."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ecannotate import ec
from ecannotate.errors import InputError
from ecannotate.records import LabelledProtein
from ecannotate.training.settings import DataSettings

_SPLIT_NAMES = {
    "train": "train",
    "training": "train",
    "validation": "validation",
    "valid": "validation",
    "val": "validation",
    "dev": "validation",
    "test": "test",
}


class Splits(NamedTuple):
    train: list[LabelledProtein]
    validation: list[LabelledProtein]
    test: list[LabelledProtein]


def draw(text: str) -> float:
    """A number from 0 to 1 that depends on the text alone."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) / 2**64


def group_of(protein: LabelledProtein) -> str:
    return protein.cluster or protein.sequence


def with_current_numbers(proteins: Iterable[LabelledProtein]) -> list[LabelledProtein]:
    return [
        protein
        if (now := ec.current(protein.numbers)) == protein.numbers
        else replace(protein, numbers=now)
        for protein in proteins
    ]


def one_per_cluster(proteins: Iterable[LabelledProtein]) -> list[LabelledProtein]:
    """The first protein of each cluster and label, a shippable one if there is any."""
    chosen: dict[tuple[str, str, tuple[str, ...]], LabelledProtein] = {}
    for protein in sorted(proteins, key=lambda protein: not protein.shippable):
        chosen.setdefault((group_of(protein), protein.split, protein.numbers), protein)
    return list(chosen.values())


def select(proteins: Sequence[LabelledProtein], settings: DataSettings) -> list[LabelledProtein]:
    """Thins the data as the settings ask. Rows marked `test` all stay."""
    fixed = [protein for protein in proteins if protein.split == "test"]
    rest = [protein for protein in proteins if protein.split != "test"]
    if settings.one_per_cluster:
        rest = one_per_cluster(rest)
    rest.sort(key=lambda protein: draw(protein.id))
    others = [protein for protein in rest if not protein.numbers]
    enzymes = [protein for protein in rest if protein.numbers]
    return with_current_numbers(enzymes + others[: settings.max_non_enzymes or None] + fixed)


def split(
    proteins: Sequence[LabelledProtein],
    sites: Sequence[LabelledProtein],
    settings: DataSettings,
    seed: int,
    test_groups: set[str] | None = None,
) -> Splits:
    """A `Split` column decides where it speaks; `test_groups` overrides it; chance does the rest.

    Proteins from the sites file follow their cluster. Its test clusters are never trained on.
    """
    sides = {} if test_groups is not None else _named_sides(proteins)
    test = (test_groups or set()) | {group_of(row) for row in sites if row.split == "test"}
    if test_groups is None and not sides:
        test |= _drawn_test_groups(proteins, settings.test_share, seed)
    groups = {group_of(row) for row in proteins if sides.get(row, "train") == "train"} - test
    validation: set[str] = set()
    if "validation" not in sides.values():
        ranked = sorted(groups, key=lambda group: draw(f"{seed} validation {group}"))
        validation.update(ranked[: max(1, round(settings.validation_share * len(ranked)))])

    def side_of(group: str) -> str:
        return "test" if group in test else "validation" if group in validation else "train"

    parts: dict[str, list[LabelledProtein]] = {name: [] for name in Splits._fields}
    named = {group_of(row): side for row, side in sides.items() if side != "train"}
    for protein in proteins:
        side = sides.get(protein, "train")
        parts[side_of(group_of(protein)) if side == "train" else side].append(protein)
    for protein in with_current_numbers(sites):
        side = named.get(group_of(protein)) or side_of(group_of(protein))
        if side != "test":
            parts[side].append(replace(protein, origin="sites"))
    if not any(protein.numbers for protein in parts["train"]):
        raise InputError("there are no enzymes to train on once the data is split")
    return Splits(**parts)


def fold_groups(proteins: Sequence[LabelledProtein], folds: int, seed: int) -> list[set[str]]:
    """Deals clusters into folds in order of their label, which stratifies them."""
    labels = {group_of(protein): protein.numbers for protein in proteins}
    if len(labels) < 2 * folds:
        raise InputError(f"{len(labels)} clusters are too few for {folds} folds")
    ranked = sorted(labels, key=lambda group: (labels[group], draw(f"{seed} fold {group}")))
    return [set(ranked[fold::folds]) for fold in range(folds)]


def _named_sides(proteins: Sequence[LabelledProtein]) -> dict[LabelledProtein, str]:
    for protein in proteins:
        if protein.split and protein.split not in _SPLIT_NAMES:
            raise InputError(
                f"{protein.id}: Split is {protein.split!r}; use train, validation or test"
            )
    return {protein: _SPLIT_NAMES[protein.split] for protein in proteins if protein.split}


def _drawn_test_groups(proteins: Sequence[LabelledProtein], share: float, seed: int) -> set[str]:
    """Random clusters, but never a number's only one, which the model would then lose."""
    pairs = {(group_of(protein), number) for protein in proteins for number in protein.numbers}
    clusters = Counter(number for _, number in pairs)
    needed = {group for group, number in pairs if clusters[number] == 1}
    groups = {group_of(protein) for protein in proteins} - needed
    return {group for group in groups if draw(f"{seed} test {group}") < share}
