"""One self-contained HTML page for a table of predictions."""

import base64
import hashlib
import html
import json
import re
from collections.abc import Iterable, Iterator
from importlib.resources import files
from itertools import zip_longest
from typing import Any, TextIO

import numpy as np

from ecannotate import __version__, ec
from ecannotate.errors import InputError
from ecannotate.inference.motifs import find_motifs, over_mean
from ecannotate.records import Attention, Prediction
from ecannotate.report.tracks import binned_maximum

MAX_PROTEINS = 200_000
_TRACK_BINS = 300


def write_report(
    out: TextIO,
    title: str,
    predictions: Iterable[Prediction],
    attention: Iterable[Attention] | None = None,
) -> None:
    proteins = []
    numbers = {f"{main}.-.-.-" for main in range(1, 8)}
    for prediction, matrix in _paired(predictions, attention):
        proteins.append(_protein(prediction, matrix))
        numbers.update(scored.number for scored in prediction.numbers + prediction.candidates)
        if len(proteins) > MAX_PROTEINS:
            raise InputError(
                f"a report holds at most {MAX_PROTEINS:,} proteins; choose a genome with --source"
            )
    data = {"proteins": proteins, "names": {number: ec.name(number) for number in sorted(numbers)}}
    template, style, script = (
        files("ecannotate.report").joinpath(f"page.{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    )
    parts = {
        "title": html.escape(title),
        "version": __version__,
        "style": style,
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # With no "<" in it, nothing from the input can end the element that holds it.
        "data": json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    }
    out.write(re.sub(r"\{\{(\w+)\}\}", lambda found: parts[found[1]], template))


def _paired(
    predictions: Iterable[Prediction], attention: Iterable[Attention] | None
) -> Iterator[tuple[Prediction, Attention | None]]:
    for row, (prediction, matrix) in enumerate(zip_longest(predictions, attention or ()), 1):
        if attention is not None and not _same_protein(prediction, matrix):
            raise InputError(
                f"the table and the attention file differ at row {row}; use both from one run"
            )
        yield prediction, matrix


def _same_protein(prediction: Prediction | None, matrix: Attention | None) -> bool:
    if prediction is None or matrix is None:
        return False
    length = 0 if prediction.call == "skipped" else prediction.length
    return (prediction.id, length) == (matrix.id, len(matrix.sequence))


def _protein(prediction: Prediction, attention: Attention | None) -> dict[str, Any]:
    protein: dict[str, Any] = {
        "id": prediction.id,
        "length": prediction.length,
        "call": prediction.call,
        "numbers": prediction.numbers,
        "enzyme": prediction.enzyme_probability,
        "candidates": prediction.candidates,
        "match": prediction.match,
        "note": prediction.note,
        "source": prediction.source,
    }
    if attention is not None and prediction.call == "enzyme":
        track = np.log1p(binned_maximum(over_mean(attention.matrix), _TRACK_BINS))
        heights = (255 * track / track.max()).round().astype(np.uint8)
        protein["track"] = base64.b64encode(heights.tobytes()).decode()
        protein["motifs"] = find_motifs(attention)
    return protein
