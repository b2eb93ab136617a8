"""Samples at any rate, level and block size in; a levelled 16 kHz frame for each hop out."""

from collections.abc import Iterator

import numpy as np

from pianobridge.downmix import Downmix, clean
from pianobridge.errors import BridgeError
from pianobridge.leveller import Leveller
from pianobridge.resampler import Resampler, hops_in, input_samples
from pianobridge.spectra import CONTEXT, HOP

MIN_RATE, MAX_RATE = 8_000, 384_000
MAX_CHANNELS = 64
OFFSET_HOPS = 250  # over which the input's DC offset is averaged


class UnusableAudio(BridgeError):
    """Whoever knows where the samples came from can add that."""


def as_columns(samples: np.ndarray) -> np.ndarray:
    """[samples, channels] of float32, with integers scaled from their full range."""
    samples = np.asarray(samples)
    if samples.ndim == 1:
        samples = samples[:, None]
    if (
        samples.ndim != 2
        or not 1 <= samples.shape[1] <= MAX_CHANNELS
        or samples.dtype.kind not in "fiu"
    ):
        raise UnusableAudio(
            f"Audio of shape {samples.shape} and type {samples.dtype} cannot be used. Give real "
            f"numbers as [samples] or [samples, channels], with at most {MAX_CHANNELS} channels."
        )
    if samples.dtype.kind == "f":
        return samples.astype(np.float32, copy=False)
    half = 2.0 ** (8 * samples.dtype.itemsize - 1)
    return (samples / half - (samples.dtype.kind == "u")).astype(np.float32)


class Intake:
    """All arithmetic is done on whole hops, so the caller's block size cannot change a result."""

    def __init__(self, sample_rate: float) -> None:
        if not MIN_RATE <= sample_rate <= MAX_RATE:
            raise UnusableAudio(
                f"A sample rate of {sample_rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz. "
                "Resample the audio."
            )
        self.rate, self.hops, self.samples = round(sample_rate), 0, 0
        self._resampler, self._leveller, self._downmix = (
            Resampler(self.rate),
            Leveller(),
            Downmix(1),
        )
        self._begun, self._ends = 0, input_samples(1, self.rate)
        self._waiting = np.zeros((self._ends, 1), np.float32)
        self._frame = np.zeros(CONTEXT, np.float32)
        self._offset, self._heard = 0.0, 0

    def frames(self, samples: np.ndarray) -> Iterator[tuple[np.ndarray, float]]:
        """Each hop's frame, and the gain in dB that it was given."""
        block = as_columns(samples)
        if len(block) and block.shape[1] != self._waiting.shape[1]:
            self._waiting = self._waiting[:, :1].repeat(block.shape[1], 1)
            self._downmix = Downmix(block.shape[1])
        while len(block) >= (needed := self._ends - self.samples):
            hop, block = self._waiting[: self._ends - self._begun], self._put(block, needed)
            yield self._advanced(hop)
        if len(block):
            self._put(block, len(block))

    def skip_to(self, sample: int) -> None:
        """Audio was lost: goes on from `sample`, after silence, with the clock still true."""
        self.samples, self.hops = sample, hops_in(sample, self.rate)
        self._begun, self._ends = (input_samples(self.hops + i, self.rate) for i in (0, 1))
        self._waiting[:] = self._frame[:] = 0

    def _put(self, block: np.ndarray, count: int) -> np.ndarray:
        filled = self.samples - self._begun
        self._waiting[filled : filled + count] = block[:count]
        self.samples += count
        return block[count:]

    def _advanced(self, block: np.ndarray) -> tuple[np.ndarray, float]:
        hop, frame = self._resampler.step(self._downmix.step(clean(block)), self.hops), self._frame
        self.hops, self._heard = self.hops + 1, min(self._heard + 1, OFFSET_HOPS)
        self._begun, self._ends = self._ends, input_samples(self.hops + 1, self.rate)
        self._offset += (float(np.add.reduce(hop)) / HOP - self._offset) / self._heard
        self._offset *= (
            abs(self._offset) > 1e-12
        )  # or in digital silence it decays to slow denormals
        frame[:-HOP] = frame[HOP:]
        np.subtract(hop, self._offset, frame[-HOP:])
        gain_db = self._leveller.step(frame)
        return frame * 10 ** (gain_db / 20), gain_db
