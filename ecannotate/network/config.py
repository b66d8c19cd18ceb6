"""The shapes of a network, as presets and model folders give them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Count = Annotated[int, Meta(gt=0)]
Share = Annotated[float, Meta(ge=0, lt=1)]


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """Base of every table that is read from TOML or JSON."""


class EncoderConfig(Settings, frozen=True):
    kind: Literal["esm", "paper"]
    layers: Count
    width: Count
    heads: Count
    feed_forward: Count
    dropout: Share = 0.0

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise ValueError("the encoder's width must be a multiple of its heads")


class HeadConfig(Settings, frozen=True):
    kind: Literal["pooled", "vote"]
    """One classifier for every level, or the paper's vote with a classifier for each node."""
    scales: Annotated[tuple[Count, ...], Meta(min_length=1)] = (5, 10, 20)
    feature_width: Count = 16
    channels: tuple[Count, ...] = (80, 160, 320)
    """Of each scale's convolution."""
    bottleneck: Annotated[int, Meta(ge=0)] = 0
    refiner: Annotated[int, Meta(ge=0)] = 0
    """The width of a hidden layer beside the bottleneck; 0 is none."""
    detectors: Count = 512
    hidden: Count = 1024
    embedding: Count = 256
    dropout: Share = 0.0

    def __post_init__(self) -> None:
        if len(self.channels) != len(self.scales):
            raise ValueError("the head needs one entry in channels for each of its scales")
