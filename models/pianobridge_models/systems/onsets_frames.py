"""Onsets and Frames (Hawthorne and others 2018), optionally with Kong's regression targets."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.optim import Optimizer

from pianobridge.heads import KEYS
from pianobridge.spectra import RATE
from pianobridge.windowed.mel import BANDS
from pianobridge.windowed.onsets import NEARNESS_FRAMES
from pianobridge.windowed.settings import WindowSettings
from pianobridge_models.data.clips import Clips
from pianobridge_models.data.corpus import Corpus
from pianobridge_models.data.splits import split_corpus
from pianobridge_models.data.timing import LEAD_IN
from pianobridge_models.recipe import Recipe
from pianobridge_models.systems.base import Batch
from pianobridge_models.systems.windowed import Windowed, frames_from

DENSE, MEMORY = 512, 128
ONSET_FRAMES = 1.0  # 32 ms
ONSET_WEIGHT = 5.0
SPLIT_SAMPLES = 20 * RATE


@dataclass(frozen=True)
class Shape:
    regression: bool = False


def convolution(inputs: int, outputs: int, pooled: bool) -> list[nn.Module]:
    """Pooling before the rectifier gives the same result as after it, for half the work."""
    return [
        nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        *[nn.MaxPool2d((1, 2))] * pooled,
        nn.ReLU(inplace=True),
    ]


class Acoustic(nn.Module):
    """[clips, frames, BANDS] to [clips, frames, DENSE]."""

    def __init__(self) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            *convolution(1, 32, False), *convolution(32, 32, True), *convolution(32, 64, True)
        ).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.dense = nn.Linear(64 * (BANDS // 4), DENSE)
        self.out = nn.Sequential(nn.BatchNorm1d(DENSE), nn.ReLU())

    def forward(self, mel: Tensor) -> Tensor:
        x = self.dense(self.convolutions(mel[:, None] / 20 + 1).permute(0, 2, 3, 1).flatten(2))
        return self.out(x.mT).mT


def per_key(inputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, KEYS)
    nn.init.constant_(layer.bias, -4)  # notes are rare
    return layer


class OnsetsFrames(Windowed):
    NAME, LOSSES = "onsets-frames", ("onset", "frame", "regression")
    SETTINGS = WindowSettings(hop=512, lowest_hz=30, margin=128, threshold=0.5)
    SAMPLES = LEAD_IN + SPLIT_SAMPLES

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.onset_acoustic, self.frame_acoustic = Acoustic(), Acoustic()
        self.onset_memory = nn.LSTM(DENSE, MEMORY, batch_first=True, bidirectional=True)
        self.frame_memory = nn.LSTM(2 * KEYS, MEMORY, batch_first=True, bidirectional=True)
        self.onset, self.frame = per_key(2 * MEMORY), per_key(2 * MEMORY)
        self.activation = nn.Linear(DENSE, KEYS)
        if shape.regression:
            self.onset_nearness, self.offset_nearness = per_key(2 * MEMORY), per_key(2 * MEMORY)

    @classmethod
    def begun(cls, recipe: Recipe, earlier: "OnsetsFrames | None") -> "OnsetsFrames":
        network = cls(Shape(recipe.regression or bool(earlier and earlier.shape.regression)))
        if earlier:
            if network.shape != earlier.shape:  # the nearest thing that it already knows
                network.onset_nearness.load_state_dict(earlier.onset.state_dict())
            network.load_state_dict(earlier.state_dict(), strict=False)
        return network

    @classmethod
    def of_shape(cls, shape: dict[str, Any]) -> "OnsetsFrames":
        return cls(Shape(**shape))

    @classmethod
    def clips(cls, corpus: Corpus, recorded_share: float, seed: int) -> Clips:
        return super().clips(split_corpus(corpus, SPLIT_SAMPLES), recorded_share, seed)

    def forward(self, mel: Tensor) -> dict[str, Tensor]:
        of_onsets = self.onset_memory(self.onset_acoustic(mel))[0]
        onset, active = self.onset(of_onsets), self.activation(self.frame_acoustic(mel))
        of_frames = self.frame_memory(torch.cat([onset.detach(), active], -1).sigmoid())[0]
        logits = {"onset": onset, "frame": self.frame(of_frames)}
        if self.shape.regression:
            logits["onset_nearness"] = self.onset_nearness(of_onsets)
            logits["offset_nearness"] = self.offset_nearness(of_frames)
        return logits

    @staticmethod
    def labels(notes: np.ndarray, size: tuple[int, int]) -> dict[str, np.ndarray]:
        """A frame counts if any of the note, or of its first 32 ms, lies within it."""
        names = ("onset", "frame", "weight", "onset_nearness", "offset_nearness")
        rolls, frames = {name: np.zeros(size, np.float32) for name in names}, np.arange(size[0])
        rolls["weight"] += 1
        for on, _, off, key, _ in notes:
            roll = {name: rolls[name][:, int(key)] for name in names}
            settled, sounding = min(off, on + ONSET_FRAMES), frames_from(on, off)
            roll["onset"][frames_from(on, settled)] = roll["frame"][sounding] = 1
            since = frames[sounding] - round(on)
            falling = np.where(frames[sounding] <= round(settled), 1, since)
            roll["weight"][sounding] = np.maximum(1, ONSET_WEIGHT / falling)
            for name, time in (("onset_nearness", on), ("offset_nearness", off)):
                np.maximum(roll[name], 1 - np.abs(frames - time) / NEARNESS_FRAMES, out=roll[name])
        return rolls

    def losses(self, outputs: dict[str, Tensor], batch: Batch, recipe: Recipe) -> Tensor:
        onset, frame, *regression = (
            F.binary_cross_entropy_with_logits(
                logits.float(), batch[name], batch["weight"] if name == "frame" else None
            )
            for name, logits in outputs.items()
        )
        return torch.stack([onset, frame, sum(regression, 0 * onset)])

    def optimisers(self) -> dict[str, tuple[Optimizer, float]]:
        return {"adam": (torch.optim.Adam(self.parameters(), fused=True), 1.0)}
