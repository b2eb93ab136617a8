"""Estimates the tempo and the bar lines, from where the accents fall."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from pianobridge.levels.beats import TICKS, chords, rhythm
from pianobridge.levels.notes import Note

USUAL_BEAT, BEAT_DOUBT = 0.62, 0.33  # seconds, and the deviation of its logarithm
BEATS = np.geomspace(0.3, 1.5, 400)
CANDIDATES, TRIED_NOTES = 5, 400
# By how many standard errors the accents must speak for three beats, or for an upbeat.
AGAINST_THREE, AGAINST_UPBEAT = 0.7, 2.0
TELLING_BARS = 9  # more add no certainty: a style with off-beat accents has them throughout


@dataclass(frozen=True)
class Barring:
    ticks: np.ndarray  # of each note, from the first bar line
    lengths: np.ndarray  # in ticks, as played
    beat: Fraction  # in quarter notes
    beats: int  # in a bar
    meter: str
    tempo: float  # quarter notes a minute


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


def barring(notes: list[Note], bpm: float | None, time: tuple[int, int] | None) -> Barring:
    above, below = time or (None, 4)
    compound = above is not None and below >= 8 and above % 3 == 0
    grouped = 3 if compound else 1
    beat, beats = Fraction(4 * grouped, below), above and above // grouped
    seconds = np.array([note.on.time for note in notes])
    found = rhythm(
        seconds, float(60 * beat / bpm) if bpm else estimated_beat(notes, compound), compound
    )
    beats, unplayed = bar_lines(notes, found.ticks, beats)
    return Barring(
        found.ticks + unplayed * TICKS,
        (np.array([note.end for note in notes]) - seconds) / found.beat_seconds * TICKS,
        beat,
        beats,
        f"{above or beats}/{below}",
        bpm or round(float(60 * beat / np.median(found.beat_seconds))),
    )
