"""Trains the default kind of network: attention, sites, classifier, rankers, references."""

import logging
from collections.abc import Iterator, Sequence

import msgspec
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from ecannotate.formats.model_folder import WEIGHTS, default_model_folder
from ecannotate.formats.references import References
from ecannotate.inference.compute import chunked
from ecannotate.inference.reading import PooledReader, Reading
from ecannotate.network.classifiers import PooledNetwork
from ecannotate.network.pooled import WHITENED_WIDTH, TreeClassifier
from ecannotate.records import Floats, LabelledProtein
from ecannotate.training.calibration import calibrate
from ecannotate.training.features import Features
from ecannotate.training.loop import fit
from ecannotate.training.pooled_tasks import AttentionTask, ClassifierTask
from ecannotate.training.reference_set import references_from, shippable
from ecannotate.training.run import Run
from ecannotate.training.site_task import SiteTask
from ecannotate.training.splits import Splits

log = logging.getLogger(__name__)

_MIN_CALIBRATION_ENZYMES = 300
_STANDARDISING_PROTEINS = 200
_CLASSIFIED_AT_ONCE = 256

Proteins = Sequence[LabelledProtein]


def train_attention(network: PooledNetwork, splits: Splits, features: Features, run: Run) -> None:
    """The costly stages, which all processes share. The refiner learns from sites alone."""
    sample = splits.train[:: 1 + len(splits.train) // _STANDARDISING_PROTEINS]
    with torch.no_grad():
        encoded = torch.cat(
            [features.whole(network.encoder.eval(), [p.sequence])[0] for p in sample]
        )
    network.pooler.centre.copy_(encoded.mean(0))
    network.pooler.spread.copy_(encoded.std(0).clamp_min(1e-3))
    if network.pooler.attention.refiner:
        network.pooler.attention.refiner.requires_grad_(False)
    task = AttentionTask(network, splits.train, splits.validation, features, run.preset)
    fit("attention", task, run.preset.training, run)
    if run.preset.sites and run.preset.site_weight and any(p.sites for p in splits.train):
        network.pooler.attention.requires_grad_(True)
        fit("sites", SiteTask(network, splits, features, run.preset), run.preset.sites, run)
    _round_to_half(network.pooler)


class PooledProteins:
    """The data as the finished attention pools it; all later stages work from this."""

    def __init__(self, network: PooledNetwork, proteins: Proteins, features: Features, run: Run):
        self._network, self._features, self._run = network.eval(), features, run
        sequences = list(dict.fromkeys(protein.sequence for protein in proteins))
        results = run.compute.map_batches(self._reader().pool, sequences)
        self._pooled: dict[str, tuple[Tensor, Floats]] = {}
        for sequence, result in zip(sequences, results, strict=True):
            self._pooled[sequence] = result
            run.progress("pooling", len(self._pooled), len(sequences))

    def fit_and_calibrate(self, splits: Splits) -> None:
        """The rankers learn from proteins that the classifier has not seen; it then sees them."""
        held_out = [protein for protein in splits.validation if protein.origin != "sites"]
        if len(_corpus_enzymes(held_out)) >= _MIN_CALIBRATION_ENZYMES:
            self.fit_classifier("classifier-held-out", splits.train, held_out)
            readings = self.read([protein.sequence for protein in held_out])
            calibrate(self._network, held_out, readings, *self.references(splits.train), self._run)
        else:
            log.warning(
                "fewer than %d validation enzymes: the shipped model's rankers are reused, "
                "so confidences are not calibrated to this data",
                _MIN_CALIBRATION_ENZYMES,
            )
            weights = load_file(default_model_folder() / WEIGHTS)
            rankers = {name: value for name, value in weights.items() if "ranker." in name}
            self._network.load_state_dict(rankers, strict=False)
        self.fit_classifier("classifier", splits.train + splits.validation, [])

    def fit_classifier(self, stage: str, train: Proteins, validation: Proteins) -> None:
        network, preset = self._network, self._run.preset
        assert preset.classifier is not None
        torch.manual_seed(preset.seed)
        head = msgspec.structs.replace(preset.head, dropout=preset.classifier_dropout)
        network.classifier = TreeClassifier(network.encoder.width, head, network.tree)
        rows = {sequence: views[0] for sequence, (views, _) in self._pooled.items()}
        fit(stage, ClassifierTask(network, train, validation, rows), preset.classifier, self._run)
        _fit_whitening(
            network.classifier, torch.stack([rows[p.sequence] for p in train if p.numbers])
        )
        _round_to_half(network.classifier)

    @torch.inference_mode()
    def read(self, sequences: list[str]) -> list[Reading]:
        return list(self._readings(sequences))

    @torch.inference_mode()
    def references(self, proteins: Proteins) -> tuple[References, References]:
        """The set that may be shipped, and the complete one."""
        enzymes = _corpus_enzymes(proteins)
        readings = self._readings([protein.sequence for protein in enzymes])
        complete = references_from(enzymes, [reading.embeddings[0] for reading in readings])
        return shippable(complete, [protein.shippable for protein in enzymes]), complete

    def _reader(self) -> PooledReader:
        return PooledReader(self._network, self._run.compute, self._features.whole)

    def _readings(self, sequences: list[str]) -> Iterator[Reading]:
        reader = self._reader()
        for block in chunked(sequences, lambda _: 1, _CLASSIFIED_AT_ONCE):
            yield from reader.classify(block, [self._pooled[sequence] for sequence in block])


def _corpus_enzymes(proteins: Proteins) -> list[LabelledProtein]:
    return [protein for protein in proteins if protein.numbers and protein.origin == "corpus"]


def _fit_whitening(classifier: TreeClassifier, pooled: Tensor) -> None:
    means = pooled[:, : len(classifier.mean)].double()
    centred = means - means.mean(0)
    variances, axes = torch.linalg.eigh(centred.T @ centred / len(means))
    variances, axes = variances[-WHITENED_WIDTH:], axes[:, -WHITENED_WIDTH:]
    classifier.mean.copy_(means.mean(0))
    floor = 1e-4 * variances.max() + 1e-8
    classifier.whitening[:, : len(variances)] = axes / (variances + floor).sqrt()


@torch.no_grad()
def _round_to_half(module: nn.Module) -> None:
    """Halves the model's size on disk; all that follows is fitted to the rounded weights."""
    for parameter in module.parameters():
        parameter.copy_(parameter.half())
