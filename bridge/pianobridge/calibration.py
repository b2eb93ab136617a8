"""Tuning, level and velocity range, from half a minute of playing."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pianobridge.decoder import Decoder
from pianobridge.errors import BridgeError
from pianobridge.events import NoteOn
from pianobridge.model import Model, ModelSettings
from pianobridge.running import decoded

A4 = 69
FEWEST_NOTES = 10
PARTIALS_HZ = (180, 1100)  # where a piano's stretched tuning is closest to equal temperament


@dataclass(frozen=True)
class Calibration:
    tuning: float
    level: float
    played_range: tuple[int, int]
    heard_the_a: bool


def cents_off(audio: np.ndarray, rate: int, reference_hz: float) -> float:
    """How far the partials lie from the semitones of `reference_hz`: from -50 to 50."""
    size = rate // 2
    spectra = np.abs(np.fft.rfft(sliding_window_view(audio, size)[:: size // 2] * np.hanning(size)))
    first, last = (round(hertz * size / rate) for hertz in PARTIALS_HZ)
    below, at, above = (np.log(spectra[:, first + i : last + i] + 1e-12) for i in (-1, 0, 1))
    peaks = (at > below) & (at > above) & (at > at.max(1, keepdims=True) - 3)
    between = (below - above)[peaks] / (2 * (below - 2 * at + above)[peaks])
    hertz = (first + peaks.nonzero()[1] + between) * rate / size
    turns = np.exp(at[peaks] + 2j * np.pi * 12 * np.log2(hertz / reference_hz))
    return float(np.angle(turns.sum()) / (2 * np.pi) * 100)


def hear(
    audio: np.ndarray, rate: int, model: Model, tuning: float, level: float | None = None
) -> tuple[list[NoteOn], float]:
    if not isinstance(model.settings, ModelSettings):  # a windowed one says nothing of the level
        return hear(audio, rate, Model(), tuning, level)
    decoder = Decoder(model.settings, "studio", level_db=level)
    (events,) = decoded([audio], rate, model, [decoder], min(470, max(410, tuning)))
    notes = [event for event in events if isinstance(event, NoteOn)]
    if len(notes) < FEWEST_NOTES:
        raise BridgeError(
            f"Heard only {len(notes)} notes, so nothing was stored. Play for the whole time; "
            "if you did, `pianobridge doctor` will say what is wrong."
        )
    return notes, decoder.velocities.level_db


def opening_a(notes: list[NoteOn]) -> int | None:
    """The key that the three opening As were heard as.

    Sound alone cannot tell A415 from A440 played a semitone lower; only a known key can.
    """
    keys = [note.note for note in notes[:6]]
    for key in (A4 - 1, A4, A4 + 1):
        if [k for k in keys if k - key not in (-12, 12, 19, 24)][:3] == [key] * 3:
            return key
    return None


def calibrate(audio: np.ndarray, rate: int, model: Model, expected_hz: float) -> Calibration:
    audio = np.pad(audio, (0, rate))
    tuning = expected_hz * 2 ** (cents_off(audio, rate, expected_hz) / 1200)
    notes, level = hear(audio, rate, model, tuning)
    key = opening_a(notes)
    tuning *= 2 ** (((key or A4) - A4) / 12)
    if not 410 <= tuning <= 470:
        raise BridgeError(
            f"A4 seems to be {tuning:.0f} Hz, outside 410 to 470. Begin on the A above middle C."
        )
    notes, level = hear(audio, rate, model, tuning, level)
    softest, loudest = np.percentile([note.velocity for note in notes], [3, 97])
    spare = max(0, 40 - (loudest - softest)) / 2  # even playing must not become erratic velocities
    played = max(1, round(softest - spare)), min(127, round(loudest + spare))
    return Calibration(round(tuning, 1), round(level, 1), played, key is not None)
