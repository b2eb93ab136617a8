"""The sampler's inner loop."""

import numba
import numpy as np

from pianobridge_models.data.corpus import OVERSAMPLING

DRY = np.array([[0.0, 1.0]])
NEVER = 1e12


@numba.njit(fastmath=True, cache=True)
def add_voice(
    out: np.ndarray,
    sample: np.ndarray,
    start: float,
    speed: float,
    gain: float,
    decay: float,
    damp_at: float,
    damp: float,
    tilt: float,
    rise: float,
    echoes: np.ndarray,
) -> None:
    """Mixes in an oversampled `sample` from the fractional index `start`. Times are in samples.

    It swells over `rise`, loses an extra `decay` a sample, and from `damp_at` dies with the time
    constant `damp`. `tilt` scales its treble, and `echoes`, rows of (lag, weight), colour it.
    """
    speed = speed * OVERSAMPLING
    first = max(0, int(np.ceil(start + 1 / speed)))
    end = min(start + (len(sample) - 3) / speed, damp_at + 8 * damp)
    count = min(len(out), int(end)) - first
    if count <= 0:
        return
    voice = np.empty(count, np.float32)
    f32, u32 = np.float32, np.uint32
    for n in range(count):
        position = (first + n - start) * speed
        i = u32(position + 1e-6)
        f = f32(position - i)
        a, b, c, d = sample[i - u32(1)], sample[i], sample[i + u32(1)], sample[i + u32(2)]
        curve = f32(2) * a - f32(5) * b + f32(4) * c - d + f * (f32(3) * (b - c) + d - a)
        voice[n] = b + f32(0.5) * f * (c - a + f * curve)
    envelope = gain * np.exp(-decay * (first - start) - max(0.0, first - damp_at) / damp)
    ringing, damped, low = np.exp(-decay), np.exp(-decay - 1 / damp), f32(0)
    fade = 1 / 6000 if end < damp_at + 8 * damp else 1.0  # a sample that runs out must not click
    swell = 1 / rise
    for n in range(count):
        low = f32(0.75) * low + f32(0.25) * voice[n]
        envelope *= damped if first + n > damp_at else ringing
        edges = min(1.0, (end - first - n) * fade, (first + n - start) * swell)
        voice[n] = (low + tilt * (voice[n] - low)) * envelope * edges
    for lag, weight in echoes:
        target, scale = out[first + int(lag) :], f32(weight)
        for n in range(min(count, len(target))):
            target[n] += scale * voice[n]


def resampled(sample: np.ndarray, speed: float, count: int) -> np.ndarray:
    """`count` samples of an oversampled signal, played at `speed`."""
    out = np.zeros(count, np.float32)
    add_voice(out, sample, 0.0, speed, 1.0, 0.0, NEVER, 1.0, 1.0, 1.0, DRY)
    return out
