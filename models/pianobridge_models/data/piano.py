"""Plays a score on a sampled piano that is varied at random, so no two clips share one."""

import numpy as np
from numpy.random import Generator

from pianobridge.spectra import RATE
from pianobridge_models.data.corpus import ATTACK, Bank
from pianobridge_models.data.timing import sample_at
from pianobridge_models.data.voice import DRY, add_voice
from pianobridge_models.notes import ON, PITCH, UP, VEL, Performance

SYMPATHETIC = (-19, -12, -12, 7, 12, 12, 19, 24)  # strings that share partials with the struck one


def random_tuning(rng: Generator) -> float:
    """Semitones away from A440."""
    return rng.normal(0, 0.07) if rng.random() < 0.72 else rng.uniform(-0.4, 0.4)


def play(
    rng: Generator, score: Performance, bank: Bank, samples: int
) -> tuple[np.ndarray, np.ndarray]:
    """Dry audio, and each note's level in dB."""
    out, notes = np.zeros(samples, np.float32), score.notes
    tuning, stretch = random_tuning(rng), rng.normal(0, 0.08)
    size = rng.integers(-3, 4) * (
        rng.random() < 0.7
    )  # a neighbour's sample: a longer or shorter piano
    detune = rng.normal(0, rng.uniform(0.01, 0.07), 128)
    voicing = rng.normal(0, rng.uniform(0.5, 2), 128) + rng.normal(0, 2) * np.linspace(-2, 2, 128)
    damper, decay = np.exp(rng.uniform(*np.log((0.015, 0.11)))), rng.uniform(-0.25, 0.9) / RATE
    beating = rng.uniform(0.1, 0.5) if rng.random() < 0.2 else 0
    resonance = 10 ** (rng.uniform(-32, -16) / 20) * (rng.random() < 0.5)
    echoes = np.stack(
        [rng.integers(3, 100, (128, 4)), rng.normal(0, rng.uniform(0, 0.4), (128, 4))], -1
    )
    echoes[:, 0] = 0, 1
    levels = rng.uniform(0.3, 0.42) * (notes[:, VEL] - 64)
    # A recording piano's sensors mark a strike a little before the tone rises, more so in the bass.
    lags = (np.interp(notes[:, PITCH], [21, 50, 75, 108], [10, 6, 3.5, 3]) + bank.lag_ms) / 1000
    strikes = set(zip(notes[:, PITCH], notes[:, ON], strict=True))

    def string(
        p: int,
        velocity: float,
        level: float,
        on: float,
        off: float,
        damp: float,
        rise: float = 1.0,
        cents: float = 0.0,
    ) -> None:
        high = (p - 64) / 44
        distance = np.abs(bank.pitch - p - size) * 14 + np.abs(
            bank.velocity - velocity - rng.normal(0, 7)
        )
        choice = np.argmin(distance)
        semitones = p - bank.pitch[choice] + tuning + stretch * high**3 + detune[p] + cents / 100
        speed = 2 ** (semitones / 12)
        gain = (
            0.02 / bank.loudness[choice] * 10 ** ((level + voicing[p] - 8 * max(0, high) ** 2) / 20)
        )
        tilt = min(
            2.0, max(0.12, np.exp((velocity - bank.velocity[choice]) / 45 + rng.normal(0, 0.2)))
        )
        gain /= tilt ** np.interp(p, [55, 96], [0, 1])  # a treble note lies above the tilt's pivot
        add_voice(
            out,
            bank.samples[choice],
            sample_at(on) - ATTACK / speed,
            speed,
            gain,
            decay,
            sample_at(off) + rng.uniform(0, 300),
            damp * RATE,
            tilt,
            rise,
            echoes[p],
        )

    for (on, _, off, pitch, velocity), level, lag in zip(notes, levels, lags, strict=True):
        p = int(pitch)
        damp = damper * 2 ** ((64 - p) / 44) * rng.uniform(0.7, 1.4) if p < 90 else 0.3
        if (pitch, off) in strikes and rng.random() < 0.4:
            damp = rng.uniform(0.1, 0.5)  # a hammer takes only part of the old vibration away
        string(p, velocity, level, on + lag, off, damp)
        if beating:
            string(
                p,
                velocity,
                level + 20 * np.log10(beating),
                on + lag,
                off,
                damp,
                cents=rng.normal(0, 8),
            )
        lifted = score.pedal[(score.pedal[:, 0] < on) & (on < score.pedal[:, 1]), 1]
        other = p + rng.choice(SYMPATHETIC)
        if resonance and len(lifted) and 21 <= other <= 108 and rng.random() < 0.5:
            string(
                other,
                30,
                level + 20 * np.log10(resonance),
                on + lag,
                lifted[0],
                damper,
                rise=rng.uniform(0.08, 0.4) * RATE,
            )
    return out, levels


def add_knocks(
    rng: Generator, out: np.ndarray, score: Performance, knocks: list[np.ndarray]
) -> None:
    """The action's own noises: keys coming up, fingers landing, the pedal."""
    loud = 10 ** (rng.uniform(-56, -36) / 20)
    thumps = [(t, 1.0) for t in score.notes[:, UP]] + [(t, 2.5) for t in score.pedal.ravel()]
    thumps += [(t - rng.uniform(0.012, 0.06), 0.5) for t in score.notes[::3, ON]]
    for time, weight in thumps:
        start = float(sample_at(time))
        add_voice(
            out,
            knocks[rng.integers(len(knocks))],
            start,
            rng.uniform(0.7, 1.4),
            loud * weight * rng.random(),
            0.0,
            start + 3000,
            1000.0,
            1.0,
            1.0,
            DRY,
        )
