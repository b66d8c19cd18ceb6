"""The token numbers that every encoder reads: ESM-2's vocabulary."""

import numpy as np
import torch
from torch import Tensor

START, PAD, END, MASK = 0, 1, 2, 32
RESIDUES = "LAGVSERTIDPKQNFYMHWCXBUZO"
TOKEN_OF = {residue: token for token, residue in enumerate(RESIDUES, start=4)}
STANDARD_TOKENS = range(4, 24)
VOCABULARY_SIZE = 33

_TOKEN_OF_BYTE = np.array([TOKEN_OF.get(chr(byte), TOKEN_OF["X"]) for byte in range(256)])


def tokenize(sequence: str) -> Tensor:
    """One token per residue. J, which the vocabulary lacks, is read as X."""
    return torch.from_numpy(_TOKEN_OF_BYTE[np.frombuffer(sequence.encode("ascii"), np.uint8)])
