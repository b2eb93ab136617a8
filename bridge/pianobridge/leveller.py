"""Brings any input level to the one the network knows. Velocities take this gain out again."""

import math

import numpy as np

from pianobridge.spectra import HOP_SECONDS

TARGET_DB = -18.0  # where the loudest recent moment is put
MAX_GAIN_DB = 42.0
RECOVERY_DB = 1.0 * HOP_SECONDS  # a hop's share of 1 dB a second
WINDOW = 512


class Leveller:
    """Turns down at once and up slowly, so no note is ever louder than the network has heard."""

    def __init__(self, gain_db: float = MAX_GAIN_DB) -> None:
        self._gain_db = gain_db

    def step(self, frame: np.ndarray) -> float:
        """The gain in dB for the frame that ends one hop after the last."""
        recent = frame[-WINDOW:]
        level_db = 10 * math.log10(float(recent.dot(recent)) / WINDOW + 1e-20)
        self._gain_db = min(self._gain_db + RECOVERY_DB, TARGET_DB - level_db, MAX_GAIN_DB)
        return self._gain_db
