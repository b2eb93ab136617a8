"""Any rate to the network's, one hop at a time.

The filter is minimum-phase: it delays a strike by about 0.1 ms, where the linear-phase filters of
general resamplers hold audio back by 1 to 40 ms.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pianobridge.spectra import HOP, RATE

LENGTH = 32  # of the filter, in samples at the lower of the two rates
CUTOFF = 0.47  # as a share of the lower rate
DETAIL = 64  # points a sample at which the filter is designed
MAX_PHASES = 512


def minimum_phase_lowpass() -> np.ndarray:
    """A windowed sinc with its energy moved to the front, by folding the cepstrum."""
    taps, size = LENGTH * DETAIL + 1, 2**16
    linear = np.sinc(2 * CUTOFF * np.linspace(-LENGTH / 2, LENGTH / 2, taps)) * np.kaiser(taps, 6)
    magnitude = np.abs(np.fft.rfft(linear / linear.sum(), size))
    cepstrum = np.fft.irfft(np.log(magnitude + 1e-6))[: size // 2]
    cepstrum[1:] *= 2
    return np.fft.irfft(np.exp(np.fft.rfft(cepstrum, size)))[:taps]


def input_samples(hops: int, rate: int) -> int:
    """How many input samples lie before the end of that many hops."""
    return -(-hops * HOP * rate // RATE)


def hops_in(samples: int, rate: int) -> int:
    return samples * RATE // (HOP * rate)


class Resampler:
    def __init__(self, rate: int) -> None:
        self.rate = rate
        step = max(1, rate / RATE)
        self._taps = math.ceil(LENGTH * step)
        self._phases = min(RATE // math.gcd(RATE, rate), MAX_PHASES)
        ago = np.arange(self._taps)[::-1] + np.arange(self._phases)[:, None] / self._phases
        lowpass = minimum_phase_lowpass()
        table = np.interp(ago * DETAIL / step, np.arange(len(lowpass)), lowpass, right=0)
        self._table = (table / table.sum(1, keepdims=True)).astype(np.float32)
        self._buffer = np.zeros(self._taps + math.ceil(HOP * rate / RATE) + 1, np.float32)
        self._windows = sliding_window_view(self._buffer, self._taps)
        self._period = RATE // math.gcd(RATE, rate * HOP)  # hops after which the phases repeat
        self._plans: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def step(self, samples: np.ndarray, hop: int) -> np.ndarray:
        """Hop number `hop`, from exactly the input that `input_samples` adds for it."""
        if self.rate == RATE:
            return samples
        starts, weights = self._plans.get(hop % self._period) or self._plan(hop % self._period)
        taps, count = self._taps, len(samples)
        self._buffer[taps : taps + count] = samples
        out = np.vecdot(self._windows[starts], weights)
        self._buffer[:taps] = self._buffer[count : count + taps]
        return out

    def _plan(self, hop: int) -> tuple[np.ndarray, np.ndarray]:
        whole, part = np.divmod((hop * HOP + np.arange(HOP, dtype=np.int64)) * self.rate, RATE)
        newest = whole - input_samples(hop, self.rate)
        self._plans[hop] = newest + 1, self._table[part * self._phases // RATE]
        return self._plans[hop]
