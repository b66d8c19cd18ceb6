"""A whole `predict` run: records in; table, attention and summary out."""

import json
import platform
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any, get_args

import torch

from ecannotate import __version__
from ecannotate.formats import shards, table
from ecannotate.formats.attention import write_attention
from ecannotate.formats.inputs import Inputs
from ecannotate.formats.output import STDOUT, Outputs
from ecannotate.formats.text import PathLike
from ecannotate.inference.annotator import Annotator
from ecannotate.progress import Progress, silent
from ecannotate.records import Call


@dataclass(frozen=True)
class Destinations:
    table: PathLike = STDOUT
    attention: PathLike | None = None
    summary: PathLike | None = None


def predict_files(
    inputs: Inputs, load: Callable[[], Annotator], to: Destinations, progress: Progress = silent
) -> dict[str, Any]:
    """Returns the summary. The model is loaded only once the outputs prove writable."""
    started = time.monotonic()
    with Outputs() as outputs:
        out = outputs.text(to.table)
        summary_out = outputs.text(to.summary) if to.summary else None
        matrix_path = outputs.file(to.attention) if to.attention else None
        annotator = load()
        matrices = None
        if matrix_path:
            matrices = outputs.enter_context(
                write_attention(matrix_path, annotator.attention_header)
            )
        expected = (progress is not silent and inputs.expected()) or 0
        calls = Counter(dict.fromkeys(get_args(Call), 0))
        depths = Counter(dict.fromkeys(range(5), 0))
        table.write_row(out, table.COLUMNS + (shards.COLUMN,) * bool(inputs.shard))
        held: list[str] = []  # A shard's latest row waits, in case it is the one to seal.
        for prediction, attention in annotator.annotate(inputs):
            if held:
                table.write_row(out, [*held, inputs.shard])
            if inputs.shard:
                held = table.to_cells(prediction)
            else:
                table.write_row(out, table.to_cells(prediction))
            if matrices:
                matrices.write(attention)
            calls[prediction.call] += 1
            if prediction.call == "enzyme":
                depths[prediction.depth] += 1
            progress("proteins", calls.total(), expected)

        if inputs.shard:
            settings = annotator.config.checksum, annotator.min_confidence, annotator.homology
            inputs.digest.update(repr((__version__, settings)).encode())
            seal = inputs.shard._replace(records=inputs.records, run=inputs.digest.hexdigest()[:16])
            if held:
                table.write_row(out, [*held, seal])
            if matrices:
                matrices.mark_shard(str(seal))
        summary = {
            "counts": {"records": calls.total(), **calls, "enzymes_by_depth": dict(depths)},
            "seconds": round(time.monotonic() - started, 2),
            **_provenance(annotator, inputs),
        }
        if summary_out:
            summary_out.write(json.dumps(summary, indent=2) + "\n")
    return summary


def _provenance(annotator: Annotator, inputs: Inputs) -> dict[str, Any]:
    return {
        "model": {"name": annotator.config.name, "checksum": annotator.config.checksum},
        "parameters": {
            "inputs": list(map(str, inputs.paths)),
            "ids": None if inputs.ids is None else len(inputs.ids),
            "shard": inputs.shard and str(inputs.shard),
            "strict": inputs.strict,
            "min_confidence": annotator.min_confidence,
            "homology": annotator.homology,
            "device": str(annotator.compute.device),
            "threads": annotator.compute.threads,
            "precision": annotator.compute.precision,
        },
        "versions": {
            "ecannotate": __version__,
            "python": platform.python_version(),
            "torch": torch.__version__,
            "pyopal": version("pyopal"),
        },
    }
