"""Pre-trains the paper's encoder by predicting masked residues."""

import math
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ecannotate.errors import InputError
from ecannotate.formats.encoder_folder import PretrainedConfig, save_encoder
from ecannotate.formats.folders import write_json
from ecannotate.inference.windows import encode_padded
from ecannotate.network.paper import PaperEncoder, ResiduePredictor, resolve_ambiguous
from ecannotate.network.tokens import MASK, PAD, STANDARD_TOKENS, VOCABULARY_SIZE, tokenize
from ecannotate.training.features import Features, span_of
from ecannotate.training.loop import Task, fit
from ecannotate.training.run import SCORES, Run, RunOptions, open_run
from ecannotate.training.settings import Preset
from ecannotate.training.splits import draw

_PREDICTED, _MASKED, _SWAPPED = 0.15, 0.8, 0.1
_HELD_OUT = 0.05
_MIN_SEQUENCES = 20


def mask_residues(tokens: Tensor) -> tuple[Tensor, Tensor]:
    """The corrupted tokens, and where the original must be predicted: never at an X."""
    pick, fate = torch.rand(2, *tokens.shape, device=tokens.device)
    chosen = (pick < _PREDICTED) & (tokens != PAD) & (tokens != MASK)
    swaps = torch.randint_like(tokens, STANDARD_TOKENS.start, STANDARD_TOKENS.stop)
    corrupted = torch.where(chosen & (fate < _MASKED + _SWAPPED), swaps, tokens)
    return corrupted.masked_fill(chosen & (fate < _MASKED), MASK), chosen


class MaskedResidueTask(Task):
    select_by = "accuracy"

    def __init__(self, encoder: PaperEncoder, train: list[str], validation: list[str], run: Run):
        super().__init__()
        self.encoder, self.predictor = encoder, ResiduePredictor(encoder.width)
        self.train_set, self.validation_set = train, validation
        self.compute, self.features = run.compute, Features(run)
        self.repeats = np.ones(len(train))
        sample = tokenize("".join(train[:: 1 + len(train) // 10_000]))
        counts = torch.bincount(sample, minlength=VOCABULARY_SIZE) + 1
        self.log_frequency = (counts / counts.sum()).log().to(run.compute.device)

    def pieces(self, batch: list[int]) -> list[list[int]]:
        return self._buckets(batch, self.train_set)

    def forward(self, examples: list[int]) -> Tensor:
        logits, truth = self._predict([self.train_set[n] for n in examples])
        return F.cross_entropy(logits, truth, reduction="sum") / max(1, len(truth))

    def validate(self) -> dict[str, float]:
        return self.score(self.validation_set)

    def score(self, sequences: list[str]) -> dict[str, float]:
        """Under the same masks each time, beside guessing from amino-acid frequencies."""
        torch.manual_seed(0)
        totals = np.zeros(5)
        for piece in self._buckets(list(range(len(sequences))), sequences):
            logits, truth = self._predict([sequences[n] for n in piece])
            totals += [
                float(F.cross_entropy(logits, truth, reduction="sum")),
                float((logits.argmax(1) == truth).sum()),
                float(-self.log_frequency[truth].sum()),
                float((truth == self.log_frequency.argmax()).sum()),
                len(truth),
            ]
        names = ("loss", "accuracy", "frequency_loss", "frequency_accuracy")
        scores = dict(zip(names, (totals[:4] / max(1, totals[4])).tolist(), strict=True))
        return scores | {"perplexity": math.exp(scores["loss"])}

    def _buckets(self, examples: list[int], sequences: list[str]) -> list[list[int]]:
        return self.features.buckets(
            examples, lambda n: min(self.encoder.window, len(sequences[n]))
        )

    def _predict(self, sequences: list[str]) -> tuple[Tensor, Tensor]:
        crops = [text[span_of(len(text), self.encoder.window, self.training)] for text in sequences]
        tokens = resolve_ambiguous(self.compute.tokens(crops), at_random=True)
        corrupted, chosen = mask_residues(tokens)
        logits = self.predictor(encode_padded(self.encoder, corrupted))
        return logits[chosen].float(), tokens[chosen]


def pretrain(
    sequences: Sequence[str], folder: Path, preset: Preset, options: RunOptions
) -> dict[str, float]:
    """Writes an encoder folder, and returns its scores on the last 5% of a 90:5:5 split."""
    if preset.pretraining is None or preset.encoder.kind != "paper":
        raise InputError("only the paper's encoder can be pre-trained; use paper-6 or paper-3")
    if len(sequences) < _MIN_SEQUENCES:
        raise InputError(
            f"{len(sequences)} sequences are too few; at least {_MIN_SEQUENCES} are needed"
        )
    ranked = sorted(sequences, key=lambda sequence: draw(f"{preset.seed} {sequence}"))
    cut = round(_HELD_OUT * len(ranked))
    test, validation, train = ranked[:cut], ranked[cut : 2 * cut], ranked[2 * cut :]
    with open_run(folder, preset, options) as run:
        run.begin(ranked)
        torch.manual_seed(preset.seed)
        task = MaskedResidueTask(PaperEncoder(preset.encoder), train, validation, run)
        fit("pretraining", task, preset.pretraining, run)
        if not run.is_first:
            return {}
        with torch.no_grad(), run.autocast():
            scores = task.score(test)
        write_json(folder / SCORES, scores)
        config = PretrainedConfig(encoder=preset.encoder, training=msgspec.to_builtins(preset))
        save_encoder(folder, task.encoder, config)
        run.discard_checkpoints()
        return scores
