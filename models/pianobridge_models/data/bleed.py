"""Made-up sounds that share a room with a piano and must never become notes."""

import numpy as np
from numpy.random import Generator
from scipy.signal import butter, lfilter

from pianobridge.spectra import RATE
from pianobridge_models.data.timing import sample_at
from pianobridge_models.data.voice import DRY, add_voice
from pianobridge_models.notes import Performance

TIME = np.arange(2 * RATE, dtype=np.float32) / RATE  # longer than any one sound
TABLE = 2048


def hertz(pitch: float) -> float:
    return 440 * 2 ** ((pitch - 69) / 12)


def oscillator(phase: np.ndarray, partials: np.ndarray) -> np.ndarray:
    """The wave with these complex partials, at `phase` in cycles."""
    table = np.fft.irfft(np.r_[0, partials], TABLE * 8)
    table = (table / (table.std() + 1e-12)).astype(np.float32)
    return table[(phase * len(table)).astype(np.int64) % len(table)]


def place(out: np.ndarray, sound: np.ndarray, start: float) -> None:
    first = int(start)
    sound = sound[max(0, -first) : max(0, len(out) - first)]
    out[max(0, first) :][: len(sound)] += sound


def singing(rng: Generator, samples: int) -> np.ndarray:
    """Vowels on a melody, with scoops and vibrato; short gliding ones sound like talk."""
    out, start = np.zeros(samples, np.float32), rng.uniform(-0.5, 1)
    centre, talking = rng.uniform(43, 74), rng.random() < 0.4
    while start < samples / RATE:
        t = TIME[: int(RATE * (rng.uniform(0.07, 0.3) if talking else rng.uniform(0.15, 1.2)))]
        pitch = round(centre + rng.normal(0, 3)) + rng.normal(0, 0.2)
        bend = rng.normal(0, 0.8) * np.exp(-t / 0.05) + rng.normal(0, 6 if talking else 0.3) * t
        bend += rng.uniform(0, 0.5) * np.sin(2 * np.pi * rng.uniform(4.5, 7) * t)
        harmonics = hertz(pitch) * np.arange(1, int(6500 / hertz(pitch)) + 1)
        partials = (harmonics / 100) ** -rng.uniform(0.5, 1.5) + 0j
        for low, high in ((270, 850), (850, 2300), (2300, 3200), (3200, 4200)):
            ratio = harmonics / rng.uniform(low, high)
            partials /= 1 - ratio**2 + 1j * ratio / rng.uniform(5, 14)
        tone = oscillator(np.cumsum(hertz(pitch) * 2 ** (bend / 12)) / RATE, partials)
        envelope = np.minimum(1, np.minimum(t / rng.uniform(0.008, 0.08), t[::-1] / 0.04))
        place(
            out, tone * envelope * np.exp(rng.normal(0, 0.4) + rng.normal(0, 1) * t), start * RATE
        )
        start += t[-1] + rng.choice([-0.03, 0.05, rng.uniform(0, 0.6)])
    return out


def drum(rng: Generator) -> np.ndarray:
    """A kick, tom, snare, cymbal or clap: a falling tone and a band of noise, in any proportion."""
    t = TIME[: RATE // 2]
    sweep = np.exp(rng.uniform(3.7, 5.8)) * (
        1 + rng.uniform(0.1, 2) * np.exp(-t / rng.uniform(0.01, 0.1))
    )
    phase = 2 * np.pi * np.cumsum(sweep) / RATE
    tone = np.sin(phase) + sum(rng.uniform(0, 0.4) * np.sin(r * phase) for r in (1.59, 2.14, 2.65))
    low = np.exp(rng.uniform(4.5, 8.4))
    band = butter(1, [low, min(7800, low * rng.uniform(1.5, 12))], "bandpass", fs=RATE)
    noise = lfilter(*band, rng.standard_normal(len(t)))
    sound = rng.choice([0, 0.3, 1]) * tone * np.exp(-t / rng.uniform(0.02, 0.12))
    return sound + rng.choice([0.05, 0.3, 1]) * noise / noise.std() * np.exp(
        -t / rng.uniform(0.004, 0.1)
    )


def beep(rng: Generator) -> np.ndarray:
    t = TIME[: int(RATE * rng.uniform(0.005, 0.05))]
    tone = np.sin(2 * np.pi * rng.choice([880, 1000, 1760, rng.uniform(500, 3000)]) * t)
    return tone * np.exp(-rng.choice([0, 4]) * t / t[-1])


def pattern(
    rng: Generator, samples: int, sounds: list[np.ndarray], gap: float, chance: float
) -> np.ndarray:
    out = np.zeros(samples, np.float32)
    for start in np.arange(rng.uniform(0, gap), samples / RATE, gap):
        for sound in sounds:
            if rng.random() < chance:
                place(out, sound * rng.uniform(0.6, 1), start * RATE)
    return out


def drums(rng: Generator, samples: int) -> np.ndarray:
    return pattern(
        rng, samples, [drum(rng) for _ in range(rng.integers(1, 5))], rng.uniform(0.12, 0.4), 0.4
    )


def click(rng: Generator, samples: int) -> np.ndarray:
    return pattern(rng, samples, [beep(rng)], rng.uniform(0.25, 0.8), 1)


def doubling_synth(rng: Generator, score: Performance, samples: int) -> np.ndarray:
    """The synth that the bridge itself is playing, heard through its loudspeaker."""
    out, late = np.zeros(samples, np.float32), rng.uniform(0.015, 0.07)
    orders = np.arange(1, 41)
    colour = orders ** -rng.uniform(0.8, 2.5) * rng.lognormal(0, rng.uniform(0, 0.8), 40)
    colour[1::2] *= rng.choice([0, 1, 1])
    rise, release = np.exp(rng.uniform(2.5, 7)), rng.uniform(100, 2000)
    decay, spread = rng.choice([0, rng.uniform(0.5, 5)]) / RATE, rng.uniform(0, 0.015)
    tables: dict[float, np.ndarray] = {}
    for on, _, off, pitch, velocity in score.notes:
        if pitch not in tables:
            cycle = np.fft.irfft(np.r_[0, colour[orders * hertz(pitch) < 7600]], 256)
            cycles = int(hertz(pitch) * 2.5) + 1
            tables[pitch] = np.tile((cycle / cycle.std()).astype(np.float32), cycles)
        delay = late + abs(rng.normal(0, spread))
        add_voice(
            out,
            tables[pitch],
            sample_at(on + delay),
            hertz(pitch) * 128 / RATE,
            (velocity / 127) ** 2,
            decay,
            sample_at(off + delay + 0.03),
            release,
            1.0,
            rise,
            DRY,
        )
    return out
