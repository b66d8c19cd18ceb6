"""Labelled proteins from UniProt's flat file, its XML, or a table."""

import logging
import re
from collections.abc import Iterator
from functools import cache
from itertools import chain, dropwhile

from ecannotate import ec
from ecannotate.errors import InputError
from ecannotate.formats.entries import Entry
from ecannotate.formats.fasta import read_fasta
from ecannotate.formats.residues import clean
from ecannotate.formats.spreadsheet import table_entries
from ecannotate.formats.text import PathLike, display_name, is_fasta, open_text, require_text
from ecannotate.formats.uniprot import flat_file_entries, xml_entries
from ecannotate.records import LabelledProtein

log = logging.getLogger(__name__)

_NAMED_PROBLEMS = 3
_NON_ENZYME = ("-", "none", "non-enzyme", "0.0.0.0")
_SEPARATOR = re.compile(r"(?:[\s;,|/]|\bEC[:=._]?)+", re.IGNORECASE)


def read_labelled(path: PathLike, *, keep_doubtful: bool = False) -> list[LabelledProtein]:
    """The usable rows; the others are counted in a warning.

    An entry that looks catalytic but has no number is left out, unless `keep_doubtful`.
    """
    name = display_name(path)
    proteins: list[LabelledProtein] = []
    problems: list[str] = []
    unusable = doubtful = 0
    for entry in _entries(path):
        try:
            protein = _checked(entry)
        except ValueError as problem:
            unusable += 1
            if unusable <= _NAMED_PROBLEMS:
                problems.append(f"{entry.place}{f' ({entry.id})' if entry.id else ''}: {problem}")
            continue
        if protein.numbers or keep_doubtful or not entry.looks_catalytic():
            proteins.append(protein)
        else:
            doubtful += 1
    named = "; ".join(problems)
    if doubtful:
        log.warning("%s: left out %d that look catalytic but have no EC number", name, doubtful)
    if not proteins:
        raise InputError(f"{name}: no usable rows{f' ({named})' if named else ''}")
    if unusable:
        log.warning("%s: could not use %d of the rows: %s", name, unusable, named)
    return proteins


def read_sequences(path: PathLike) -> list[str]:
    """The distinct sequences of a FASTA or labelled file."""
    proteins = read_fasta(path) if is_fasta(path) else read_labelled(path, keep_doubtful=True)
    return list(dict.fromkeys(protein.sequence for protein in proteins if protein.sequence))


def _entries(path: PathLike) -> Iterator[Entry]:
    name = display_name(path)
    with open_text(path) as text:
        opening = [text.readline() for _ in range(10)]
        first = next((line for line in opening if line.strip()), "")
        require_text(first, path)
        lines = chain(opening, text)
        if first.startswith("ID   "):
            yield from flat_file_entries(lines)
        elif first.startswith("<"):
            yield from xml_entries(dropwhile(str.isspace, lines), name)
        else:
            yield from table_entries(lines, name)


def _checked(entry: Entry) -> LabelledProtein:
    protein = clean(entry.id, entry.sequence)
    if problem := entry.problem or protein.problem or ("" if entry.id else "no ID"):
        raise ValueError(problem)
    return LabelledProtein(
        id=" ".join(entry.id.split()),
        sequence=protein.sequence,
        numbers=_numbers(entry.numbers),
        sites=tuple(site for site in entry.sites if 1 <= site.start <= site.end <= protein.length),
        cluster=entry.cluster,
        split=entry.split,
        shippable=entry.shippable,
    )


@cache
def _numbers(cell: str) -> tuple[str, ...]:
    if cell.lower() in _NON_ENZYME:
        return ()
    # Word processors turn the dashes of a partial number into longer ones.
    words = _SEPARATOR.split(re.sub("[\u2010-\u2015\u2212]", "-", cell))
    return ec.deepest(ec.parse(word) for word in words if word)
