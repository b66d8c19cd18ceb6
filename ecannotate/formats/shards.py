"""How a shard of a run is labelled, so that `merge` can tell whether shards belong together."""

import re
from typing import NamedTuple

COLUMN = "shard"
_LABEL = re.compile(r"(\d+)/(\d+)(?: records=(\d+) run=(\w+))?")


class Shard(NamedTuple):
    """Shard `number` holds every `of`-th record, from the `number`-th on.

    Its last row is sealed with the size of the whole run and a digest of inputs and settings.
    """

    number: int
    of: int
    records: int = 0
    run: str = ""

    @classmethod
    def parse(cls, text: str) -> "Shard":
        found = _LABEL.fullmatch(text)
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise ValueError(f"{text!r} is not I/N with I from 1 to N")
        return cls(int(found[1]), int(found[2]), int(found[3] or 0), found[4] or "")

    def __str__(self) -> str:
        seal = f" records={self.records} run={self.run}" if self.run else ""
        return f"{self.number}/{self.of}{seal}"

    def rows(self) -> int:
        return len(range(self.number - 1, self.records, self.of))
