"""A model's reference set: labelled sequences and their embeddings."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save
from xopen import xopen

from ecannotate.formats.output import Outputs

TABLE = "references.tsv.gz"
EMBEDDINGS = "references.safetensors"


@dataclass(frozen=True)
class References:
    """A row with no ID and no sequence is a prototype: the mean embedding of its numbers."""

    ids: list[str]
    numbers: list[tuple[str, ...]]
    sequences: list[str]
    embeddings: NDArray[np.int8]

    def __len__(self) -> int:
        return len(self.ids)

    def __add__(self, other: "References") -> "References":
        return References(
            self.ids + other.ids,
            self.numbers + other.numbers,
            self.sequences + other.sequences,
            np.concatenate([self.embeddings, other.embeddings]),
        )

    def select(self, rows: Iterable[int]) -> "References":
        kept = list(rows)
        return References(
            [self.ids[row] for row in kept],
            [self.numbers[row] for row in kept],
            [self.sequences[row] for row in kept],
            self.embeddings[kept],
        )


def save_references(references: References, folder: Path) -> None:
    rows = zip(references.ids, references.numbers, references.sequences, strict=True)
    with Outputs() as outputs:
        outputs.file(folder / EMBEDDINGS).write_bytes(save({"embeddings": references.embeddings}))
        path = outputs.file(folder / TABLE)
        table = outputs.enter_context(xopen(path, "wt", compresslevel=6, threads=0, newline=""))
        table.write("Entry\tEC number\tSequence\n")
        table.writelines(f"{name}\t{'; '.join(ecs)}\t{sequence}\n" for name, ecs, sequence in rows)


def load_references(folder: Path) -> References:
    with xopen(folder / TABLE, "rt", threads=0) as table:
        rows = [line.rstrip("\n").split("\t") for line in table][1:]
    split = cache(lambda cell: tuple(cell.split("; ")))
    return References(
        [row[0] for row in rows],
        [split(row[1]) for row in rows],
        [row[2] for row in rows],
        load_file(folder / EMBEDDINGS)["embeddings"],
    )
