"""The baselines: the same networks, run the way that one first writes them."""

import time

import torch
import torch.nn.functional as F
from torch import nn

from ecannotate.formats import hub
from ecannotate.inference.windows import pad_batch
from ecannotate.network.tokens import PAD, VOCABULARY_SIZE, tokenize
from ecannotate.network.vote import VoteHead
from ecannotate.training.settings import load_preset


class PlainPaperClassifier(nn.Module):
    """`paper-6` on `nn.TransformerEncoder`, in float32, cut or padded to 512."""

    def __init__(self):
        super().__init__()
        self.embed = nn.Sequential(nn.Embedding(VOCABULARY_SIZE, 16), nn.Linear(16, 512))
        layer = nn.TransformerEncoderLayer(512, 8, 2048, 0.1, "gelu", batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 6, enable_nested_tensor=False)
        self.head = VoteHead(512, 2, load_preset("paper-6").head)

    def forward(self, sequences):
        tokens = pad_batch([tokenize(sequence[:512]) for sequence in sequences])
        tokens = F.pad(tokens, (0, 512 - tokens.shape[1]), value=PAD)
        encoded = self.encoder(self.embed(tokens), src_key_padding_mask=tokens == PAD)
        return self.head(encoded, tokens != PAD)[0]


@torch.inference_mode()
def paper_seconds_per_pass(sequences):
    classifier = PlainPaperClassifier().eval()
    classifier(sequences[:2])
    started = time.perf_counter()
    for first in range(0, len(sequences), 8):
        classifier(sequences[first : first + 8])
    return (time.perf_counter() - started) / len(sequences)


@torch.inference_mode()
def transformers_seconds_per_residue(sequences):
    """The six layers alone, a protein at a time so that nothing is padding."""
    from transformers import EsmModel

    model = EsmModel.from_pretrained(hub.fetch_encoder(), add_pooling_layer=False).eval()
    model.encoder.layer = model.encoder.layer[:6]
    inputs = [F.pad(tokenize(sequence[:1022]), (1, 1))[None] for sequence in sequences]
    model(inputs[0])
    started = time.perf_counter()
    for tokens in inputs:
        model(tokens)
    return (time.perf_counter() - started) / sum(min(1022, len(sequence)) for sequence in sequences)
