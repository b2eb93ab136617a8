"""Puts a clip in a random room, behind a random microphone, over random noise."""

from functools import cache

import numpy as np
from numpy.random import Generator
from scipy.fft import irfft, next_fast_len, rfft

from pianobridge.spectra import RATE
from pianobridge_models.data.corpus import ROOM_SAMPLES

MICROPHONE_SIZE = 4096
TIME = np.arange(ROOM_SAMPLES, dtype=np.float32) / RATE


def rms(audio: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(audio)))) + 1e-9


@cache
def frequencies(size: int) -> np.ndarray:
    return np.fft.rfftfreq(size, 1 / RATE).clip(1).astype(np.float32)


def curve_db(rng: Generator, size: int) -> np.ndarray:
    """A random equaliser with a knot at each octave."""
    knots = rng.normal(0, rng.uniform(0, 5), 10)
    return np.interp(np.log2(frequencies(size) / 16), np.arange(10), knots).astype(np.float32)


def made_up_tail(rng: Generator) -> np.ndarray:
    """Sparse reflections that thicken into noise, with a shorter life in the treble."""
    time, rt60 = TIME, float(np.exp(rng.uniform(-1.6, 1.0)))
    density = ((time / rng.uniform(0.01, 0.12)) ** 2).clip(0.01, 1)
    grains = rng.standard_normal(ROOM_SAMPLES, np.float32) / np.sqrt(density)
    grains *= (rng.random(ROOM_SAMPLES, np.float32) < density) & (time > rng.uniform(0.001, 0.02))
    size = 49152
    bass = irfft(rfft(grains, size) / (1 + (frequencies(size) / rng.uniform(800, 3000)) ** 2))
    bass = bass[:ROOM_SAMPLES]
    treble_life = rt60 * rng.uniform(0.4, 0.9)
    return bass * np.exp(-6.9 * time / rt60) + (grains - bass) * np.exp(-6.9 * time / treble_life)


def reverberation(rng: Generator, rooms: list[np.ndarray], size: int) -> np.ndarray:
    tail = rooms[rng.integers(len(rooms))] if rooms and rng.random() < 0.25 else made_up_tail(rng)
    wet = 10 ** (rng.uniform(-16, 9) / 20)
    return (1 + rfft(tail * (wet / float(np.linalg.norm(tail))), size)) / (1 + wet**2) ** 0.5


def microphone(rng: Generator, size: int) -> np.ndarray:
    """Minimum-phase, so that nothing leaks ahead of a strike."""
    hertz = frequencies(MICROPHONE_SIZE)
    db = curve_db(rng, MICROPHONE_SIZE) + rng.normal() * (np.log2(hertz.clip(16) / 16) - 5)
    if rng.random() < 0.6:
        db -= 10 * np.log10(1 + (np.exp(rng.uniform(2.5, 5.9)) / hertz) ** rng.choice([4, 4, 8]))
    if rng.random() < 0.35:
        db -= 10 * np.log10(1 + (hertz / rng.uniform(3000, 8000)) ** 12)
    cepstrum = irfft(db.clip(-50) * np.log(10) / 20)[: MICROPHONE_SIZE // 2]
    cepstrum[1:] *= 2
    return rfft(irfft(np.exp(rfft(cepstrum, MICROPHONE_SIZE))).astype(np.float32), size)


def noise(rng: Generator, samples: int) -> np.ndarray:
    """Coloured noise of unit level, sometimes with mains hum or buzz."""
    size = 2 * next_fast_len(samples // 2 + 1, real=True)
    colour = 10 ** (curve_db(rng, size) / 20) * frequencies(size).clip(30) ** -rng.uniform(0, 1.1)
    white = rng.standard_normal(2 * len(colour), np.float32).view(np.complex64)
    out = irfft(white * colour)[:samples]
    out /= rms(out)
    if rng.random() < 0.2:
        orders = np.arange(1, rng.choice([2, 4, 7, 20]))
        cycles = rng.choice([5, 6]) * orders  # in a tenth of a second, at 50 or 60 Hz
        spectrum = np.zeros(RATE // 20 + 1, complex)
        spectrum[cycles] = rng.random(len(orders)) ** 3 * np.exp(
            2j * np.pi * rng.random(len(orders))
        )
        hum = np.resize(irfft(spectrum), samples).astype(np.float32)
        out = out * 10 ** rng.uniform(-2, 0) + hum / rms(hum)
    return out


def captured(
    rng: Generator, audio: np.ndarray, rooms: list[np.ndarray], dry: float, noiseless: float = 0.1
) -> np.ndarray:
    """`audio` as a microphone would deliver it. `dry` and `noiseless` are chances."""
    level, samples = max(rms(audio), 0.01), len(audio)
    size = 2 * next_fast_len((samples + ROOM_SAMPLES) // 2, real=True)
    response = microphone(rng, size)
    if rng.random() > dry:
        response *= reverberation(rng, rooms, size)
    audio = irfft(rfft(audio, size) * response)[:samples]
    if rng.random() > noiseless:
        audio += noise(rng, samples) * (level * 10 ** (rng.uniform(-62, -17) / 20))
    ceiling = (float(np.abs(audio).max()) + 1e-6) * rng.uniform(0.45, 1.5)
    overload = rng.random()
    if overload < 0.08:
        return ceiling * np.tanh(audio / ceiling)
    return audio.clip(-ceiling, ceiling) if overload < 0.14 else audio
