"""One hand's chords as written note values: lengths, rests, ties and triplets. Times are ticks."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pianobridge.levels.beats import TICKS

LEGATO = 0.6  # a note that lasts this share of the way to the next is written up to it
HALF, THIRD, SIXTH, EIGHTH = (TICKS // parts for parts in (2, 3, 6, 8))  # of a beat


@dataclass(frozen=True)
class Value:
    start: int
    end: int
    notes: list[int]  # indices; none for a rest
    tie: str | None
    triplet: int  # the length of one of the triplet's three units, or 0


def unmixed(ticks: np.ndarray) -> np.ndarray:
    """One voice cannot divide a beat in both two and three, so the nearer of them is taken."""
    beats = ticks // TICKS
    by_two, by_three = (unit * ((ticks + unit // 2) // unit) for unit in (EIGHTH, SIXTH))
    favours_three = np.bincount(beats, np.abs(by_two - ticks) - np.abs(by_three - ticks)) > 0
    return np.where(favours_three[beats], by_three, by_two)


class Voice:
    def __init__(self, ticks: np.ndarray, lengths: np.ndarray, bar: int, compound: bool) -> None:
        self._ticks, self._lengths = ticks if compound else unmixed(ticks), lengths
        self._bar, self._compound = bar, compound
        self._triplets: dict[int, int] = {}  # beat: its unit
        for tick in [] if compound else self._ticks.tolist():
            if tick % EIGHTH:
                self._triplets[tick // TICKS] = THIRD
        for tick in self._ticks.tolist():
            if tick % THIRD and tick // TICKS in self._triplets:
                self._triplets[tick // TICKS] = SIXTH

    def values(self, close: int) -> Iterator[Value]:
        position, (starts, firsts) = 0, np.unique(self._ticks, return_index=True)
        spans = pairwise([*starts.tolist(), close]), pairwise([*firsts.tolist(), len(self._ticks)])
        for (start, following), (first, last) in zip(*spans, strict=True):
            yield from self._rests(position, start)
            position = self._end(start, self._lengths[first:last].max(), following)
            cuts = self._cuts(start, position)
            ties = ["start", *["continue"] * (len(cuts) - 1), "stop"]
            for n, span in enumerate(pairwise([start, *cuts, position])):
                yield self._value(*span, list(range(first, last)), ties[n] if cuts else None)
        yield from self._rests(position, close)

    def _end(self, start: int, played: float, following: int) -> int:
        """At the hand's next chord, or if there is a clear rest, at a simple part of a beat."""
        if played >= LEGATO * (following - start) or following - start <= HALF:
            return following
        if played > LEGATO * TICKS:
            unit = TICKS
        else:
            unit = THIRD if self._compound else self._triplets.get(start // TICKS, HALF)
        end = unit * max(start // unit + 1, round((start + played) / unit + 0.2))
        return min(following, end, end if unit == TICKS else (start // TICKS + 1) * TICKS)

    def _cuts(self, start: int, end: int) -> list[int]:
        """A note is tied at the beats that it would otherwise hide, and at a triplet's end."""
        simple = not self._compound and end // TICKS not in self._triplets
        if simple and start % TICKS == 0 and end - start == TICKS + HALF:
            return []
        cuts = {-(-start // TICKS) * TICKS, end // TICKS * TICKS}
        for beat in (start // TICKS, end // TICKS):
            if self._triplets.get(beat) == SIXTH:
                cuts.add(beat * TICKS + HALF)
        return sorted(cut for cut in cuts if start < cut < end)

    def _rests(self, start: int, end: int) -> Iterator[Value]:
        while start < end:
            step = HALF if self._triplets.get(start // TICKS) == SIXTH else TICKS
            if start % self._bar == 0 and end - start >= self._bar:
                step = self._bar
            stop = min(end, (start // step + 1) * step)
            yield self._value(start, stop, [], None)
            start = stop

    def _value(self, start: int, end: int, notes: list[int], tie: str | None) -> Value:
        unit = self._triplets.get(start // TICKS, 0)
        return Value(start, end, notes, tie, unit if end - start < 3 * unit else 0)
