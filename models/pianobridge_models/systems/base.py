"""What the trainer, the exporter and the weights file need of a network."""

from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np
from torch import Tensor, nn
from torch.optim import Optimizer

from pianobridge_models.data.clips import Clip, Clips
from pianobridge_models.data.corpus import Corpus
from pianobridge_models.recipe import Recipe

Batch = dict[str, Tensor]


class System(nn.Module):
    NAME: ClassVar[str]  # as `train --network` knows it
    LOSSES: ClassVar[tuple[str, ...]]
    SAMPLES: ClassVar[int]  # in a training clip
    shape: Any  # a dataclass: all that is needed to build the network again

    def __init__(self) -> None:
        super().__init__()
        self.budget: dict[str, float] = {}  # how long it has trained, by unit

    @classmethod
    def begun(cls, recipe: Recipe, earlier: Any) -> "System":
        """A network for the recipe, that knows what `earlier` knows if there is one."""
        raise NotImplementedError

    @classmethod
    def of_shape(cls, shape: dict[str, Any]) -> "System":
        raise NotImplementedError

    @classmethod
    def clips(cls, corpus: Corpus, recorded_share: float, seed: int) -> Clips:
        return Clips(corpus, cls.SAMPLES, recorded_share, seed)

    @classmethod
    def example(cls, clip: Clip) -> dict[str, np.ndarray]:
        """The inputs and labels of one clip."""
        raise NotImplementedError

    def inputs(self, batch: Batch, recipe: Recipe) -> tuple[Any, ...]:
        raise NotImplementedError

    def losses(self, outputs: Any, batch: Batch, recipe: Recipe) -> Tensor:
        """One term for each of LOSSES."""
        raise NotImplementedError

    def optimisers(self) -> dict[str, tuple[Optimizer, float]]:
        """Each with its share of the learning rate."""
        raise NotImplementedError

    def rate_at(self, step: int, recipe: Recipe) -> float:
        return recipe.rate_at(step)

    def tune(self, clips: Iterable[Clip]) -> None:
        """Fits the decoder's values to validation clips, once training is over."""
