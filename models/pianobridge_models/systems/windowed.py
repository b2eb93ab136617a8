"""What the paper's two networks share: log-mel frames in, piano rolls out."""

from typing import Any, ClassVar

import numpy as np
from torch import Tensor

from pianobridge.heads import KEYS, LOWEST_NOTE
from pianobridge.spectra import HOP
from pianobridge.windowed.mel import FFT, Mel
from pianobridge.windowed.settings import WindowSettings
from pianobridge_models.data.clips import Clip
from pianobridge_models.data.timing import LEAD_IN
from pianobridge_models.notes import PITCH
from pianobridge_models.recipe import Recipe
from pianobridge_models.systems.base import Batch, System


class Windowed(System):
    """`forward` takes [clips, frames, BANDS], and gives named logits [clips, frames, KEYS]."""

    SETTINGS: ClassVar[WindowSettings]

    @classmethod
    def example(cls, clip: Clip) -> dict[str, np.ndarray]:
        """Frame 0 is centred on time zero."""
        hop = cls.SETTINGS.hop
        mel = Mel(cls.SETTINGS).of(
            clip.audio[LEAD_IN - FFT // 2 :], clip.gain_db[FFT // 2 // HOP :: hop // HOP]
        )
        notes = clip.score.notes.copy()
        notes[:, :PITCH] /= cls.SETTINGS.hop_seconds
        notes[:, PITCH] -= LOWEST_NOTE
        return {"mel": mel} | cls.labels(notes[np.argsort(notes[:, 0])], (len(mel), KEYS))

    @staticmethod
    def labels(notes: np.ndarray, size: tuple[int, int]) -> dict[str, np.ndarray]:
        """From notes in order of strike, with times in frames and keys from 0."""
        raise NotImplementedError

    def inputs(self, batch: Batch, recipe: Recipe) -> tuple[Any, ...]:
        return (batch["mel"],)

    def rolls(self, mel: Tensor) -> dict[str, Tensor]:
        """Probabilities [frames, KEYS], for one run of frames: what a model file computes."""
        return {name: logits[0].sigmoid() for name, logits in self(mel[None]).items()}

    def settings(self) -> WindowSettings:
        return self.SETTINGS


def frames_from(first: float, last: float) -> slice:
    """Both included, as far as they are not before the clip."""
    return slice(max(0, round(first)), max(0, round(last) + 1))
