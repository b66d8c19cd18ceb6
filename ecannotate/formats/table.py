"""The predictions table: one row per record under one header line."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import TextIO, TypeVar, cast, get_args

from ecannotate import ec
from ecannotate.errors import InputError
from ecannotate.formats.text import PathLike, display_name, open_text, require_text
from ecannotate.records import Attention, Call, Match, Prediction, Scored

Row = TypeVar("Row", Prediction, Attention)

COLUMNS = (
    "id",
    "length",
    "call",
    "ec",
    "name",
    "confidence",
    "enzyme_probability",
    "candidates",
    "reference",
    "identity",
    "coverage",
    "note",
    "source",
    "levels",
)
_REQUIRED = COLUMNS[:13]

# Apostrophes before the sign count too, or escaping could not be undone.
_FORMULA = re.compile(r"'*[=+\-@]")
_BREAKS = re.compile(r"[\t\r\n]")


def escape(text: str) -> str:
    """Keeps a user's text in one cell, and from running as a spreadsheet formula."""
    text = _BREAKS.sub(" ", text)
    return f"'{text}" if _FORMULA.match(text) else text


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_row(out: TextIO, cells: Iterable[object]) -> None:
    out.write("\t".join(map(str, cells)) + "\n")


def to_cells(prediction: Prediction) -> list[str]:
    match, probability = prediction.match, prediction.enzyme_probability
    return [
        escape(prediction.id),
        str(prediction.length),
        prediction.call,
        prediction.ec,
        " | ".join(ec.name(scored.number) for scored in prediction.numbers),
        ";".join(f"{scored.confidence:.3f}" for scored in prediction.numbers),
        "" if probability is None else f"{probability:.3f}",
        _join_scored(prediction.candidates),
        escape(match.reference) if match else "",
        f"{match.identity:.1f}" if match else "",
        f"{match.coverage:.1f}" if match else "",
        prediction.note,
        escape(prediction.source),
        _join_scored(prediction.levels),
    ]


def read_predictions(path: PathLike) -> Iterator[Prediction]:
    """The rows of a table that `predict` wrote."""
    for line_number, row in read_rows(path):
        try:
            yield _from_cells(row)
        except ValueError as error:
            raise InputError(f"{display_name(path)}: line {line_number}: {error}") from error


def from_source(rows: Iterable[Row], source: str | None) -> Iterator[Row]:
    """One genome's rows of a shared table or attention file; all rows if `source` is None."""
    matched = source is None
    for row in rows:
        if source in (None, row.source):
            matched = True
            yield row
    if not matched:
        raise InputError(f"no row has the source {source!r}")


def read_rows(path: PathLike) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number, and its cells by column."""
    name = display_name(path)
    with open_text(path) as text:
        lines = ((n, line.rstrip("\n")) for n, line in enumerate(text, 1) if line.strip())
        _, first = next(lines, (0, ""))
        require_text(first, path)
        # We quote nothing, so a quote is part of an ID, unless R or a spreadsheet quoted it all.
        quoted = first.startswith('"')
        header = _cells(first.lower(), quoted)
        if absent := [column for column in _REQUIRED if column not in header]:
            raise InputError(
                f"{name}: not a tab-separated table from 'ecannotate predict' "
                f"(its first line has no column {absent[0]!r})"
            )
        for line_number, line in lines:
            cells = _cells(line, quoted)
            if line == first:  # Tables joined with cat repeat their header.
                continue
            if len(cells) != len(header):
                raise InputError(
                    f"{name}: line {line_number}: {len(cells)} cells under {len(header)} columns"
                )
            yield line_number, dict(zip(header, cells, strict=True))


def _cells(line: str, quoted: bool) -> list[str]:
    cells = next(csv.reader([line], delimiter="\t")) if quoted else line.split("\t")
    return [cell.strip() for cell in cells]


def _from_cells(row: dict[str, str]) -> Prediction:
    if row["call"] not in get_args(Call):
        raise ValueError(f"{row['call']!r} is not a call")
    numbers, confidences = _split(row["ec"]), _split(row["confidence"])
    if len(numbers) != len(confidences):
        raise ValueError("'ec' and 'confidence' differ in length")
    reference = unescape(row["reference"])
    probability = row["enzyme_probability"]
    return Prediction(
        id=unescape(row["id"]),
        length=int(row["length"]),
        call=cast("Call", row["call"]),
        numbers=tuple(map(_scored, numbers, confidences)),
        enzyme_probability=_probability(probability) if probability else None,
        candidates=_split_scored(row["candidates"]),
        match=Match(reference, float(row["identity"]), float(row["coverage"]))
        if reference
        else None,
        note=row["note"],
        source=unescape(row["source"]),
        levels=_split_scored(row.get("levels", "")),
    )


def _join_scored(items: Iterable[Scored]) -> str:
    return ";".join(f"{number}:{confidence:.3f}" for number, confidence in items)


def _split_scored(cell: str) -> tuple[Scored, ...]:
    return tuple(_scored(*item.partition(":")[::2]) for item in _split(cell))


def _scored(number: str, confidence: str) -> Scored:
    return Scored(ec.parse(number), _probability(confidence))


def _probability(cell: str) -> float:
    if not 0 <= float(cell) <= 1:
        raise ValueError(f"{cell!r} is not a probability")
    return float(cell)


def _split(cell: str) -> list[str]:
    # Spreadsheets put quotes around cells that hold a semicolon.
    return cell.strip('"').split(";") if cell.strip('"') else []
