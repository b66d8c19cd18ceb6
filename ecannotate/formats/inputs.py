"""The records of a run: several FASTA files as one stream, selected and checked."""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

from ecannotate.errors import InputError
from ecannotate.formats.fasta import read_fasta
from ecannotate.formats.fasta_index import read_ids
from ecannotate.formats.id_counter import IdCounter
from ecannotate.formats.shards import Shard
from ecannotate.formats.table import unescape
from ecannotate.formats.text import STDIN, PathLike, display_name, open_text, require_text
from ecannotate.records import Protein

log = logging.getLogger(__name__)

_MAX_COUNTED_BYTES = 100_000_000


class Inputs:
    """Can be iterated once. `records` and `digest` then describe the input of all shards."""

    def __init__(
        self,
        paths: Sequence[PathLike],
        *,
        ids: Set[str] | None = None,
        shard: Shard | None = None,
        strict: bool = False,
    ):
        self.paths, self.ids, self.shard, self.strict = paths, ids, shard, strict
        self.records = 0
        self.digest = hashlib.sha256()
        for path in paths:
            if str(path) != STDIN:
                Path(path).stat()
        # A wrong file, even the last of many, is refused before any work or output.
        for path in filter(os.path.isfile, paths):
            next(read_fasta(path), None)
        stream = self._selected()
        self._stream = chain(list(islice(stream, 1)), stream)

    def __iter__(self) -> Iterator[Protein]:
        return self._stream

    def expected(self) -> int | None:
        """About how many records will come, if that is cheap to know."""
        if self.ids is not None:
            count = len(self.ids)
        elif (
            all(map(os.path.isfile, self.paths))
            and sum(map(os.path.getsize, self.paths)) < _MAX_COUNTED_BYTES
        ):
            count = 0
            for path in self.paths:
                with open_text(path) as text:
                    count += sum(
                        line[0] == ">" for line in iter(lambda: text.readline(1 << 16), "")
                    )
        else:
            return None
        return self.shard._replace(records=count).rows() if self.shard else count

    def _selected(self) -> Iterator[Protein]:
        absent = set(self.ids or ())
        for path, source in zip(self.paths, _sources(self.paths), strict=True):
            proteins = (
                read_fasta(path, source) if self.ids is None else read_ids(path, self.ids, source)
            )
            for protein in _warning_of_repeats(proteins, path):
                if protein.problem and self.strict:
                    raise InputError(
                        f"{display_name(path)}: record {protein.id}: {protein.problem}"
                    )
                absent.discard(protein.id)
                self.records += 1
                if self.shard:
                    self.digest.update(repr(protein).encode(errors="replace"))
                if not self.shard or (self.records - self.shard.number) % self.shard.of == 0:
                    yield protein
        if absent:
            message = (
                f"{len(absent)} of the IDs asked for are not in the input, such as {min(absent)}"
            )
            if self.strict or not self.records:
                raise InputError(message)
            log.warning(message)


def read_id_list(path: PathLike) -> set[str]:
    """The first word of each line, so a column of a table or FASTA headers will do."""
    ids = set()
    with open_text(path) as text:
        for line in text:
            require_text(line, path)
            if (words := line.strip().removeprefix(">").split()) and not words[0].startswith("#"):
                ids.add(unescape(words[0]))
    if not ids:
        raise InputError(f"{display_name(path)}: holds no IDs")
    return ids


def _sources(paths: Sequence[PathLike]) -> list[str]:
    """Each file's name, or its path where names alone would mix two genomes."""
    names = Counter(Path(path).name for path in set(map(str, paths)))
    return [
        "" if str(path) == STDIN else Path(path).name if names[Path(path).name] == 1 else str(path)
        for path in paths
    ]


def _warning_of_repeats(proteins: Iterator[Protein], path: PathLike) -> Iterator[Protein]:
    repeats, first = 0, ""
    with closing(IdCounter()) as seen:
        for protein in proteins:
            if seen.add(protein.id) > 1:
                repeats, first = repeats + 1, first or protein.id
            yield protein
    if repeats:
        log.warning(
            "%s: %d records repeat an earlier ID, such as %s; all are kept",
            display_name(path),
            repeats,
            first,
        )
