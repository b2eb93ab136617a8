"""Chooses the peak decoder's smoothing, threshold and shift by F1 on validation clips."""

from dataclasses import replace
from itertools import product

import numpy as np

from pianobridge.heads import LOWEST_NOTE
from pianobridge.windowed.onsets import peaks
from pianobridge.windowed.settings import WindowSettings
from pianobridge_models.metrics import TOLERANCE, f1, matches
from pianobridge_models.notes import ON, PITCH

SMOOTHINGS = (0.5, 1.0, 1.5)
THRESHOLDS = np.arange(0.3, 0.95, 0.04).round(2).tolist()
APART = 100.0  # seconds between clips, laid end to end


def best_decoder(
    settings: WindowSettings, rolls: list[np.ndarray], truths: list[np.ndarray]
) -> WindowSettings:
    """F1 hardly depends on the shift, so that is whatever centres the notes on their strikes."""
    end = len(rolls[0]) * settings.hop_seconds
    truth = np.concatenate(
        [
            notes[(notes[:, ON] >= 0) & (notes[:, ON] < end)] + [APART * number, 0, 0, 0, 0]
            for number, notes in enumerate(truths)
        ]
    )
    best, most = settings, 0.0
    for smoothing, threshold in product(SMOOTHINGS, THRESHOLDS):
        found = [peaks(roll, smoothing, threshold).nonzero() for roll in rolls]
        heard = np.zeros((sum(len(frames) for frames, _ in found), PITCH + 1))
        heard[:, ON] = np.concatenate(
            [APART * n + frames * settings.hop_seconds for n, (frames, _) in enumerate(found)]
        )
        heard[:, PITCH] = LOWEST_NOTE + np.concatenate([keys for _, keys in found])
        near = matches(truth, heard, heard[:, ON], 2 * TOLERANCE)
        if len(near):
            shift = float(np.median(truth[near[:, 0], ON] - heard[near[:, 1], ON]))
            right = len(matches(truth, heard, heard[:, ON] + shift, TOLERANCE))
            if (score := f1(right, len(heard), len(truth))) > most:
                best = replace(settings, smoothing=smoothing, threshold=threshold, shift=shift)
                most = score
    return best
