from dataclasses import replace

import pytest

from ecannotate.errors import InputError
from ecannotate.records import LabelledProtein
from ecannotate.training.settings import DataSettings
from ecannotate.training.splits import fold_groups, select, split

SETTINGS = DataSettings(validation_share=0.2, test_share=0.2)
PROTEINS = [
    LabelledProtein(f"p{n}", f"M{n}", (f"{1 + n // 100}.1.1.1",), cluster=f"c{n // 2}")
    for n in range(200)
]


def clusters(proteins):
    return {protein.cluster for protein in proteins}


def test_no_cluster_is_on_two_sides():
    sites = [replace(PROTEINS[n], split="test" if n < 20 else "train") for n in range(0, 200, 4)]
    parts = split(PROTEINS, sites, SETTINGS, 0)
    assert sum(len(clusters(part)) for part in parts) == 100
    assert all(parts)
    assert clusters(sites[:5]) <= clusters(parts.test)


def test_a_numbers_only_cluster_is_not_drawn_for_testing():
    rare = [replace(p, numbers=(f"1.1.1.{1000 + n // 2}",)) for n, p in enumerate(PROTEINS)]
    assert not split(rare, [], SETTINGS, 0).test


def test_a_split_column_decides():
    named = [replace(p, split=("train", "val", "test")[n // 70]) for n, p in enumerate(PROTEINS)]
    assert list(split(named, [], SETTINGS, 0)) == [named[:70], named[70:140], named[140:]]
    with pytest.raises(InputError, match="p0: Split is 'tets'"):
        split([replace(PROTEINS[0], split="tets")], [], SETTINGS, 0)


def test_folds_are_stratified():
    folds = fold_groups(PROTEINS, 5, 0)
    assert set().union(*folds) == clusters(PROTEINS)
    assert [len(fold & clusters(PROTEINS[:100])) for fold in folds] == [10] * 5


def test_selection_prefers_shippable_rows_and_updates_numbers():
    rows = [
        replace(PROTEINS[0], shippable=False),
        PROTEINS[1],
        replace(PROTEINS[2], numbers=("1.1.1.32",)),
    ]
    chosen = select(rows, DataSettings(0.1, one_per_cluster=True))
    assert {(p.id, p.numbers) for p in chosen} == {("p1", ("1.1.1.1",)), ("p2", ("1.1.1.1",))}
