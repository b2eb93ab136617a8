"""Estimates the tempo and the bar lines, from where the accents fall."""

import numpy as np

from pianobridge.levels.beats import TICKS, chords, rhythm
from pianobridge.levels.notes import Note

USUAL_BEAT, BEAT_DOUBT = 0.62, 0.33  # seconds, and the deviation of its logarithm
BEATS = np.geomspace(0.3, 1.5, 400)
CANDIDATES, TRIED_NOTES = 5, 400
# By how many standard errors the accents must speak for three beats, or for an upbeat.
AGAINST_THREE, AGAINST_UPBEAT = 0.7, 2.0
TELLING_BARS = 9  # more add no certainty: a style with off-beat accents has them throughout


def accents(notes: list[Note]) -> np.ndarray:
    """Long notes mark the beat, and long low ones the bar."""
    lengths = np.array([min(2, note.end - note.on.time) for note in notes])
    pitches = np.array([note.on.note for note in notes])
    around = np.lib.stride_tricks.sliding_window_view(np.pad(pitches, 6, "edge"), 13)
    return np.sqrt(lengths) * (1 + 2 * (pitches == around.min(1)))


def estimated_beat(notes: list[Note], compound: bool) -> float:
    """In seconds. Accents propose a few lengths, and the simplest rhythm decides among them."""
    seconds = np.array([note.on.time for note in notes])
    chord = chords(seconds)
    times, weights = (
        np.bincount(chord, seconds) / np.bincount(chord),
        np.bincount(chord, accents(notes)),
    )
    gaps = np.concatenate([times[n:] - times[:-n] for n in range(1, 40)])
    pairs = np.concatenate([weights[n:] * weights[:-n] for n in range(1, 40)])
    echo = np.histogram(gaps, 1000, (0, 5), weights=pairs)[0]
    echo = np.convolve(echo, np.hanning(15), "same")
    strangeness = 0.5 * (np.log(BEATS / USUAL_BEAT) / BEAT_DOUBT) ** 2
    multiples = np.arange(1, 5)
    support = np.interp(np.outer(BEATS, multiples), np.arange(0.0025, 5, 0.005), echo) @ (
        1 / multiples
    )
    peaks = np.flatnonzero((support[1:-1] > support[:-2]) & (support[1:-1] >= support[2:])) + 1
    doubt = strangeness - 2 * np.log(support + 1e-9)
    proposed = sorted(peaks, key=doubt.__getitem__)[:CANDIDATES]
    costs = {
        BEATS[i]: doubt[i] + rhythm(seconds[:TRIED_NOTES], BEATS[i], compound).cost
        for i in proposed
    }
    return float(min(costs, key=costs.__getitem__, default=USUAL_BEAT))


def bar_lines(notes: list[Note], ticks: np.ndarray, beats: int | None) -> tuple[int, int]:
    """The beats in a bar, unless that is given, and how many of the first bar's go by unplayed."""
    on_beat = ticks % TICKS == 0
    weights = np.bincount(ticks[on_beat] // TICKS, accents(notes)[on_beat], 1)
    weights = (weights - weights.mean()) / (weights.std() + 1e-9)
    plain = int(ticks[0] > 0)  # an opening off the beat leads into the next one

    def evidence(choice: tuple[int, int]) -> float:
        count, first = choice
        downbeats = weights[first::count]
        strength = downbeats.sum() / (len(downbeats) + 2) * min(len(downbeats), TELLING_BARS) ** 0.5
        return strength - AGAINST_THREE * (count == 3) - AGAINST_UPBEAT * (first != plain % count)

    counts = [beats] if beats else [4, 3]
    count, first = max(((n, first) for n in counts for first in range(n)), key=evidence)
    return count, -first % count
