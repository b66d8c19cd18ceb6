"""The plain values that pass between readers, the annotator and writers."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ecannotate.ec import depth

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Call = Literal["enzyme", "non-enzyme", "skipped"]


@dataclass(frozen=True, slots=True)
class Protein:
    """A cleaned record. One with a `problem` cannot be annotated and has no `sequence`."""

    id: str
    sequence: str
    length: int
    note: str = ""
    problem: str = ""
    source: str = ""


class Site(NamedTuple):
    """A curated feature; positions are 1-based and inclusive."""

    kind: Literal["active", "binding", "motif"]
    start: int
    end: int

    @property
    def middle(self) -> int:
        return (self.start + self.end) // 2

    def nearest_scale(self, scales: tuple[int, ...]) -> int:
        """The index of the scale closest to the feature's length."""
        size = self.end - self.start + 1
        return min(range(len(scales)), key=lambda index: abs(scales[index] - size))


@dataclass(frozen=True, slots=True)
class LabelledProtein:
    """A protein with its EC numbers as the file gave them; a non-enzyme has none."""

    id: str
    sequence: str
    numbers: tuple[str, ...]
    sites: tuple[Site, ...] = ()
    cluster: str = ""
    split: str = ""
    shippable: bool = True
    origin: Literal["corpus", "sites", "fragment", "fusion", "decoy"] = "corpus"


class Scored(NamedTuple):
    number: str
    confidence: float


class Match(NamedTuple):
    """An alignment to a reference: percent identity, and percent of the query that it spans."""

    reference: str
    identity: float
    coverage: float


@dataclass(frozen=True, slots=True)
class Prediction:
    """One row of the output table."""

    id: str
    length: int
    call: Call
    numbers: tuple[Scored, ...] = ()
    enzyme_probability: float | None = None
    candidates: tuple[Scored, ...] = ()
    match: Match | None = None
    note: str = ""
    source: str = ""
    levels: tuple[Scored, ...] = ()

    @property
    def ec(self) -> str:
        return ";".join(scored.number for scored in self.numbers)

    @property
    def depth(self) -> int:
        """How many parts of the deepest number are known."""
        return max((depth(scored.number) for scored in self.numbers), default=0)


@dataclass(frozen=True, slots=True)
class Attention:
    """A protein's double-scale matrix W: residues by scales, summing to 1 (empty if skipped)."""

    id: str
    sequence: str
    call: Call
    ec: str
    classifier: str
    source: str
    scales: tuple[int, ...]
    matrix: Floats = field(compare=False)
    motif_cutoff: float


class Annotation(NamedTuple):
    prediction: Prediction
    attention: Attention


class Motif(NamedTuple):
    """Positions are 1-based and inclusive. `score` is the peak's attention over the mean."""

    rank: int
    start: int
    end: int
    peak: int
    residue: str
    scale: int
    score: float
    sequence: str
