"""Joins the shards of a run into exactly what one run gives."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple, TypeVar

from ecannotate.errors import InputError
from ecannotate.formats import attention, shards, table
from ecannotate.formats.output import Outputs, is_stream, protect_inputs
from ecannotate.formats.shards import Shard
from ecannotate.formats.text import PathLike

Row = TypeVar("Row")


class _Part(NamedTuple):
    path: PathLike
    shard: Shard


def merge(
    inputs: Sequence[PathLike], output: PathLike, attention_output: PathLike | None = None
) -> None:
    """`inputs` are the shards' tables and, if `attention_output` is named, their HDF5 files."""
    protect_inputs([output, attention_output], inputs)
    for path in filter(is_stream, inputs):
        raise InputError(f"{path}: shards are read twice, so they must be regular files")
    matrices = [path for path in inputs if attention.is_hdf5(path)]
    tables = [path for path in inputs if path not in matrices]
    if bool(matrices) != bool(attention_output) or not tables:
        raise InputError("give every shard's table, and with --attention FILE its HDF5 file too")
    table_parts = _complete([part for path in tables if (part := _table_part(path))])
    matrix_parts = _complete([_matrix_part(path) for path in matrices])
    if matrices and table_parts and matrix_parts[0].shard != table_parts[0].shard:
        raise InputError(f"{matrix_parts[0].path}: from another run than {table_parts[0].path}")
    if matrices and not table_parts and matrix_parts[0].shard.records:
        raise InputError(f"{tables[0]}: has no rows, but the HDF5 files do")
    with Outputs() as outputs:
        out = outputs.text(output)
        if attention_output:
            header = attention.read_header(matrices[0])._replace(shard="")
            path = outputs.file(attention_output)
            writer = outputs.enter_context(attention.write_attention(path, header))
            for matrix in _in_turn([attention.read_attention(part.path) for part in matrix_parts]):
                writer.write(matrix)
        table.write_row(out, table.COLUMNS)
        for _, row in _in_turn([table.read_rows(part.path) for part in table_parts]):
            table.write_row(out, (row[column] for column in table.COLUMNS))


def _in_turn(streams: list[Iterator[Row]]) -> Iterator[Row]:
    return (row for row in chain.from_iterable(zip_longest(*streams)) if row is not None)


def _table_part(path: PathLike) -> _Part | None:
    """None for a table with no rows, which is right when a run has fewer records than shards."""
    rows, label = 0, ""
    for _, row in table.read_rows(path):
        rows, label = rows + 1, row.get(shards.COLUMN, "")
    if not rows:
        return None
    part = _part(path, label)
    if rows != part.shard.rows():
        raise InputError(f"{path}: has {rows} rows where its run wrote {part.shard.rows()}")
    return part


def _matrix_part(path: PathLike) -> _Part:
    return _part(path, attention.read_header(path).shard)


def _part(path: PathLike, label: str) -> _Part:
    try:
        shard = Shard.parse(label)
    except ValueError as error:
        raise InputError(f"{path}: not from 'predict --shard'") from error
    if not shard.run:
        raise InputError(f"{path}: cut short; run shard {shard} again")
    return _Part(path, shard)


def _complete(parts: list[_Part]) -> list[_Part]:
    """The parts in order, once they prove to be all of one run."""
    by_number: dict[int, _Part] = {}
    for part in parts:
        if part.shard[1:] != parts[0].shard[1:]:
            raise InputError(f"{part.path}: other input, model or settings than {parts[0].path}")
        if (twin := by_number.setdefault(part.shard.number, part)) is not part:
            raise InputError(f"{part.path}: the same shard as {twin.path}")
    for _, shard in parts[:1]:
        for number in range(1, min(shard.of, shard.records) + 1):
            if number not in by_number:
                raise InputError(f"shard {number}/{shard.of} is missing or empty")
    return [by_number[number] for number in sorted(by_number)]
