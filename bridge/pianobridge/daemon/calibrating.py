"""Calibration from a running daemon's audio."""

from typing import Any

import numpy as np

from pianobridge.calibration import calibrate
from pianobridge.daemon.ring import RingReader
from pianobridge.daemon.shared import Shared
from pianobridge.downmix import Downmix, clean
from pianobridge.errors import BridgeError
from pianobridge.model import Model
from pianobridge.settings import Settings

INSTRUCTIONS = (
    "Play the A above middle C three times, then anything, from your softest to your loudest."
)
VELOCITY_RANGE = (16, 120)


class Calibrating:
    def __init__(self, shared: Shared, from_seconds: float = 0) -> None:
        self._reader, self._downmix = RingReader(shared, np.inf, from_seconds), {1: Downmix(1)}
        self._blocks: list[np.ndarray] = []

    def listen(self) -> None:
        """Call it at least once a second."""
        while audio := self._reader.read():
            channels = audio[1].shape[1]
            downmix = self._downmix.setdefault(channels, Downmix(channels))
            self._blocks.append(downmix.step(clean(audio[1].copy())))

    def result(self, settings: Settings) -> tuple[dict[str, Any], str]:
        """The settings to store, and what to tell the player."""
        if not self._blocks:
            raise BridgeError("No audio arrived, so nothing was stored. Try `pianobridge doctor`.")
        found = calibrate(
            np.concatenate(self._blocks), self._reader.rate, Model(settings.model), settings.tuning
        )
        values = {"tuning": found.tuning, "level": found.level, "played_range": found.played_range}
        if settings.velocity_range == Settings.velocity_range:
            values["velocity_range"] = VELOCITY_RANGE
        softest, loudest = found.played_range
        report = (
            f"A4 is {found.tuning} Hz, the level {found.level} dB, and you play from {softest} to "
            f"{loudest}."
        )
        if not found.heard_the_a:
            report += (
                " The three opening As were not heard, so this assumes that the piano is within a "
                f"quarter tone of {settings.tuning:g} Hz."
            )
        return values, report
