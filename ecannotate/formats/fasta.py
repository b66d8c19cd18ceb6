"""Streams protein FASTA, as other tools and people write it."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TextIO

from ecannotate.errors import InputError
from ecannotate.formats.residues import MAX_LENGTH, NUCLEOTIDES, clean, strip_filler
from ecannotate.formats.text import STDIN, PathLike, display_name, open_text, require_text
from ecannotate.records import Protein

_COMMENT_MARKS = ("#", ";", "!")
_LINE_PIECE = 1 << 16
_MAX_PREAMBLE_LINES = 1000
_NUCLEOTIDE_RECORDS = 20
_OTHER_FORMATS = {
    "@": "FASTQ; assemble the reads and predict proteins first, for example with Prodigal",
    "LOCUS ": "GenBank; export its translations as protein FASTA",
    "ID   ": "a UniProt or EMBL flat file; export it as protein FASTA",
    "##gff": "GFF; give the protein FASTA (.faa) that came with it",
    "{\\rtf": "rich text; save it as plain text",
}


def read_fasta(path: PathLike, source: str | None = None) -> Iterator[Protein]:
    """Every record of a file or of `-`, in order. `source` defaults to the file's name."""
    if source is None:
        source = "" if str(path) == STDIN else Path(path).name
    with open_text(path) as text:
        proteins = parse_records(text, _first_header(text, path), path, source)
        opening = _check_opening(proteins, path)
        yield from chain(opening, proteins)


def parse_records(text: TextIO, header: str, path: PathLike, source: str) -> Iterator[Protein]:
    """Reads on from just after `header`, keeping no more of a record than can be annotated."""
    while header:
        words = header[1:].split(maxsplit=1)
        header, pieces, kept, unread = "", [], 0, 0
        for line, starts_line in _pieces(text, path):
            if starts_line and line.startswith(">"):
                header = line
                break
            residues = line if line.isalpha() else strip_filler(line)
            if kept > MAX_LENGTH:
                unread += len(residues)
            else:
                pieces.append(residues)
                kept += len(residues)
        yield clean(words[0] if words else "unnamed", "".join(pieces), source, unread)


def _pieces(text: TextIO, path: PathLike) -> Iterator[tuple[str, bool]]:
    """Stripped lines in bounded pieces, less comments, and whether each piece starts a line."""
    starts_line = True
    while piece := text.readline(_LINE_PIECE):
        require_text(piece, path)
        line = piece.strip().lstrip("\ufeff")
        is_comment = starts_line and line.startswith(_COMMENT_MARKS) and line[:5] != "##gff"
        if is_comment or (starts_line and line.startswith(">")):
            while piece and not piece.endswith("\n"):
                piece = text.readline(_LINE_PIECE)
        if line and not is_comment:
            yield line, starts_line
        starts_line = piece.endswith("\n")


def _first_header(text: TextIO, path: PathLike) -> str:
    preamble = 0
    for line, starts_line in _pieces(text, path):
        if starts_line and line.startswith(">"):
            return line
        for mark, remedy in _OTHER_FORMATS.items():
            if not preamble and line.startswith(mark):
                raise InputError(f"{display_name(path)}: this is not FASTA but {remedy}")
        preamble += 1
        if preamble > _MAX_PREAMBLE_LINES:
            break
    if preamble:
        raise InputError(
            f"{display_name(path)}: this is not FASTA; each sequence needs a '>name' line above it"
        )
    return ""


def _check_opening(proteins: Iterator[Protein], path: PathLike) -> list[Protein]:
    """Reads up to the first real protein, and refuses a file that has only nucleotides there."""
    opening: list[Protein] = []
    for protein in proteins:
        opening.append(protein)
        if not protein.problem:
            return opening
        if len(opening) == _NUCLEOTIDE_RECORDS:
            break
    nucleotides = [protein for protein in opening if protein.problem == NUCLEOTIDES]
    if nucleotides:
        raise InputError(
            f"{display_name(path)}: record {nucleotides[0].id}: the input is DNA or RNA, not "
            "protein; translate it or predict genes first, for example with Prodigal"
        )
    return opening
