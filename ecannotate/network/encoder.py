"""What the rest of the package needs from an encoder."""

from torch import nn


class Encoder(nn.Module):
    """Turns (batch, length) residue tokens, padded on the right, into (batch, length, width)."""

    width: int
    heads: int
    window: int
    """The most residues that one pass can read."""
    framing: int = 0
    """How many tokens the encoder adds around the residues."""
