"""Per-residue features for training: from the cache if the encoder is frozen, else live."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy

import torch
from platformdirs import user_cache_path
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ecannotate.inference.compute import chunked
from ecannotate.inference.reading import with_mask
from ecannotate.inference.windows import encode_padded
from ecannotate.network.encoder import Encoder
from ecannotate.training.feature_cache import FeatureCache, compress
from ecannotate.training.run import Run

_CPU_BUCKET_RESIDUES = 2000
_GPU_BUCKET_RESIDUES = 32_000
_STORED_AT_ONCE = 100_000


class Features:
    """Runs the encoder each time, so that it can learn."""

    def __init__(self, run: Run):
        self._run = run
        self._budget = _GPU_BUCKET_RESIDUES if run.compute.is_gpu else _CPU_BUCKET_RESIDUES

    def whole(self, encoder: Encoder, sequences: list[str]) -> Tensor:
        with self._run.autocast():
            return self._run.compute.encode(encoder, self._run.compute.tokens(sequences)).float()

    def cropped(
        self, encoder: Encoder, sequences: list[str], spans: list[slice]
    ) -> tuple[Tensor, Tensor]:
        """Features of a stretch of each sequence, at most a window long, and their mask."""
        crops = [sequence[span] for sequence, span in zip(sequences, spans, strict=True)]
        return with_mask(self._of_spans(encoder, sequences, spans, crops), crops)

    def buckets(self, examples: list[int], length: Callable[[int], int]) -> list[list[int]]:
        """Examples in groups of like length, so that little is padding."""
        return list(chunked(sorted(examples, key=length), length, self._budget))

    def _of_spans(
        self, encoder: Encoder, sequences: list[str], spans: list[slice], crops: list[str]
    ) -> Tensor:
        return encode_padded(encoder, self._run.compute.tokens(crops))


class CachedFeatures(Features):
    """Runs a frozen encoder once for each sequence, ever."""

    def __init__(self, run: Run, encoder: Encoder, sequences: Iterable[str]):
        super().__init__(run)
        folder = run.options.cache or user_cache_path("ecannotate") / "features"
        self._cache = FeatureCache(folder, fingerprint(encoder), encoder.width)
        if run.is_first:
            self._fill(encoder, self._cache.missing(sequences))
        run.wait_for_all()

    def whole(self, encoder: Encoder, sequences: list[str]) -> Tensor:
        return self._of_spans(encoder, sequences, [slice(None)] * len(sequences), sequences)

    def _of_spans(
        self, encoder: Encoder, sequences: list[str], spans: list[slice], crops: list[str]
    ) -> Tensor:
        rows = list(map(self._cache.load, sequences, spans))
        return pad_sequence(rows, batch_first=True).to(self._run.compute.device)

    def _fill(self, encoder: Encoder, sequences: Sequence[str]) -> None:
        if not sequences:
            return
        self._cache.require_space(sequences)
        compute, encoder = self._run.compute, deepcopy(encoder)
        compute.prepare(encoder)

        def encode(batch: list[str]) -> list[tuple[str, bytes, bytes]]:
            encoded = compute.encode(encoder, compute.tokens(batch)).float()
            return [
                (text, *compress(row[: len(text)]))
                for text, row in zip(batch, encoded, strict=True)
            ]

        done = 0
        entries = compute.map_batches(encode, sequences)
        for group in chunked(entries, lambda entry: len(entry[0]), _STORED_AT_ONCE):
            self._cache.store(group)
            done += len(group)
            self._run.progress("encoder features", done, len(sequences))


def fingerprint(encoder: Encoder) -> str:
    """Changes with any weight, and with the number of heads, which no weight's shape shows."""
    digest = hashlib.sha256(f"{type(encoder).__name__} {encoder.heads}".encode())
    for tensor in encoder.state_dict().values():
        digest.update(tensor.cpu().contiguous().numpy().tobytes())
    return digest.hexdigest()[:32]


def span_of(length: int, size: int, at_random: bool) -> slice:
    """At most `size` residues: from a random start, or else from the first."""
    start = int(torch.randint(max(0, length - size) + 1, ())) if at_random else 0
    return slice(start, min(length, start + size))
