"""Gives a trained model another reference set, with no retraining."""

import tempfile
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import msgspec

from ecannotate.errors import InputError, ModelError
from ecannotate.formats import folders
from ecannotate.formats.model_folder import Model, load_model, save_model
from ecannotate.formats.references import References
from ecannotate.inference.compute import Compute
from ecannotate.inference.reading import reader_for
from ecannotate.network.classifiers import PooledNetwork
from ecannotate.records import LabelledProtein
from ecannotate.training.reference_set import references_from
from ecannotate.training.run import RunOptions
from ecannotate.training.splits import one_per_cluster, with_current_numbers


def build_index(
    proteins: Sequence[LabelledProtein],
    folder: Path,
    options: RunOptions,
    *,
    model: Path | None = None,
    encoder: Path | None = None,
    replace_references: bool = False,
) -> int:
    """Writes a model folder that knows these enzymes too, or only them; returns their count."""
    if not options.overwrite:
        folders.require_vacant(folder)
    enzymes = one_per_cluster(with_current_numbers(p for p in proteins if p.numbers))
    if not enzymes:
        raise InputError("no row has an EC number, so there is nothing to index")
    base = load_model(model, encoder)
    if not isinstance(base.network, PooledNetwork) or base.references is None:
        raise ModelError(f"{model}: a per-node model has no use for references")
    folder.mkdir(parents=True, exist_ok=True)
    # An unwritable folder must fail before the work.
    with tempfile.TemporaryFile(dir=folder):
        pass
    known = dict(zip(base.references.sequences, base.references.embeddings, strict=True))
    new = list(dict.fromkeys(p.sequence for p in enzymes if p.sequence not in known))
    compute = Compute(options.device, options.threads, options.precision)
    reader = reader_for(deepcopy(base.network), compute)
    for done, reading in enumerate(compute.map_batches(reader.read, new), 1):
        known[reading.sequence] = reading.embeddings[0]
        options.progress("embedding", done, len(new))
    references = references_from(enzymes, [known[protein.sequence] for protein in enzymes])
    if not replace_references:
        references += _not_superseded(base.references, references)
    config = msgspec.structs.replace(base.config, name=folder.resolve().name)
    save_model(folder, Model(config, base.network, references))
    return len(enzymes)


def _not_superseded(old: References, new: References) -> References:
    """The user's label wins for the same protein, and a real sequence over a prototype."""
    ids, sequences, labels = set(new.ids), set(new.sequences), set(new.numbers)
    rows = zip(old.ids, old.sequences, old.numbers, strict=True)
    return old.select(
        row
        for row, (identifier, sequence, numbers) in enumerate(rows)
        if not (identifier in ids or sequence in sequences if sequence else numbers in labels)
    )
