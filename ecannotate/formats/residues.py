"""Turns a sequence as people write it into residues, or says why it cannot be annotated."""

import re

from ecannotate.records import Protein

MIN_LENGTH = 10
MAX_LENGTH = 100_000
NUCLEOTIDES = "nucleotides, not protein"

_FILLER = re.compile(r"[\s0-9.~\-\ufeff]+")
_ILLEGAL = re.compile(r"[^A-Za-z*]")
_MOSTLY = 0.9


def strip_filler(text: str) -> str:
    """Drops spaces, position numbers and alignment gaps."""
    return _FILLER.sub("", text)


def clean(identifier: str, text: str, source: str = "", unread: int = 0) -> Protein:
    """`unread` counts the residues of an over-long record that are not in `text`."""
    letters = text if text.isalpha() else strip_filler(text).rstrip("*")
    length = len(letters) + unread
    sequence = letters.upper().replace("*", "X")
    if illegal := _ILLEGAL.search(letters):
        problem = f"illegal character {illegal[0]!a} at residue {illegal.end()}"
    else:
        problem = _problem(sequence, length)
    if problem:
        return Protein(identifier, "", length, problem=problem, source=source)
    stops = letters.count("*")
    note = f"{stops} inner stop{'s' * (stops > 1)} read as X" if stops else ""
    return Protein(identifier, sequence, length, note=note, source=source)


def _problem(sequence: str, length: int) -> str:
    if not length:
        return "empty sequence"
    bases = [sequence.count(base) for base in "ACGTU"]
    # Three kinds of base, so that poly-alanine or a Gly-Ala repeat stays a protein.
    if sum(bases) + sequence.count("N") >= _MOSTLY * len(sequence) and bases.count(0) <= 2:
        return NUCLEOTIDES
    if length < MIN_LENGTH:
        return f"fewer than {MIN_LENGTH} residues"
    if length > MAX_LENGTH:
        return f"over {MAX_LENGTH:,} residues"
    if sequence.count("X") >= _MOSTLY * length:
        return "nearly all X"
    return ""
