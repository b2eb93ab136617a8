"""Samples in, events out. Knows no device, port or clock."""

from pathlib import Path

import numpy as np

from pianobridge.decoder import Decoder
from pianobridge.errors import BridgeError
from pianobridge.events import Event
from pianobridge.listener import Listener
from pianobridge.model import Model


class Transcriber:
    """Follows one stream of audio. docs/python.md describes the arguments and the events."""

    def __init__(
        self,
        sample_rate: float,
        mode: str = "live",
        *,
        sensitivity: float = 0.5,
        pedal: str = "ring",
        tuning: float = 440.0,
        level: float | None = None,
        model: Model | Path | str | None = None,
    ) -> None:
        model = model if isinstance(model, Model) else Model(model)
        self._listener = Listener(sample_rate, model, tuning)
        self._decoder = Decoder(model.settings, mode, sensitivity, pedal, level)
        self._finished = False

    def process(self, samples: np.ndarray) -> list[Event]:
        """Takes the next [samples] or [samples, channels], of any length."""
        if self._finished:
            raise BridgeError("This transcriber has finished. Make a new one for more audio.")
        return [
            event for frame in self._listener.listen(samples) for event in self._decoder.step(frame)
        ]

    def finish(self) -> list[Event]:
        """The last events, which end every note that still sounds."""
        self._finished = True
        return self._decoder.finish(self._listener.intake.samples / self._listener.intake.rate)
