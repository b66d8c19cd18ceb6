"""The EC numbers that a model knows, numbered as the nodes of a tree."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from ecannotate import ec


class ClassTree:
    """Node 0 is "enzyme"; each level follows the one above, so parents come first."""

    def __init__(self, numbers: Iterable[str]):
        self.numbers = sorted(ec.closure([ec.ENZYME, *numbers]), key=lambda n: (ec.depth(n), n))
        self.index = {number: node for node, number in enumerate(self.numbers)}
        self.parents = np.array([self.index[ec.parent(number)] for number in self.numbers])
        self.depths = np.array([ec.depth(number) for number in self.numbers])
        bounds = np.searchsorted(self.depths, range(self.depths[-1] + 2)).tolist()
        self.levels = [slice(start, stop) for start, stop in pairwise(bounds)]

    def __len__(self) -> int:
        return len(self.numbers)

    def nodes(self, numbers: Iterable[str]) -> list[int]:
        """The numbers' nodes and ancestors, less any that the tree lacks."""
        return sorted(self.index[node] for node in ec.closure(numbers) if node in self.index)

    def children(self, number: str) -> list[int]:
        return [
            node for node in np.flatnonzero(self.parents == self.index[number]).tolist() if node
        ]
