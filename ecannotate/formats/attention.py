"""The HDF5 file of double-scale attention matrices."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

from ecannotate.errors import InputError
from ecannotate.formats.text import PathLike
from ecannotate.records import Attention

FORMAT_VERSION = 1
_TEXT_FIELDS = ("id", "call", "ec", "classifier", "source")
_CHUNK_RESIDUES = 1 << 14
_BLOCK_RESIDUES = 1 << 18
_BLOCK_ROWS = 1024


class AttentionHeader(NamedTuple):
    """The file's attributes. `shard` is set only in one shard of a run."""

    scales: tuple[int, ...]
    model: str
    model_checksum: str
    motif_cutoff: float
    shard: str = ""


class _HeldErrorFile(io.FileIO):
    """Holds back a failed write, such as on a full disk, until `check`.

    HDF5 writes from destructors, where h5py would print the error and carry on.
    """

    _error: OSError | None = None

    def write(self, data: Any) -> int:
        unwritten = memoryview(data).cast("B")
        try:
            while unwritten:
                unwritten = unwritten[super().write(unwritten) :]
        except OSError as error:
            self._error = error.with_traceback(None)
        return len(data)

    def truncate(self, size: int | None = None) -> int:
        return 0 if self._error else super().truncate(size)

    def check(self) -> None:
        if self._error:
            raise self._error


class AttentionWriter:
    def __init__(self, file: h5py.File, header: AttentionHeader, check: Callable[[], None]):
        self._file, self._check = file, check
        self._pending: list[Attention] = []
        self._pending_residues = 0
        file.attrs.update(header._asdict(), format_version=FORMAT_VERSION)
        for name in _TEXT_FIELDS:
            self._create(name, h5py.string_dtype(), _BLOCK_ROWS)
        self._create("offset", np.int64, _BLOCK_ROWS)
        self._create("residue", np.uint8, _CHUNK_RESIDUES)
        self._create("attention", np.float32, _CHUNK_RESIDUES, len(header.scales))
        self._append("offset", [0])

    def write(self, attention: Attention) -> None:
        self._pending.append(attention)
        self._pending_residues += len(attention.sequence)
        if len(self._pending) >= _BLOCK_ROWS or self._pending_residues >= _BLOCK_RESIDUES:
            self.flush()

    def mark_shard(self, shard: str) -> None:
        self._file.attrs["shard"] = shard

    def flush(self) -> None:
        rows, self._pending, self._pending_residues = self._pending, [], 0
        if not rows:
            return
        for name in _TEXT_FIELDS:
            self._append(name, [getattr(row, name) for row in rows])
        ends = np.cumsum([len(row.sequence) for row in rows])
        self._append("offset", len(self._file["residue"]) + ends)
        residues = "".join(row.sequence for row in rows).encode()
        self._append("residue", np.frombuffer(residues, np.uint8))
        self._append("attention", np.concatenate([row.matrix for row in rows]))

    def _create(self, name: str, dtype: Any, chunk: int, *width: int) -> None:
        self._file.create_dataset(
            name,
            shape=(0, *width),
            maxshape=(None, *width),
            chunks=(chunk, *width),
            dtype=dtype,
            compression="gzip",
            compression_opts=1,
            shuffle=name not in _TEXT_FIELDS,
        )

    def _append(self, name: str, values: Any) -> None:
        dataset = self._file[name]
        start = len(dataset)
        dataset.resize(start + len(values), axis=0)
        dataset[start:] = values
        dataset.flush()
        self._check()


@contextmanager
def write_attention(path: Path, header: AttentionHeader) -> Iterator[AttentionWriter]:
    with _HeldErrorFile(path, "w+") as raw:
        with h5py.File(raw, "w") as file:
            writer = AttentionWriter(file, header, raw.check)
            yield writer
            writer.flush()
        raw.check()


def read_attention(path: PathLike) -> Iterator[Attention]:
    """Each protein's matrix, in the order of the table's rows."""
    with _open(path) as file:
        header = _header(file)
        for first in range(0, len(file["id"]), _BLOCK_ROWS):
            rows = slice(first, first + _BLOCK_ROWS)
            texts = zip(*(file[name].asstr()[rows] for name in _TEXT_FIELDS), strict=True)
            offsets = file["offset"][first : first + _BLOCK_ROWS + 1]
            matrices = file["attention"][offsets[0] : offsets[-1]]
            residues = file["residue"][offsets[0] : offsets[-1]].tobytes().decode()
            offsets -= offsets[0]
            for index, (identifier, call, numbers, classifier, source) in enumerate(texts):
                span = slice(offsets[index], offsets[index + 1])
                yield Attention(
                    identifier,
                    residues[span],
                    call,
                    numbers,
                    classifier,
                    source,
                    header.scales,
                    matrices[span],
                    header.motif_cutoff,
                )


def read_header(path: PathLike) -> AttentionHeader:
    with _open(path) as file:
        return _header(file)


def is_hdf5(path: PathLike) -> bool:
    return bool(h5py.is_hdf5(path))


def _header(file: h5py.File) -> AttentionHeader:
    values = {name: file.attrs[name] for name in AttentionHeader._fields}
    values.update(
        scales=tuple(values["scales"].tolist()), motif_cutoff=float(values["motif_cutoff"])
    )
    return AttentionHeader(**values)


@contextmanager
def _open(path: PathLike) -> Iterator[h5py.File]:
    with Path(path).open("rb") as raw:
        try:
            with h5py.File(raw, "r") as file:
                if (version := file.attrs["format_version"]) > FORMAT_VERSION:
                    raise InputError(f"{path}: format version {version} needs a newer ecannotate")
                yield file
        except (OSError, KeyError) as error:
            raise InputError(
                f"{path}: not a whole attention file from 'ecannotate predict' ({error})"
            ) from error
