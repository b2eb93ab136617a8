"""How our own network trains."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from pianobridge.spectra import CONTEXT, HOP, NOTCH_LAG
from pianobridge_models import losses
from pianobridge_models.data import timing
from pianobridge_models.data.clips import Clip
from pianobridge_models.data.labels import frame_labels
from pianobridge_models.features import clip_spectra
from pianobridge_models.growing import grown
from pianobridge_models.muon import Muon
from pianobridge_models.network import Network, Shape
from pianobridge_models.recipe import Recipe
from pianobridge_models.systems.base import Batch, System


class Causal(Network, System):
    NAME, LOSSES, SAMPLES = "causal", losses.NAMES, timing.SAMPLES

    @classmethod
    def begun(cls, recipe: Recipe, earlier: "Causal | None") -> "Causal":
        if earlier is None:
            return cls(Shape(recipe.width or Shape.width))
        shape = Shape(recipe.width or earlier.shape.width)
        return earlier if shape == earlier.shape else grown(earlier, shape)

    @classmethod
    def of_shape(cls, shape: dict[str, Any]) -> "Causal":
        return cls(replace(Shape(**shape), dilations=tuple(shape["dilations"])))

    @classmethod
    def example(cls, clip: Clip) -> dict[str, np.ndarray]:
        return {
            "audio": clip.audio[timing.LEAD_IN - CONTEXT - NOTCH_LAG * HOP :],
            "gain_db": clip.gain_db,
            "recorded": np.array(clip.recorded),
        } | frame_labels(clip.score, clip.levels_db)

    def inputs(self, batch: Batch, recipe: Recipe) -> tuple[Any, ...]:
        return clip_spectra(batch.pop("audio"), batch["gain_db"]), recipe.stride

    def losses(self, outputs: Tensor, batch: Batch, recipe: Recipe) -> Tensor:
        return losses.losses(outputs, batch, recipe.stride)

    def optimisers(self) -> dict[str, tuple[Optimizer, float]]:
        named = dict(self.named_parameters())
        matrices = [
            named.pop(name)
            for name in list(named)
            if name.endswith(("up.weight", "down.weight", "gather.weight"))
        ]
        muon = Muon(matrices, weight_decay=0.03)
        adam = torch.optim.AdamW(named.values(), betas=(0.9, 0.98), weight_decay=0, fused=True)
        return {"muon": (muon, 1.0), "adam": (adam, 0.6)}
