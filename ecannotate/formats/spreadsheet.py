"""Entries of a table with ID, EC and sequence columns, as UniProt or a spreadsheet saves it."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from ecannotate.errors import InputError
from ecannotate.formats.entries import Entry
from ecannotate.formats.uniprot import SITE_KINDS
from ecannotate.records import Site

# Headers in lower case with only their letters; the earlier name wins.
_HEADERS = {
    "id": ("entry", "accession", "id", "proteinid", "uniprotid", "uniprot", "sequenceid", "seqid",
           "identifier", "locustag", "name", "protein", "entryname"),
    "numbers": ("ecnumber", "ecnumbers", "ec", "ecno", "ecs", "eccode"),
    "sequence": ("sequence", "proteinsequence", "aminoacidsequence", "aasequence", "seq"),
    "cluster": ("cluster",),
    "split": ("split",),
    "shippable": ("shippable",),
    "active": ("activesite",),
    "binding": ("bindingsite",),
    "motif": ("motif",),
    "keywords": ("keywords",),
    "functions": ("geneontologymolecularfunction", "geneontologygo"),
    "reaction": ("catalyticactivity",),
}  # fmt: skip
_REQUIRED = ("id", "numbers", "sequence")
_MAX_TITLE_LINES = 50
_SITE = re.compile(r"\b(ACT_SITE|BINDING|MOTIF) (\d+)(?:\.\.(\d+))?(?![.\d])")


def table_entries(lines: Iterator[str], name: str) -> Iterator[Entry]:
    header_line, delimiter, header, columns = _find_header(lines, name)
    rows = csv.reader(lines, delimiter=delimiter, strict=delimiter != "\t")
    try:
        for row in rows:
            place = f"line {header_line + rows.line_num}"
            if not "".join(row).strip() or row == header or row[0].startswith("#"):
                continue
            if len(row) <= max(columns["id"], columns["sequence"]) or any(row[len(header) :]):
                yield Entry(place, problem=f"{len(row)} cells under {len(header)} columns")
                continue
            yield _entry(
                {key: row[at].strip() for key, at in columns.items() if at < len(row)}, place
            )
    except csv.Error as error:
        raise InputError(f"{name}: line {header_line + rows.line_num}: {error}") from error


def _find_header(lines: Iterator[str], name: str) -> tuple[int, str, list[str], dict[str, int]]:
    for line_number, line in enumerate(islice(lines, _MAX_TITLE_LINES), 1):
        for delimiter in "\t,;":
            header = next(csv.reader([line[:10_000]], delimiter=delimiter), [])
            words = [re.sub("[^a-z]", "", cell.lower()) for cell in header]
            columns = {
                key: words.index(found[0])
                for key, spellings in _HEADERS.items()
                if (found := [word for word in spellings if word in words])
            }
            if all(key in columns for key in _REQUIRED):
                for key in _REQUIRED:
                    if words.count(words[columns[key]]) > 1:
                        raise InputError(f"{name}: two columns are named {header[columns[key]]!r}")
                return line_number, delimiter, header, columns
    raise InputError(
        f"{name}: expected UniProt's flat file or XML, or a table with columns named "
        "'Entry' (or 'ID'), 'EC number' and 'Sequence', split by tabs, commas or semicolons"
    )


def _entry(cells: dict[str, str], place: str) -> Entry:
    features = " ".join(cells.get(key, "") for key in ("active", "binding", "motif"))
    return Entry(
        place,
        id=cells["id"],
        sequence=cells["sequence"],
        numbers=cells.get("numbers", ""),
        sites=tuple(
            Site(SITE_KINDS[kind], int(start), int(end or start))
            for kind, start, end in _SITE.findall(features)
        ),
        annotation="; ".join(cells.get(key, "") for key in ("keywords", "functions", "reaction")),
        cluster=cells.get("cluster", ""),
        split=cells.get("split", "").lower(),
        shippable=cells.get("shippable", "yes").lower() in ("yes", "y", "true", "1"),
    )
