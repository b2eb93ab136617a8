"""Samples in; the network's judgement of each 8 ms hop out, as soon as the hop is complete."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pianobridge.intake import Intake
from pianobridge.model import Model
from pianobridge.spectra import CONTEXT, NOTCH_LAG, Spectra


@dataclass(slots=True)
class Frame:
    """The arrays are overwritten by the next hop."""

    number: int  # it ends `number` hops into the stream
    ages: np.ndarray  # [KEYS, AGES + 1] probabilities
    logits: np.ndarray  # [KEYS, OUTPUTS]
    gain_db: float  # what the leveller added


class Listener:
    def __init__(self, sample_rate: float, model: Model, tuning_hz: float = 440) -> None:
        self.intake, self._spectra = Intake(sample_rate), Spectra(tuning_hz=tuning_hz)
        for _ in range(NOTCH_LAG):  # on silence, as a run of frames in bulk begins
            self._spectra.step(np.zeros(CONTEXT, np.float32))
        self._stream, self.retune = model.stream(self._spectra.bands), self._spectra.tune

    def listen(self, samples: np.ndarray) -> Iterator[Frame]:
        for frame, gain_db in self.intake.frames(samples):
            self._spectra.step(frame)
            self._stream.step()
            yield Frame(self.intake.hops, self._stream.ages, self._stream.logits, gain_db)

    def flush(self) -> Iterator[Frame]:
        """Nothing is ever held back."""
        return iter(())

    def skip_to(self, sample: int) -> None:
        self.intake.skip_to(sample)
        self._stream.reset()
