"""One module for each library that models come from. Each imports its library only when it is asked for a model."""

from dataclasses import dataclass, field
from typing import Any

from torch import nn

from ..checkpoints import Checkpoint
from ..golden import Transform
from ..recipes import Recipe


@dataclass
class Request:
    name: str
    checkpoint: Checkpoint | None
    settings: dict[str, Any]  # for the model's constructor
    input: Recipe  # keys that the user sets in place of the library's
    weights: str | None = None
    layers: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def refits(self) -> bool:
        """Whether the user's own geometry replaces the library's."""
        return "fit" in self.input

    def image_channels(self, channels: int) -> float:
        """Those of the frame, among the network's."""
        return channels / 2 if "reference" in self.input else channels


@dataclass
class Source:
    model: nn.Module
    recipe: Recipe
    transform: Transform | None = None
    classes: int | None = None  # with the background, for a detector whose outputs do not show how many it has
    any_size: bool = False
