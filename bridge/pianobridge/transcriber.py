"""Samples in, events out. Knows no device, port or clock."""

from pathlib import Path

import numpy as np

from pianobridge.errors import BridgeError
from pianobridge.events import Event
from pianobridge.model import Model
from pianobridge.running import decoder_for, listener_for
from pianobridge.settings import Settings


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
        self._listener = listener_for(model, sample_rate, tuning)
        self._decoder = decoder_for(
            model, Settings(mode=mode, sensitivity=sensitivity, pedal=pedal, level=level)
        )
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
        intake, step = self._listener.intake, self._decoder.step
        events = [event for frame in self._listener.flush() for event in step(frame)]
        return events + self._decoder.finish(intake.samples / intake.rate)
