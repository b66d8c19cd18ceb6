"""Predictions in the formats that downstream tools read."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import TextIO

from ecannotate import ec
from ecannotate.formats.table import escape, write_row
from ecannotate.records import Prediction, Scored

Predictions = Iterable[Prediction]


def write_pathologic(out: TextIO, predictions: Predictions) -> None:
    for prediction in predictions:
        if prediction.numbers:
            write_row(out, ["ID", prediction.id])
            write_row(out, ["NAME", prediction.id])
            write_row(out, ["PRODUCT-TYPE", "P"])
            for number, _ in prediction.numbers:
                write_row(out, ["EC", number])
            out.write("//\n")


def write_minpath(out: TextIO, predictions: Predictions) -> None:
    for identifier, (number, _) in _calls(predictions):
        write_row(out, [identifier, number])


def write_anvio(out: TextIO, predictions: Predictions) -> None:
    write_row(out, ["gene_callers_id", "source", "accession", "function", "e_value"])
    for identifier, (number, confidence) in _calls(predictions):
        function = ec.name(number) or f"EC {number}"
        write_row(out, [identifier, "ecannotate", number, function, f"{1 - confidence:.3f}"])


def write_funannotate(out: TextIO, predictions: Predictions) -> None:
    for identifier, (number, _) in _calls(predictions):
        if ec.depth(number) >= 3:
            write_row(out, [identifier, "EC_number", number])


def write_matrix(out: TextIO, predictions: Predictions) -> None:
    counts: dict[str, Counter[str]] = {}
    for prediction in predictions:
        counts.setdefault(prediction.source, Counter()).update(n for n, _ in prediction.numbers)
    write_row(out, ["ec", *(escape(source) or "stdin" for source in counts)])
    for number in sorted(set().union(*counts.values()), key=ec.sort_key):
        write_row(out, [number, *(column[number] for column in counts.values())])


WRITERS: dict[str, Callable[[TextIO, Predictions], None]] = {
    "pathologic": write_pathologic,
    "minpath": write_minpath,
    "anvio": write_anvio,
    "funannotate": write_funannotate,
    "matrix": write_matrix,
}


def _calls(predictions: Predictions) -> Iterator[tuple[str, Scored]]:
    return ((row.id, scored) for row in predictions for scored in row.numbers)
