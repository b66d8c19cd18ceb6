"""Whole networks: an encoder and a head for all levels, or one of each for every node."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from itertools import repeat

from torch import nn

from ecannotate import ec
from ecannotate.network.config import EncoderConfig, HeadConfig
from ecannotate.network.encoder import Encoder
from ecannotate.network.esm import EsmEncoder
from ecannotate.network.paper import PaperEncoder
from ecannotate.network.pooled import Pooler, TreeClassifier
from ecannotate.network.ranker import Ranker
from ecannotate.network.tree import ClassTree
from ecannotate.network.vote import VoteHead

NON_ENZYME = "non-enzyme"


def build_encoder(config: EncoderConfig) -> Encoder:
    return EsmEncoder(config) if config.kind == "esm" else PaperEncoder(config)


class PooledNetwork(nn.Module):
    """The default model. One ranker weighs homology evidence; the other does without."""

    def __init__(self, encoder: Encoder, config: HeadConfig, tree: ClassTree):
        super().__init__()
        self.tree = tree
        self.encoder = encoder
        self.pooler = Pooler(encoder.width, config)
        self.classifier = TreeClassifier(encoder.width, config, tree)
        self.ranker = Ranker()
        self.network_ranker = Ranker()


class NodeClassifier(nn.Module):
    """Chooses among the children of `parent`; with no parent, between enzyme and not."""

    def __init__(
        self, encoder: Encoder, config: HeadConfig, parent: str | None, classes: list[str]
    ):
        super().__init__()
        self.parent = parent
        self.classes = classes
        self.encoder = encoder
        self.head = VoteHead(encoder.width, len(classes), config)


class PerNodeNetwork(nn.Module):
    """The paper's model: level 0, level 1, and level 2 for each main class."""

    def __init__(self, encoders: Iterator[Encoder], config: HeadConfig, tree: ClassTree):
        super().__init__()
        self.tree = tree
        nodes = {"level-0": NodeClassifier(next(encoders), config, None, [ec.ENZYME, NON_ENZYME])}
        for parent in tree.numbers:
            classes = [tree.numbers[node] for node in tree.children(parent)]
            if classes:
                name = "level-1" if parent == ec.ENZYME else f"level-2-class-{parent[0]}"
                nodes[name] = NodeClassifier(next(encoders), config, parent, classes)
        self.nodes = nodes
        self.classifiers = nn.ModuleDict(nodes)


Network = PooledNetwork | PerNodeNetwork


def build_network(
    encoder: Encoder, config: HeadConfig, labels: Iterable[str], *, frozen: bool
) -> Network:
    """A frozen encoder is shared by all nodes; otherwise each node tunes its own copy."""
    encoder.requires_grad_(not frozen)
    if config.kind == "pooled":
        return PooledNetwork(encoder, config, ClassTree(labels))
    tree = ClassTree(node for number in labels for node in ec.lineage(number)[:3])
    return PerNodeNetwork(
        repeat(encoder) if frozen else map(deepcopy, repeat(encoder)), config, tree
    )
