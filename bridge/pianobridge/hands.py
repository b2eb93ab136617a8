"""Which hand struck a note, judged from that note and the earlier ones alone.

A few readings of the playing so far are kept, each with its cost. A note gets the hand that most
of them favour, and is never asked about again; but a later note can still change which reading
leads, so one wrong answer does not lead to more.
"""

import math
from typing import NamedTuple

READINGS = 8
TOGETHER = 0.06  # seconds within which notes are one chord
HINDSIGHT = 24  # notes
HOLDING = 3.0  # the cost of playing with a hand whose last chord goes on sounding
LEGATO = 0.12  # seconds of overlap that do not count as that


class Costs(NamedTuple):
    """In nats, with pitches in semitones. `benchmarks.hands --fit` finds them."""

    middle: float = 58.6  # the pitch that either hand is as likely to play
    side: float = 0.017  # for each semitone into the other hand's half
    leap: float = 0.11  # for each semitone outside the hand's last chord, at once
    straying: float = 0.29  # for each semitone from where the hand has been of late
    reach: float = 12.7
    stretch: float = 1.55  # for each semitone of a chord beyond `reach`
    crossing: float = 4.0  # for passing the other hand's last chord, at once
    joining: float = 0.2  # for each note that is already in the chord
    resting: float = 1.37  # for a hand that did not play the latest notes
    fading: float = 1.4  # seconds over which a hand's last chord ceases to matter
    following: float = 0.083  # how far a hand's place moves towards each note, at least


class Hand(NamedTuple):
    place: float
    doubt: float  # how far the next note moves it: at first, most of the way
    low: int  # of its last chord
    high: int
    notes: int = 0
    time: float = -math.inf
    until: float = -math.inf


class Reading(NamedTuple):
    cost: float
    left: Hand
    right: Hand
    choices: int  # a bit for each recent note, set for the left hand; the latest is the lowest


class Hands:
    def __init__(self, costs: Costs | None = None) -> None:
        self._costs = costs or Costs()
        self._readings = [Reading(0.0, Hand(52, 0.7, 52, 52), Hand(70, 0.7, 70, 70), 0)]

    def is_left(self, pitch: int, time: float, end: float = -math.inf) -> bool:
        readings, balance, best = [], 0.0, self._readings[0].cost
        for cost, left, right, choices in self._readings:
            by_left, moved_left = self._played(left, right, -1, pitch, time, end)
            by_right, moved_right = self._played(right, left, 1, pitch, time, end)
            choices = (choices << 1) % (2 << HINDSIGHT)
            readings.append(Reading(cost - best + by_left, moved_left, right, choices + 1))
            readings.append(Reading(cost - best + by_right, left, moved_right, choices))
            balance += math.exp(-readings[-2].cost) - math.exp(-readings[-1].cost)
        self._readings = sorted(readings)[:READINGS]
        return balance > 0

    def in_hindsight(self, notes: list[tuple[int, float, float]]) -> list[bool]:
        """For whole notes (pitch, start, end), each judged once some more have been played."""
        found: list[bool] = []
        for number, note in enumerate(notes):
            self.is_left(*note)
            ages = range(min(number, HINDSIGHT), -1, -1)
            found[number - ages[0] :] = [bool(self._readings[0].choices >> age & 1) for age in ages]
        return found

    def _played(
        self, hand: Hand, other: Hand, side: int, pitch: int, time: float, end: float
    ) -> tuple[float, Hand]:
        """The cost of `hand` playing the note, and the hand afterwards. The right's side is 1."""
        c, gap = self._costs, abs(time - hand.time)
        low, high = min(hand.low, pitch), max(hand.high, pitch)
        cost = c.side * side * (c.middle - pitch)
        cost += c.straying * abs(pitch - hand.place) / (1 + min(gap, 60) / (8 * c.fading))
        cost += c.leap * (high - low - hand.high + hand.low) / (1 + gap / c.fading)
        if pitch <= other.high if side > 0 else pitch >= other.low:
            cost += c.crossing / (1 + abs(time - other.time) / c.fading)
        place = hand.place + hand.doubt * (pitch - hand.place)
        doubt = max(c.following, hand.doubt / (1 + hand.doubt))
        if gap < TOGETHER:
            cost += c.joining * hand.notes + c.stretch * max(0, high - low - c.reach)
            return cost, Hand(
                place, doubt, low, high, hand.notes + 1, hand.time, max(end, hand.until)
            )
        cost += HOLDING * (hand.until > time + LEGATO)
        cost += c.resting * (hand.time < other.time - TOGETHER)
        return cost, Hand(place, doubt, pitch, pitch, 1, time, end)
