"""Puts each strike on a grid of beats, following a tempo that may sway.

Several readings of the rhythm are kept, each with a Kalman filter for where the beat is and how
long it lasts. The one that best explains the timing with the simplest rhythm wins.
"""

from dataclasses import dataclass

import numpy as np

TICKS = 24  # to a beat
# The cost, in nats, of a strike at each tick of a beat that divides in two, and in three.
SIMPLE = {0: 0, 12: 0.7, 6: 1.6, 18: 1.4, 8: 2.6, 16: 2.6, 4: 4, 20: 4} | dict.fromkeys(
    (3, 9, 15, 21), 4
)
COMPOUND = {0: 0, 8: 0.8, 16: 0.7, 4: 1.8, 12: 1.7, 20: 1.6} | dict.fromkeys(range(2, 24, 4), 4)
MIXING = 5.0  # for halves and thirds within one beat
CHANGING = 0.7  # for a step unlike the one before
SPREAD = 2.5  # for taking two strikes as one chord
UPBEAT = 3.0  # how many times as much it costs to begin off the beat
TOGETHER = 0.04  # seconds within which strikes are one chord for certain
JITTER = 0.018  # seconds
SWAY, TEMPO_DOUBT, MOST_SWAY = 0.015, 0.02, 0.2  # shares of a beat
READINGS, CHOICES = 24, np.arange(-3, 3)


@dataclass(frozen=True)
class Rhythm:
    ticks: np.ndarray  # of each strike, from the first one's beat
    beat_seconds: np.ndarray  # at each strike
    cost: float  # for each chord


def chords(seconds: np.ndarray) -> np.ndarray:
    """The number of each strike's chord. `seconds` is in order."""
    numbers, number, began, last = [], -1, -np.inf, -np.inf
    for time in seconds.tolist():
        if time - last > TOGETHER or time - began > 1.7 * TOGETHER:
            number, began = number + 1, time
        numbers.append(number)
        last = time
    return np.array(numbers, int)


def rhythm(seconds: np.ndarray, beat_seconds: float, compound: bool = False) -> Rhythm:
    chord = chords(seconds)
    times = np.bincount(chord, seconds) / np.bincount(chord)
    grid, prices = np.array(sorted((COMPOUND if compound else SIMPLE).items())).T
    grid = grid.astype(int)

    # For each reading: its tick and last step; when that tick was; the beat; their covariance.
    tick, step, cost = grid, 0 * grid, UPBEAT * prices
    now, beat = np.full(len(grid), times[0]), np.full(len(grid), beat_seconds)
    nn, nb, bb = JITTER**2 + 0 * now, 0 * now, (TEMPO_DOUBT * beat) ** 2
    trail = [(tick, beat, tick)]
    for time in times[1:]:
        expected = tick + (time - now) / beat * TICKS
        nearest = expected // TICKS * len(grid) + np.searchsorted(grid, expected % TICKS)
        whole, place = np.divmod((nearest.astype(int)[:, None] + CHOICES).ravel(), len(grid))
        parent, new = np.arange(len(tick)).repeat(len(CHOICES)), whole * TICKS + grid[place]
        old = tick[parent]
        new = np.maximum(new, old)
        now, beat, nn, nb, bb = (a[parent] for a in (now, beat, nn, nb, bb))
        beats, drift = (new - old) / TICKS, (SWAY * beat_seconds) ** 2
        nn = nn + 2 * beats * nb + beats**2 * bb + drift * (beats + beats**3 / 3)
        nb, bb = nb + beats * bb + drift * beats**2 / 2, bb + drift * beats
        error, variance = time - now - beats * beat, nn + JITTER**2
        surprise = 3.5 * np.log1p(error**2 / variance / 6)  # heavy-tailed: players do stumble
        mixed = (
            (new // TICKS == old // TICKS) & (np.gcd(new, old) % 3 > 0) & (np.gcd(new, old) % 4 > 0)
        )
        price = (
            prices[place]
            + MIXING * (mixed & (not compound))
            + CHANGING * (new - old != step[parent])
        )
        cost = (
            cost[parent]
            + surprise
            + 0.5 * np.log(variance / JITTER**2)
            + np.where(new > old, price, SPREAD)
        )
        trusted = error / variance / (1 + np.maximum(0, error**2 / variance - 4) / 6)
        now = now + beats * beat + nn * trusted
        beat = (beat + nb * trusted).clip(
            beat_seconds / (1 + MOST_SWAY), beat_seconds * (1 + MOST_SWAY)
        )
        beat += (beat_seconds - beat) * np.minimum(1, 0.05 * beats)
        nn, nb, bb = nn - nn**2 / variance, nb - nn * nb / variance, bb - nb**2 / variance
        order = np.argsort(cost)
        kept = order[np.sort(np.unique(new[order], return_index=True)[1])[:READINGS]]
        step = np.where(new > old, new - old, step[parent])[kept]
        tick, cost, now, beat, nn, nb, bb = (a[kept] for a in (new, cost, now, beat, nn, nb, bb))
        trail.append((tick, beat, parent[kept]))

    best, path = int(cost.argmin()), []
    for tick, beat, parent in reversed(trail):
        path.append((tick[best], beat[best]))
        best = parent[best]
    ticks, lengths = np.array(path[::-1]).T
    return Rhythm(ticks.astype(int)[chord], lengths[chord], float(cost.min()) / len(times))
