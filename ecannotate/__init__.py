"""EC numbers for proteins, with calibrated confidence and the residues behind each call."""

from importlib import import_module
from typing import TYPE_CHECKING

from ecannotate.errors import EcannotateError

if TYPE_CHECKING:
    from ecannotate.formats.attention import read_attention
    from ecannotate.formats.fasta import read_fasta
    from ecannotate.formats.table import read_predictions
    from ecannotate.inference.annotator import Annotator
    from ecannotate.inference.motifs import find_motifs

__version__ = "0.1.1"
__all__ = [
    "Annotator",
    "EcannotateError",
    "find_motifs",
    "read_attention",
    "read_fasta",
    "read_predictions",
]

# Imported on first use, because torch takes over a second to load.
_HOMES = {
    "Annotator": "inference.annotator",
    "find_motifs": "inference.motifs",
    "read_attention": "formats.attention",
    "read_fasta": "formats.fasta",
    "read_predictions": "formats.table",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'ecannotate' has no attribute {name!r}")
    return getattr(import_module(f"ecannotate.{_HOMES[name]}"), name)
