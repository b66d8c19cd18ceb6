"""Pairs labelled proteins with the rows of a predictions table."""

from collections.abc import Iterable, Sequence

from ecannotate.errors import InputError
from ecannotate.records import LabelledProtein, Prediction


def in_split(proteins: list[LabelledProtein], name: str | None) -> list[LabelledProtein]:
    """The rows with that value in their Split column; all rows if `name` is None."""
    chosen = [protein for protein in proteins if name is None or protein.split == name.lower()]
    if not chosen:
        raise InputError(f"no row has {name!r} in a Split column")
    return chosen


def match_by_id(
    proteins: Sequence[LabelledProtein], predictions: Iterable[Prediction]
) -> list[Prediction]:
    """Each protein's row. `sp|P00562|AK2H_ECOLI` also answers to its accession."""
    wanted = {protein.id for protein in proteins}
    found: dict[str, Prediction] = {}
    for prediction in predictions:
        for name in {prediction.id, *prediction.id.split("|")[1:2]} & wanted:
            if found.setdefault(name, prediction).candidates != prediction.candidates:
                raise InputError(f"{name}: the table has two different rows with this ID")
    if absent := wanted - found.keys():
        raise InputError(
            f"the table has no row for {len(absent)} labelled proteins, such as {min(absent)}"
        )
    return [found[protein.id] for protein in proteins]
