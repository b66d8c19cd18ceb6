"""Turns the evidence for a node into the odds that it is true, given that its parent is."""

import torch
from torch import Tensor, nn

EVIDENCE_WIDTH = 85
_HIDDEN = 96


class Ranker(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.centre: Tensor
        self.spread: Tensor
        self.register_buffer("centre", torch.zeros(EVIDENCE_WIDTH))
        self.register_buffer("spread", torch.ones(EVIDENCE_WIDTH))
        self.layers = nn.Sequential(
            nn.Linear(EVIDENCE_WIDTH, _HIDDEN),
            nn.SiLU(),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.SiLU(),
            nn.Linear(_HIDDEN, 1),
        )

    def forward(self, evidence: Tensor) -> Tensor:
        logits: Tensor = self.layers((evidence - self.centre) / self.spread)
        return logits[..., 0]
