"""Trains a model folder from labelled proteins, once or in folds."""

import logging
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch

from ecannotate.errors import InputError
from ecannotate.formats import folders, hub
from ecannotate.formats.encoder_folder import LoadedEncoder, load_encoder
from ecannotate.formats.model_folder import Model, ModelConfig, save_model
from ecannotate.inference.reading import PerNodeReader, Reading
from ecannotate.network.classifiers import PooledNetwork, build_encoder, build_network
from ecannotate.records import LabelledProtein
from ecannotate.training import held_out
from ecannotate.training.features import CachedFeatures, Features, fingerprint
from ecannotate.training.per_node import train_nodes
from ecannotate.training.pooled_stages import PooledProteins, train_attention
from ecannotate.training.run import SCORES, Run, RunOptions, open_run
from ecannotate.training.settings import Preset
from ecannotate.training.splits import Splits, fold_groups, select, split
from ecannotate.training.synthetic import random_half, synthetic_examples

log = logging.getLogger(__name__)

# The rankers have only the validation set to learn about fragments and decoys from.
_VALIDATION_SYNTHETIC_FACTOR = 8


def train(
    proteins: Sequence[LabelledProtein],
    folder: Path,
    preset: Preset,
    options: RunOptions,
    *,
    sites: Sequence[LabelledProtein] = (),
    encoder: Path | None = None,
    folds: int | None = None,
) -> dict[str, Any]:
    """Writes a model folder, or one for each fold, and returns the scores on held-out proteins."""
    if not any(protein.cluster or protein.split for protein in proteins):
        log.warning("no Cluster column: relatives of held-out proteins will flatter the scores")
    if all(protein.numbers for protein in proteins):
        log.warning("no non-enzymes in the data: the model will call nearly any protein an enzyme")
    chosen = select(proteins, preset.data)
    with open_run(folder, preset, options) as run:
        loaded = _starting_encoder(encoder, preset)
        if not folds:
            return _train_one(split(chosen, sites, preset.data, preset.seed), loaded, run)
        if (folder / folders.CONFIG).exists():
            raise InputError(f"{folder}: holds a single model; choose another folder for the folds")
        if not options.overwrite and not options.resume:
            folders.require_vacant(folder)
        reports = []
        for number, test in enumerate(fold_groups(chosen, folds, preset.seed), 1):
            fold = replace(run, folder=folder / f"fold-{number}")
            splits = split(chosen, sites, preset.data, preset.seed, test)
            reports.append(_train_one(splits, deepcopy(loaded), fold, may_be_done=options.resume))
        if not run.is_first:
            return {}
        summary = _mean(reports)
        folders.write_json(folder / SCORES, summary)
        return dict(summary)


def _starting_encoder(folder: Path | None, preset: Preset) -> LoadedEncoder:
    if folder or preset.encoder.kind == "esm":
        return load_encoder(folder or hub.fetch_encoder(), preset.encoder.layers)
    log.warning("no --encoder: the encoder starts from random weights")
    torch.manual_seed(preset.seed)
    return LoadedEncoder(build_encoder(preset.encoder), preset.encoder)


def _train_one(
    splits: Splits, encoder: LoadedEncoder, run: Run, *, may_be_done: bool = False
) -> dict[str, Any]:
    preset = run.preset
    if may_be_done and run.is_finished():
        return dict(msgspec.json.decode((run.folder / SCORES).read_bytes()))
    splits = _with_synthetic(splits, preset.data.synthetic_share)
    everything = [*splits.train, *splits.validation, *splits.test]
    run.begin([fingerprint(encoder.module), *map(len, splits), *everything])
    log.info("%d training, %d validation and %d test examples", *map(len, splits))
    features = Features(run)
    if preset.frozen:
        features = CachedFeatures(run, encoder.module, (protein.sequence for protein in everything))
    learned = splits.train + splits.validation if preset.head.kind == "pooled" else splits.train
    torch.manual_seed(preset.seed)
    labels = {number for protein in learned for number in protein.numbers}
    network = build_network(encoder.module, preset.head, labels, frozen=preset.frozen)
    if len(network.tree) == 1:
        raise InputError("no training enzyme has a known class")
    network.to(run.compute.device)

    if isinstance(network, PooledNetwork):
        train_attention(network, splits, features, run)
    else:
        train_nodes(network, splits, features, run)
    if not run.is_first:
        return {}
    run = run.alone()
    references = test_references = None
    if isinstance(network, PooledNetwork):
        pooled = PooledProteins(network, everything, features, run)
        pooled.fit_and_calibrate(splits)
        read = pooled.read
        test_references, _ = pooled.references(learned)
        # Clusters that were drawn for testing are good references once the scores are taken.
        references, _ = pooled.references(learned + [p for p in splits.test if p.split != "test"])
    else:
        reader = PerNodeReader(network.eval(), run.compute, features.whole, every_branch=True)

        def read(sequences: list[str]) -> list[Reading]:
            return list(run.compute.map_batches(reader.read, sequences))

    readings = read([protein.sequence for protein in splits.test])
    report = held_out.scores_on_test(network, test_references, splits.test, readings, run)
    config = ModelConfig(
        name=run.folder.resolve().name,
        encoder=encoder.config,
        frozen_encoder=preset.frozen,
        published_encoder=preset.frozen and encoder.is_published,
        head=preset.head,
        min_confidence=preset.min_confidence,
        motif_cutoff=held_out.motif_cutoff(
            read(held_out.motif_proteins(splits.validation)), preset.head.scales
        ),
        training={"examples": _census(splits), "settings": msgspec.to_builtins(preset)},
    )
    folders.write_json(run.folder / SCORES, report)
    save_model(run.folder, Model(config, network, references))
    run.discard_checkpoints()
    return dict(msgspec.to_builtins(report))


def _with_synthetic(splits: Splits, share: float) -> Splits:
    if not share:
        return splits
    return Splits(
        splits.train + synthetic_examples(splits.train, share),
        splits.validation
        + synthetic_examples(splits.validation, _VALIDATION_SYNTHETIC_FACTOR * share),
        splits.test + [random_half(protein) for protein in splits.test if protein.numbers],
    )


def _census(splits: Splits) -> dict[str, Counter[str]]:
    def kind(protein: LabelledProtein) -> str:
        if protein.origin != "corpus":
            return protein.origin
        return "enzyme" if protein.numbers else "non-enzyme"

    return {name: Counter(map(kind, part)) for name, part in splits._asdict().items()}


def _mean(reports: list[Any]) -> Any:
    """The mean of each score that every fold has; an interval becomes the range over folds."""
    if not isinstance(reports[0], dict):
        return round(float(np.mean(reports)), 4)
    if "value" in reports[0]:
        values = [report["value"] for report in reports]
        return {"value": _mean(values), "low": min(values), "high": max(values)}
    shared = [key for key in reports[0] if all(report.get(key) is not None for report in reports)]
    return {key: _mean([report[key] for report in reports]) for key in shared}
