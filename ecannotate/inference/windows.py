"""Runs an encoder over proteins of any length, through overlapping windows."""

import math
from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ecannotate.network.encoder import Encoder
from ecannotate.network.tokens import PAD

OVERLAP = 96


class Window(NamedTuple):
    """Residues `start:end` are read; `keep_start:keep_end` take their features from here."""

    start: int
    end: int
    keep_start: int
    keep_end: int


def windows(length: int, limit: int) -> list[Window]:
    """The fewest equal windows of at most `limit` residues; each overlap is cut in the middle."""
    if length <= limit:
        return [Window(0, length, 0, length)]
    overlap = min(OVERLAP, limit // 4)
    count = math.ceil((length - overlap) / (limit - overlap))
    size = math.ceil((length + (count - 1) * overlap) / count)
    starts = [index * (length - size) // (count - 1) for index in range(count)]
    cuts = [0, *((left + size + right) // 2 for left, right in pairwise(starts)), length]
    return [
        Window(start, start + size, *kept)
        for start, kept in zip(starts, pairwise(cuts), strict=True)
    ]


def encode(encoder: Encoder, tokens: Tensor, residues_per_pass: int) -> Tensor:
    """Features (batch, length, width) for right-padded tokens. A pass holds at least one window."""
    if tokens.shape[1] <= encoder.window:
        return encode_padded(encoder, tokens)
    lengths = (tokens != PAD).sum(1).tolist()
    pieces = [
        (row, window) for row, n in enumerate(lengths) for window in windows(n, encoder.window)
    ]
    features = torch.zeros(*tokens.shape, encoder.width, device=tokens.device)
    step = max(1, residues_per_pass // encoder.window)
    for first in range(0, len(pieces), step):
        group = pieces[first : first + step]
        stacked = pad_batch([tokens[row, window.start : window.end] for row, window in group])
        for (row, window), encoded in zip(group, encode_padded(encoder, stacked), strict=True):
            kept = slice(window.keep_start - window.start, window.keep_end - window.start)
            features[row, window.keep_start : window.keep_end] = encoded[kept]
    return features


def pad_batch(rows: list[Tensor]) -> Tensor:
    return torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=PAD)


def padding_for(length: int, *, least_step: int, per_doubling: int) -> int:
    """How much to add to reach one of few lengths, since kernels are compiled and kept for each."""
    return -length % max(least_step, (1 << length.bit_length()) // (2 * per_doubling))


def encode_padded(encoder: Encoder, tokens: Tensor) -> Tensor:
    length = tokens.shape[1]
    padding = padding_for(length + encoder.framing, least_step=16, per_doubling=16)
    features: Tensor = encoder(F.pad(tokens, (0, padding), value=PAD))
    return features[:, :length]
