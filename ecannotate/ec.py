"""EC numbers: their syntax, hierarchy, names and transfers.

A number is a string of four parts, with dashes for the unknown ones: `2.7.11.-`.
"""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

ENZYME = "-.-.-.-"
"""The root of the hierarchy: an enzyme of unknown class."""
LEVELS = (1, 2, 3, 4)

_NUMBER = re.compile(
    r"-(\.-){3}|[1-7](\.-){0,3}|[1-7]\.[1-9]\d?(\.-){0,2}|[1-7](\.[1-9]\d?){2}(\.(-|n?[1-9]\d{0,3}))?",
    re.ASCII,
)


@cache
def parse(text: str) -> str:
    """The four-part form of a number such as `2.7.11`. Raises `ValueError` for other text."""
    if not _NUMBER.fullmatch(text):
        raise ValueError(f"{text!r} is not an EC number")
    return text + ".-" * (3 - text.count("."))


def depth(number: str) -> int:
    """How many parts are known."""
    return 4 - number.count("-")


@cache
def lineage(number: str) -> tuple[str, ...]:
    """`ENZYME`, then each level down to the number itself."""
    parts = number.split(".")
    return tuple(".".join(parts[:n] + ["-"] * (4 - n)) for n in range(depth(number) + 1))


def parent(number: str) -> str:
    return lineage(number)[max(depth(number) - 1, 0)]


def sort_key(number: str) -> tuple[tuple[int, str], ...]:
    """Orders numbers as the nomenclature does, with 1.1.1.2 before 1.1.1.10."""
    return tuple((len(part) + 9 * part.startswith("n"), part) for part in number.split("."))


def closure(numbers: Iterable[str]) -> set[str]:
    """The numbers and all their ancestors."""
    return {node for number in numbers for node in lineage(number)}


def deepest(numbers: Iterable[str]) -> tuple[str, ...]:
    """The numbers that are no other's ancestor, sorted."""
    unique = set(numbers)
    ancestors = {node for number in unique for node in lineage(number)[:-1]}
    return tuple(sorted(unique - ancestors))


def name(number: str) -> str:
    """The accepted name; for a partial number, its class and subclasses; empty if unlisted."""
    names, _ = _nomenclature()
    if depth(number) == 4:
        return names.get(number, "")
    return ": ".join(names[node] for node in lineage(number) if node in names)


@cache
def successors(number: str) -> tuple[str, ...]:
    """What a number is today: itself, where it was transferred, or a deleted one's parent."""
    names, transfers = _nomenclature()
    if number in names or number not in transfers:
        return (number,)
    if not transfers[number]:
        return successors(parent(number))
    return deepest(new for target in transfers[number] for new in successors(target))


@cache
def current(numbers: tuple[str, ...]) -> tuple[str, ...]:
    """A protein's numbers with none obsolete. A split one becomes what its successors share."""
    return deepest(
        max(set.intersection(*(set(lineage(new)) for new in successors(number))), key=depth)
        for number in numbers
    )


@cache
def _nomenclature() -> tuple[dict[str, str], dict[str, list[str]]]:
    lines = files("ecannotate").joinpath("ec-names.tsv").read_text("utf-8").splitlines()
    rows = [line.split("\t") for line in lines[1:]]
    names = {number: name for number, name, targets in rows if not targets}
    transfers = {number: targets.split("; ") for number, _, targets in rows if targets}
    deleted = {new for targets in transfers.values() for new in targets} - {row[0] for row in rows}
    return names, transfers | {number: [] for number in deleted}
