"""A frozen encoder's per-residue features, kept on disk at one byte a value.

Entries are keyed by sequence, in a file named after the encoder's weights, so they can
never answer for other data or another encoder. SQLite makes each write all-or-nothing.
"""

import hashlib
import shutil
import sqlite3
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ecannotate.errors import InputError


class FeatureCache:
    def __init__(self, folder: Path, encoder_fingerprint: str, width: int):
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / f"{encoder_fingerprint}.sqlite"
        self.width = width
        self._turn = threading.Lock()
        self._db = sqlite3.connect(
            self.path, timeout=600, isolation_level=None, check_same_thread=False
        )
        self._db.executescript(
            "PRAGMA page_size = 65536;"
            "CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, ranges BLOB, codes BLOB)"
        )

    def missing(self, sequences: Iterable[str]) -> list[str]:
        stored = {key for (key,) in self._db.execute("SELECT key FROM features")}
        return [sequence for sequence in dict.fromkeys(sequences) if _key(sequence) not in stored]

    def require_space(self, sequences: Sequence[str]) -> None:
        # A tenth more, for the ranges and SQLite's part-filled pages.
        needed = 1.1 * self.width * sum(map(len, sequences))
        free = shutil.disk_usage(self.path).free
        if needed > free:
            raise InputError(
                f"{self.path.parent}: the feature cache needs {needed / 1e9:.1f} GB more and "
                f"{free / 1e9:.1f} GB are free; choose another folder with --cache"
            )

    def store(self, entries: Iterable[tuple[str, bytes, bytes]]) -> None:
        rows = [(_key(sequence), ranges, codes) for sequence, ranges, codes in entries]
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            self._db.executemany("INSERT OR IGNORE INTO features VALUES (?, ?, ?)", rows)

    def load(self, sequence: str, span: slice) -> Tensor:
        query = "SELECT ranges, codes FROM features WHERE key = ?"
        with self._turn:
            ranges, codes = self._db.execute(query, (_key(sequence),)).fetchone()
        low, step = np.frombuffer(ranges, np.float32).reshape(2, self.width)
        features = np.frombuffer(codes, np.uint8).reshape(-1, self.width)[span].astype(np.float32)
        features *= step
        features += low
        return torch.from_numpy(features)


def compress(features: Tensor) -> tuple[bytes, bytes]:
    """Each channel's range within the protein, and the features as 256 steps of that range."""
    low = features.amin(0)
    step = (features.amax(0) - low).clamp_min(1e-6) / 255
    codes = ((features - low) / step).round_().to(torch.int16).to(torch.uint8)
    return torch.stack([low, step]).cpu().numpy().tobytes(), codes.cpu().numpy().tobytes()


def _key(sequence: str) -> bytes:
    return hashlib.blake2b(sequence.encode(), digest_size=16).digest()
