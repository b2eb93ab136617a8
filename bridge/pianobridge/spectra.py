"""Causal spectra on a log-frequency grid: a frame uses no sample later than its own end.

The same code runs on numpy arrays when listening and on torch tensors when training.
"""

from itertools import pairwise
from types import ModuleType
from typing import Any

import numpy as np

from pianobridge.errors import BridgeError

RATE = 16_000
HOP = 128
HOP_SECONDS = HOP / RATE
CONTEXT = 4096  # samples in a frame
FFT = 2048
BINS = 300  # three to a semitone, centred on MIDI 20 to 119
RAW_WINDOWS = ((2048, 256), (1024, 128), (384, 64))  # (length, falling edge) in samples
RESIDUAL_WINDOWS = ((512, 24), (256, 16))
RESIDUAL = max(length for length, _ in RESIDUAL_WINDOWS)
SPECTRA = 1 + len(RAW_WINDOWS) + len(RESIDUAL_WINDOWS)
POWER_FLOOR = 1e-11
NOTCH_DEPTH = 3e-3  # floor of the whitening filter, relative to the mean power
NOTCH_LAG = 2
LIFTER = 1024
BANK_PIECES = (0, 144, 208, 240, 264, 284, BINS)

Array = Any  # numpy.ndarray or torch.Tensor


def check_tuning(tuning_hz: float) -> None:
    if not 410 <= tuning_hz <= 470:
        raise BridgeError(f"A tuning of {tuning_hz} Hz is not an A4 from 410 to 470 Hz.")


def skewed_window(length: int, fall: int, size: int) -> np.ndarray:
    """A slow rise and a quick fall, so that the newest samples count. Ends at `size`."""
    rise = length - fall
    up = np.sin(np.pi / 2 * (np.arange(rise) + 0.5) / rise) ** 2
    down = np.cos(np.pi / 2 * (np.arange(fall) + 0.5) / fall) ** 2
    window = np.concatenate([np.zeros(size - length), up, down])
    return window / window.sum()


def filterbank(fft: int, tuning_hz: float) -> list[tuple[slice, slice, np.ndarray]]:
    """Triangles a third of a semitone apart, never narrower than one FFT bin.

    Nearly all of the matrix is zero, so it comes as dense pieces: (FFT bins, bands, weights).
    """
    centres = np.minimum(tuning_hz * 2 ** ((20 + (np.arange(BINS) - 1) / 3 - 69) / 12), RATE / 2)
    widths = np.maximum(centres * (2 ** (1 / 36) - 1), RATE / fft)
    hertz = np.arange(fft // 2 + 1)[:, None] * RATE / fft
    pieces = []
    for low, high in pairwise(BANK_PIECES):
        weights = np.maximum(0, 1 - np.abs(hertz - centres[low:high]) / widths[low:high])
        used = np.flatnonzero(weights.any(1))
        bins = slice(int(used[0]), int(used[-1]) + 1)
        pieces.append((bins, slice(low, high), weights[bins] / np.maximum(weights.sum(0), 1e-9)))
    return pieces


class Spectra:
    """Hop by hop, frames [*streams, CONTEXT] to log powers [*streams, SPECTRA, BINS].

    Two of the spectra have what was already ringing notched out, by the minimum-phase inverse of
    the past. Making that filter takes three transforms in a row. Four transforms side by side cost
    little more than one, so each hop advances three filters by a stage, and the one in use is
    NOTCH_LAG hops old.

    For one frame, allocating and slicing cost as much as the arithmetic, so every array and view is
    made once. Transforms use norm="forward", with the scale folded into the windows: numpy's
    default would work in double precision.
    """

    def __init__(
        self,
        streams: tuple[int, ...] = (),
        xp: ModuleType = np,
        device: Any = None,
        tuning_hz: float = 440,
    ):
        def constant(values: Any) -> Array:
            return xp.asarray(np.array(values, np.float32), device=device)

        def real(*shape: int) -> Array:
            return xp.zeros((*streams, *shape), dtype=xp.float32, device=device)

        def spectrum(count: int, fft: int) -> Array:
            return xp.zeros((*streams, count, fft // 2 + 1), dtype=xp.complex64, device=device)

        lifter = np.zeros(CONTEXT)
        lifter[1:LIFTER] = np.cos(np.pi / 2 * np.arange(1, LIFTER) / LIFTER) ** 2
        hann, taper = skewed_window(CONTEXT, CONTEXT // 2, CONTEXT), np.arange(CONTEXT) / 1024
        raw, half = len(RAW_WINDOWS), CONTEXT // 2 + 1
        self._xp = xp
        self._long_windows = constant([CONTEXT * hann, CONTEXT * taper.clip(0, 1)])
        self._raw_windows = constant([FFT * skewed_window(*w, FFT) for w in RAW_WINDOWS])
        self._residual_windows = constant(
            [FFT * skewed_window(*w, RESIDUAL) for w in RESIDUAL_WINDOWS]
        )
        self._inverting_lifter = constant(-CONTEXT * lifter[:LIFTER])
        self._notch_depth = constant(np.full((half, 1), NOTCH_DEPTH / half))

        # Rows: the Hann window, the taper, a log spectrum, and a liftered cepstrum.
        self._long, self._long_spectra = real(4, CONTEXT), spectrum(4, CONTEXT)
        self._windowed, self._log_power = self._long[..., :2, :], self._long[..., 2:3, :half]
        self._liftered = self._long[..., 3:, :LIFTER]
        self._past, self._tapered, cepstrum, self._log_notch = (
            self._long_spectra[..., row : row + 1, :] for row in range(4)
        )
        self._cepstrum = cepstrum.real[..., :LIFTER]
        self._short, self._short_spectra = real(SPECTRA - 1, FFT), spectrum(SPECTRA - 1, FFT)
        self._short_raw, self._short_residual = (
            self._short[..., :raw, :],
            self._short[..., raw:, -RESIDUAL:],
        )
        self._past_power, self._short_power = real(1, half), real(SPECTRA - 1, FFT // 2 + 1)
        self._notch, self._samples = spectrum(1, CONTEXT), real(1, CONTEXT)
        self._gain, self._phase = real(1, half), real(1, half)
        # The log spectrum is even, so its right half, doubled, has the same real transform.
        self._doubling = constant(np.r_[1, np.full(half - 2, 2), 1])
        self.bands = real(SPECTRA, BINS)
        self._constant = constant
        self.tune(tuning_hz)

    def tune(self, tuning_hz: float) -> None:
        """Moves the bands to a piano whose A4 is at that frequency."""
        check_tuning(tuning_hz)
        self._banks = [
            (power[..., bins], self._constant(weights), self.bands[..., rows, bands])
            for power, fft, rows in (
                (self._past_power, CONTEXT, slice(1)),
                (self._short_power, FFT, slice(1, None)),
            )
            for bins, bands, weights in filterbank(fft, tuning_hz)
        ]

    def step(self, frames: Array) -> Array:
        """Returns `bands`, which the next step overwrites."""
        xp, frames = self._xp, frames[..., None, :]
        xp.multiply(frames, self._long_windows, out=self._windowed)
        xp.fft.rfft(self._long, norm="forward", out=self._long_spectra)
        self._power(self._past, self._past_power)
        xp.multiply(frames[..., -FFT:], self._raw_windows, out=self._short_raw)
        xp.multiply(self._residual(), self._residual_windows, out=self._short_residual)
        xp.fft.rfft(self._short, norm="forward", out=self._short_spectra)
        self._power(self._short_spectra, self._short_power)
        self._advance_notches()
        for power, weights, bands in self._banks:
            if xp is np:
                np.matmul(power, weights, bands)
            else:  # torch cannot multiply into a slice
                bands[:] = power @ weights
        self.bands += POWER_FLOOR
        return xp.log(self.bands, out=self.bands)

    def side_by_side(self, frames: Array) -> Array:
        """Follows one run of frames [..., NOTCH_LAG + count, CONTEXT] as several streams.

        The last axis of `streams` cuts the run into that many stretches, each of which first goes
        over the end of the one before. Returns [..., count, SPECTRA, BINS].
        """
        *leading, lanes = self.bands.shape[:-2]
        length = (frames.shape[-2] - NOTCH_LAG) // lanes
        out = self._xp.empty(
            (*leading, length * lanes, SPECTRA, BINS), dtype=frames.dtype, device=frames.device
        )
        for i in range(NOTCH_LAG + length):
            bands = self.step(frames[..., i::length, :][..., :lanes, :])
            if i >= NOTCH_LAG:
                out[..., i - NOTCH_LAG :: length, :, :] = bands
        return out

    def _power(self, spectrum: Array, out: Array) -> None:
        if self._xp is np:
            np.square(np.abs(spectrum, out), out)
        else:  # torch's complex abs is many times slower
            self._xp.add(spectrum.real**2, spectrum.imag**2, out=out)

    def _residual(self) -> Array:
        xp, gain, phase, notch = self._xp, self._gain, self._phase, self._notch
        # Three real functions are vectorised; one complex exp is not, and takes ten times as long.
        gain[:], phase[:] = self._log_notch.real, self._log_notch.imag
        xp.exp(gain, out=gain)
        xp.multiply(xp.cos(phase), gain, out=notch.real)
        xp.multiply(xp.sin(phase, out=phase), gain, out=notch.imag)
        notch *= self._tapered
        return xp.fft.irfft(notch, out=self._samples)[..., -RESIDUAL:]

    def _advance_notches(self) -> None:
        xp, scratch = self._xp, self._gain
        xp.multiply(self._cepstrum, self._inverting_lifter, out=self._liftered)
        xp.add(self._past_power, self._past_power @ self._notch_depth + POWER_FLOOR, out=scratch)
        xp.multiply(xp.log(scratch, out=scratch), self._doubling, out=self._log_power)
