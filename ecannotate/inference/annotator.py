"""The Python entry point: proteins in, annotations out."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecannotate.errors import InputError
from ecannotate.formats.attention import AttentionHeader
from ecannotate.formats.fasta import read_fasta
from ecannotate.formats.model_folder import default_model_folder, load_model
from ecannotate.formats.residues import clean
from ecannotate.formats.text import PathLike
from ecannotate.inference.caller import Caller
from ecannotate.inference.caller_processes import CallerProcesses, ModelSource
from ecannotate.inference.compute import Compute, Precision, chunked
from ecannotate.inference.reading import reader_for
from ecannotate.records import Annotation, Attention, Floats, Prediction, Protein

_REMEMBERED_RESIDUES = 2_000_000
# What a record costs besides its residues, so that runs of tiny ones are bounded too.
_RECORD_OVERHEAD = 100
# Fewer are done in less time than processes take to start.
_PROTEINS_BEFORE_PROCESSES = 3000


class _Result(NamedTuple):
    prediction: Prediction
    matrix: Floats
    classifier: str


class _Chunk(NamedTuple):
    """Records, where each one's result will appear, and the results that this chunk owes."""

    proteins: list[Protein]
    results: list[Future[_Result] | None]
    owed: dict[str, Future[_Result]]


class Annotator:
    """Loads a model once and annotates any number of proteins, in order, in bounded memory."""

    def __init__(
        self,
        model: PathLike | None = None,
        *,
        encoder: PathLike | None = None,
        device: str = "auto",
        threads: int | None = None,
        precision: Precision = "auto",
        min_confidence: float | None = None,
        homology: bool = True,
    ):
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise InputError(f"the minimum confidence must be from 0 to 1, not {min_confidence}")
        self.compute = Compute(device, threads, precision)
        folders = [None if folder is None else Path(folder) for folder in (model, encoder)]

        def load() -> None:
            loaded = load_model(*folders, with_references=homology)
            self.config = loaded.config
            self.homology = loaded.references is not None
            self._caller = Caller(loaded)
            self._reader = reader_for(loaded.network, self.compute)

        # On a worker, so that loading keeps to the thread limit too.
        self.compute.submit(load).result()
        source = ModelSource(
            str((folders[0] or default_model_folder()).resolve()),
            str(folders[1].resolve()) if folders[1] else None,
            homology,
            self.config.checksum,
        )
        self._caller_processes = CallerProcesses(source)
        self._proteins_read = 0
        self.min_confidence = (
            self.config.min_confidence if min_confidence is None else min_confidence
        )

    @property
    def attention_header(self) -> AttentionHeader:
        config = self.config
        return AttentionHeader(
            config.head.scales, config.name, config.checksum, config.motif_cutoff
        )

    def annotate(self, proteins: Iterable[Protein | tuple[str, str]]) -> Iterator[Annotation]:
        """Takes `read_fasta`'s records or (ID, sequence) pairs."""
        records = (item if isinstance(item, Protein) else clean(*item) for item in proteins)
        for chunk in self.compute.map(self._compute, self._plan(records)):
            for protein, result in zip(chunk.proteins, chunk.results, strict=True):
                yield self._annotation(protein, result.result() if result else None)

    def annotate_fasta(self, path: PathLike) -> Iterator[Annotation]:
        return self.annotate(read_fasta(path))

    def annotate_sequence(self, sequence: str, identifier: str = "query") -> Annotation:
        (annotation,) = self.annotate([(identifier, sequence)])
        return annotation

    def _plan(self, proteins: Iterable[Protein]) -> Iterator[_Chunk]:
        """Cuts the stream into chunks. A recently seen sequence shares the earlier result."""
        recent: OrderedDict[str, Future[_Result]] = OrderedDict()
        remembered = 0
        for records in chunked(proteins, _cost, self.compute.chunk_residues):
            chunk = _Chunk(records, [], {})
            for protein in records:
                sequence = protein.sequence
                if sequence in recent:
                    recent.move_to_end(sequence)
                elif sequence:
                    recent[sequence] = chunk.owed[sequence] = Future()
                    remembered += len(sequence) + _RECORD_OVERHEAD
                chunk.results.append(recent.get(sequence))
            while remembered > _REMEMBERED_RESIDUES:
                remembered -= len(recent.popitem(last=False)[0]) + _RECORD_OVERHEAD
            yield chunk

    def _compute(self, chunk: _Chunk) -> _Chunk:
        if chunk.owed:
            readings = self.compute.in_batches(self._reader.read, list(chunk.owed))
            self._proteins_read += len(readings)
            is_long_run = self._proteins_read > _PROTEINS_BEFORE_PROCESSES
            spread = is_long_run and self.compute.calls_in_processes
            caller = self._caller_processes if spread else self._caller
            predictions = caller.call(readings, self.min_confidence)
            for reading, prediction in zip(readings, predictions, strict=True):
                result = _Result(prediction, reading.attention, reading.classifier)
                chunk.owed[reading.sequence].set_result(result)
        return chunk

    def _annotation(self, protein: Protein, result: _Result | None) -> Annotation:
        scales = self.config.head.scales
        if result is None:
            skipped = Prediction("", protein.length, "skipped", note=protein.problem)
            result = _Result(skipped, np.zeros((0, len(scales)), np.float32), "")
        note = "; ".join(filter(None, [protein.note, result.prediction.note]))
        row = replace(result.prediction, id=protein.id, note=note, source=protein.source)
        attention = Attention(
            protein.id,
            protein.sequence,
            row.call,
            row.ec,
            result.classifier,
            protein.source,
            scales,
            result.matrix.copy(),
            self.config.motif_cutoff,
        )
        return Annotation(row, attention)


def _cost(protein: Protein) -> int:
    return len(protein.sequence) + _RECORD_OVERHEAD
