"""A `paper-6` fine-tuning step beside the plain one, and the pre-training throughput."""

import time
from pathlib import Path

import torch
from common import parser
from plain import PlainPaperClassifier

from ecannotate.formats.labelled import read_labelled
from ecannotate.network.classifiers import build_encoder, build_network
from ecannotate.training.features import Features
from ecannotate.training.loop import new_state, train_step
from ecannotate.training.per_node import NodeTask
from ecannotate.training.pretrain import MaskedResidueTask
from ecannotate.training.run import RunOptions, open_run
from ecannotate.training.settings import load_preset
from ecannotate.training.splits import Splits

BATCH = 32


def seconds(step):
    started = time.perf_counter()
    step()
    return time.perf_counter() - started


def ours(task, schedule, run):
    optimizer = new_state(task, schedule).optimizer
    # The first step compiles kernels, which a long run does once.
    return [
        seconds(lambda: train_step(task, task, optimizer, list(range(BATCH)), run))
        for _ in range(2)
    ][-1]


def plain_step(sequences):
    classifier = PlainPaperClassifier()
    optimizer = torch.optim.AdamW(classifier.parameters())

    def step(texts):
        for first in range(0, len(texts), 8):
            (-classifier(texts[first : first + 8])[:, 0].mean()).backward()
        optimizer.step()

    step(sequences[:1])
    return seconds(lambda: step(sequences))


def main():
    arguments = parser(__doc__).parse_args()
    proteins = read_labelled(arguments.data / "deepre-subset.tsv.xz")
    batch = proteins[:: len(proteins) // BATCH][:BATCH]
    sequences = [protein.sequence for protein in batch]
    preset = load_preset("paper-6")
    with open_run(Path(), preset, RunOptions("cpu", arguments.threads)) as run:
        network = build_network(build_encoder(preset.encoder), preset.head, [], frozen=False)
        task = NodeTask(network.nodes["level-0"], Splits(batch, [], []), Features(run), preset)
        fast, slow = ours(task, preset.training, run), plain_step(sequences)
        print(f"fine-tuning step of {BATCH}: {fast:.1f} s; plain {slow:.1f} s; {slow / fast:.1f}x")
        masked = MaskedResidueTask(build_encoder(preset.encoder), sequences, [], run)
        residues = sum(min(512, len(sequence)) for sequence in sequences)
        print(f"pre-training: {residues / ours(masked, preset.pretraining, run):.0f} residues/s")


if __name__ == "__main__":
    main()
