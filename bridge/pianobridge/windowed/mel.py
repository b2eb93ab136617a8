"""The paper's log-mel spectrogram, for listening and for training."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pianobridge.leveller import TARGET_DB
from pianobridge.spectra import RATE
from pianobridge.windowed.settings import WindowSettings

FFT, BANDS = 2048, 229
RANGE_DB = 80.0
HANN = (np.hanning(FFT + 1)[:-1] * 2 * 10 ** (-TARGET_DB / 20)).astype(np.float32)


@cache
def triangles(lowest_hz: float, tuning_hz: float) -> np.ndarray:
    """[FFT bins, BANDS], evenly spaced on the HTK mel scale."""
    edges = np.geomspace(700 + lowest_hz, 700 + RATE / 2, BANDS + 2) - 700
    hertz = np.fft.rfftfreq(FFT, 1 / RATE) * 440 / tuning_hz
    bands = [np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    return np.stack(bands, 1).astype(np.float32)


class Mel:
    def __init__(self, settings: WindowSettings, tuning_hz: float = 440) -> None:
        self._hop, self._bands = settings.hop, triangles(settings.lowest_hz, tuning_hz)

    def of(self, audio: np.ndarray, gains_db: np.ndarray) -> np.ndarray:
        """[frames, BANDS] in dB, given the leveller's gain at the end of each frame.

        The leveller puts the loudest recent sound near 0 dB, so the range needs no look at the
        whole recording.
        """
        frames = sliding_window_view(audio.astype(np.float32, copy=False), FFT)[:: self._hop]
        power = np.abs(np.fft.rfft(frames * HANN, norm="forward")) ** 2
        return np.maximum(10 * np.log10(power @ self._bands + 1e-20) + gains_db[:, None], -RANGE_DB)
