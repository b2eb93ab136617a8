"""Onsets & Velocities (Fernandez 2023). Activations are [clips, channels, height, frames]."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.optim import Optimizer

from pianobridge.heads import KEYS
from pianobridge.spectra import RATE
from pianobridge.windowed.mel import BANDS
from pianobridge.windowed.settings import WindowSettings
from pianobridge_models.data.clips import Clip
from pianobridge_models.data.timing import LEAD_IN
from pianobridge_models.recipe import Recipe
from pianobridge_models.systems.base import Batch
from pianobridge_models.systems.tuning import best_decoder
from pianobridge_models.systems.windowed import Windowed, frames_from

STAGES, STEM, STAGE, HIDDEN = 3, 16, 12, 200
BRANCH = 4  # channels from each dilation
LEAK, DROPOUT = 0.1, 0.15
LABEL_FRAMES, POSITIVE_WEIGHT, VELOCITY_WEIGHT = 3, 8.0, 10.0
SMALL_BATCH, SETTLING_STEPS = 16, 100
WARM_UP_STEPS, CYCLE_STEPS = 500, 1000


@dataclass(frozen=True)
class Shape:
    """The paper fixes it."""


def unit(inputs: int, outputs: int, kernel: Any, leak: float, **more: Any) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, bias=False, **more).to(
            memory_format=torch.channels_last
        ),  # type: ignore[call-overload]
        nn.BatchNorm2d(outputs),
        nn.LeakyReLU(leak, inplace=True) if leak else nn.ReLU(inplace=True),
    )


class ContextAware(nn.Module):
    """Looks at several spans of time, and lets the whole clip decide how much each one counts."""

    def __init__(self, channels: int, kernel: tuple[int, int]) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            unit(
                channels,
                BRANCH,
                kernel,
                0,
                dilation=(1, d),
                padding=(kernel[0] // 2, d * (kernel[1] // 2)),
            )
            for d in range(1, channels // BRANCH + 1)
        )
        squeeze, excite = nn.Linear(channels, 8), nn.Linear(8, channels)
        for layer in (squeeze, excite):
            nn.init.ones_(layer.bias)
        self.gate = nn.Sequential(squeeze, nn.ReLU(), excite, nn.Sigmoid())
        self.skip = unit(channels, channels, 1, 0)
        self.out = nn.Sequential(nn.BatchNorm2d(channels), nn.LeakyReLU(LEAK, inplace=True))

    def forward(self, x: Tensor) -> Tensor:
        spans = torch.cat([branch(x) for branch in self.branches], 1)
        return self.out(spans * self.gate(spans.mean((2, 3)))[..., None, None] + self.skip(x))


class Stem(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.sub_spectral = nn.BatchNorm1d(2 * BANDS)
        self.body = nn.Sequential(
            unit(2, STEM, 3, LEAK, padding=1), *(ContextAware(STEM, (3, 5)) for _ in range(3))
        )
        self.to_keys = nn.Parameter(torch.randn(STEM, KEYS, BANDS) / BANDS**0.5)
        self.out = nn.Sequential(nn.BatchNorm2d(STEM), nn.LeakyReLU(LEAK))

    def forward(self, mel: Tensor) -> Tensor:
        change = F.pad(mel[:, 1:] - mel[:, :-1], (0, 0, 1, 0))
        x = self.sub_spectral(torch.cat([mel, change], 2).transpose(1, 2))
        return self.out(self.to_keys @ self.body(x.unflatten(1, (2, BANDS))))


class PerFrame(nn.Linear):
    """A convolution over [clips, channels, frames] as a matrix product, which is fast in int8."""

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.mT).mT


class PerKeyNorm(nn.BatchNorm1d):
    """In a small batch many keys have no note, and their noise would be blown up to the size of
    notes. So with small batches the statistics are frozen once they have settled."""

    num_batches_tracked: Tensor

    def forward(self, input: Tensor) -> Tensor:
        if (
            self.training
            and len(input) < SMALL_BATCH
            and self.num_batches_tracked >= SETTLING_STEPS
        ):
            return F.batch_norm(input, self.running_mean, self.running_var, self.weight, self.bias)
        return super().forward(input)


class Stage(nn.Module):
    """To logits [clips, KEYS, frames]. The head begins by reading all 88 keys of 3 frames."""

    def __init__(self, inputs: int, modules: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            unit(inputs, STAGE, 1, LEAK), *(ContextAware(STAGE, (1, 11)) for _ in range(modules))
        )
        self.head = nn.Sequential(
            PerFrame(3 * STAGE * KEYS, HIDDEN, bias=False),
            *self.hidden(),
            PerFrame(HIDDEN, HIDDEN, bias=False),
            *self.hidden(),
            PerFrame(HIDDEN, KEYS),
        )
        self.sub_spectral = PerKeyNorm(KEYS)

    @staticmethod
    def hidden() -> list[nn.Module]:
        return [nn.BatchNorm1d(HIDDEN), nn.LeakyReLU(LEAK), nn.Dropout(DROPOUT)]

    def forward(self, x: Tensor) -> Tensor:
        frames = F.pad(self.body(x).permute(0, 3, 2, 1).flatten(2), (0, 0, 1, 1))
        threes = torch.cat([frames[:, :-2], frames[:, 1:-1], frames[:, 2:]], 2)
        return self.sub_spectral(self.head(threes.mT))


class OnsetsVelocities(Windowed):
    NAME, LOSSES = "onsets-velocities", ("onset", "velocity")
    SETTINGS = WindowSettings(
        hop=384, lowest_hz=50, margin=72, threshold=0.74, smoothing=1.0, shift=-0.01
    )
    SAMPLES = LEAD_IN + 5 * RATE
    decoder: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.shape, self.stem = Shape(), Stem()
        self.stages = nn.ModuleList(Stage(STEM, 3) for _ in range(STAGES))
        self.velocity = Stage(STEM + 1, 1)
        nn.init.constant_(self.get_parameter("stages.0.sub_spectral.bias"), -2.5)  # notes are rare
        paper = self.SETTINGS
        self.register_buffer(
            "decoder", torch.tensor([paper.smoothing, paper.threshold, paper.shift])
        )

    @classmethod
    def begun(cls, recipe: Recipe, earlier: "OnsetsVelocities | None") -> "OnsetsVelocities":
        return earlier or cls()

    @classmethod
    def of_shape(cls, shape: dict[str, Any]) -> "OnsetsVelocities":
        return cls()

    def forward(self, mel: Tensor) -> dict[str, Tensor]:
        """The onset logits have one more axis in front: as they stand after each stage."""
        stem = self.stem(mel)
        onsets = torch.stack([stage(stem) for stage in self.stages]).cumsum(0)
        velocity = self.velocity(torch.cat([stem, onsets[-1, :, None]], 1))
        return {"onset": onsets.mT, "velocity": velocity.mT}

    def rolls(self, mel: Tensor) -> dict[str, Tensor]:
        logits = self(mel[None])
        return {
            "onset": logits["onset"][-1, 0].sigmoid(),
            "velocity": logits["velocity"][0].sigmoid(),
        }

    @staticmethod
    def labels(notes: np.ndarray, size: tuple[int, int]) -> dict[str, np.ndarray]:
        velocities = np.zeros(size, np.float32)
        for on, _, _, key, velocity in notes:
            velocities[frames_from(round(on), round(on) + LABEL_FRAMES - 1), int(key)] = (
                velocity / 127
            )
        return {"velocity": velocities}

    def losses(self, outputs: dict[str, Tensor], batch: Batch, recipe: Recipe) -> Tensor:
        onsets, struck = outputs["onset"].float(), (batch["velocity"] > 0).float()
        onset = F.binary_cross_entropy_with_logits(
            onsets, struck.expand_as(onsets), pos_weight=onsets.new_tensor(POSITIVE_WEIGHT)
        )
        velocity = F.binary_cross_entropy_with_logits(
            outputs["velocity"].float(), batch["velocity"], struck
        )
        return torch.stack([len(onsets) * onset, VELOCITY_WEIGHT * velocity])

    def optimisers(self) -> dict[str, tuple[Optimizer, float]]:
        return {"adam": (torch.optim.AdamW(self.parameters(), weight_decay=3e-4, fused=True), 1.0)}

    def rate_at(self, step: int, recipe: Recipe) -> float:
        """The cycles are stretched a little, so that the last one ends with the run."""
        warming = min(WARM_UP_STEPS, recipe.steps // 5)
        if step < warming:
            return recipe.rate * (step + 1) / warming
        cycles = max(1, round((recipe.steps - warming) / CYCLE_STEPS))
        phase = (step - warming) * cycles / (recipe.steps - warming) % 1
        return recipe.rate * (1 + math.cos(math.pi * phase)) / 2

    @torch.no_grad()
    def tune(self, clips: Iterable[Clip]) -> None:
        clips = list(clips)
        mels = (
            torch.tensor(self.example(clip)["mel"], device=self.decoder.device) for clip in clips
        )
        rolls = [self.rolls(mel)["onset"].cpu().numpy() for mel in mels]
        best = best_decoder(self.SETTINGS, rolls, [clip.score.notes for clip in clips])
        self.decoder.copy_(torch.tensor([best.smoothing, best.threshold, best.shift]))

    def settings(self) -> WindowSettings:
        smoothing, threshold, shift = (round(value, 4) for value in self.decoder.tolist())
        return replace(self.SETTINGS, smoothing=smoothing, threshold=threshold, shift=shift)
