"""Decides from the network's onset ages when a key was struck. Times here are in hops."""

import math
from dataclasses import dataclass
from operator import mul

from pianobridge.errors import BridgeError
from pianobridge.heads import AGES, KEYS
from pianobridge.listener import Frame
from pianobridge.model import ModelSettings

REFRACTORY = 5  # no action repeats a key faster
SETTLED = 8  # the age by which a note has shown itself
YOUNGEST = 1.0  # any sooner, and a note's velocity is mostly a guess from the notes before it
STUDIO_DELAY = 13
HINT = 0.15  # the certainty from which studio mode starts to watch a key
NEAR = 3  # ages this close to an estimate speak of the same strike


@dataclass(slots=True)
class Strike:
    key: int
    time: float
    logits: list[float]
    gain_db: float


def eased(certainty: float, sensitivity: float) -> float:
    """Sensitivity 0.5 leaves a threshold as tuned; 0 and 1 move its odds eightfold."""
    if not 0 <= sensitivity <= 1:
        raise BridgeError(f"A sensitivity of {sensitivity} is not between 0 and 1.")
    odds = certainty / (1 - certainty) * 64 ** (0.5 - sensitivity)
    return odds / (1 + odds)


def evidence(ages: list[float], first: int, last: int) -> tuple[float, float]:
    """The probability of an age from `first` up to `last`, and the mean of those ages."""
    chances = ages[first:last]
    total = sum(chances)
    return total, sum(map(mul, chances, range(first, last))) / (total or 1)


class LiveStrikes:
    """A strike counts the moment it is sure enough: clear ones at once, doubtful ones later."""

    delay = 0

    def __init__(self) -> None:
        self._last = [-1e9] * KEYS

    def tune(self, tuned: ModelSettings, sensitivity: float) -> None:
        self.set_thresholds(
            eased(tuned.live_early, sensitivity), eased(tuned.live_late, sensitivity)
        )

    def set_thresholds(self, early: float, late: float) -> None:
        self._needed = [late + (early - late) * max(0, 1 - age / SETTLED) for age in range(AGES)]
        self._unstruck = 1 - min(early, late)

    def step(self, frame: Frame) -> list[Strike]:
        found = []
        for key in (frame.ages[:, AGES] <= self._unstruck).nonzero()[0].tolist():
            fresh = min(AGES, int(frame.number - self._last[key] - REFRACTORY + 0.5))
            if fresh > 0:
                certainty, age = evidence(frame.ages[key].tolist(), 0, fresh)
                if certainty >= self._needed[round(age)] and age >= YOUNGEST:
                    self._last[key] = frame.number - age - 0.5
                    found.append(
                        Strike(key, self._last[key], frame.logits[key].tolist(), frame.gain_db)
                    )
        return found

    def flush(self) -> list[Strike]:
        return []

    def moved(self, strike: Strike) -> None:
        self._last[strike.key] = max(self._last[strike.key], strike.time)


@dataclass(slots=True)
class Watched:
    strike: Strike
    certainty: float
    open: bool = True


class StudioStrikes:
    """Watches each hint of a strike, and judges it in the last hop before it is due to leave.

    Simply looking late would lose fast repeats, because a new strike resets the key's age.
    """

    delay = STUDIO_DELAY

    def __init__(self) -> None:
        self._hints = LiveStrikes()
        self._watched: list[Watched] = []
        self._last = [-1e9] * KEYS

    def tune(self, tuned: ModelSettings, sensitivity: float) -> None:
        self._needed = eased(tuned.studio, sensitivity)
        self._hints.set_thresholds(min(HINT, self._needed), min(HINT, self._needed))

    def step(self, frame: Frame) -> list[Strike]:
        for hint in self._hints.step(frame):
            for watched in self._watched:
                watched.open &= watched.strike.key != hint.key
            self._watched.append(Watched(hint, 0.0))
        for watched in self._watched:
            if watched.open:
                self._review(watched, frame)
        horizon = frame.number - STUDIO_DELAY
        for watched in self._watched:
            watched.strike.time = max(watched.strike.time, horizon)
        return self._judged(horizon + 1) if self._watched else []

    def flush(self) -> list[Strike]:
        """Judges what is still being watched, because no more audio will come."""
        return self._judged(math.inf)

    def _review(self, watched: Watched, frame: Frame) -> None:
        strike = watched.strike
        expected = round(frame.number - strike.time - 0.5)
        ages = frame.ages[strike.key].tolist()
        first = max(0, expected - NEAR)
        certainty, age = evidence(ages, first, min(AGES, expected + NEAR + 1))
        # A later strike on the same key hides this one without disproving it.
        certainty /= max(1e-3, 1 - sum(ages[: max(0, expected - REFRACTORY + 1)]))
        watched.certainty += (certainty - watched.certainty) * (0.3 if watched.certainty else 1)
        if certainty > HINT / 2:
            strike.time = frame.number - age - 0.5
            strike.logits, strike.gain_db = frame.logits[strike.key].tolist(), frame.gain_db
            self._hints.moved(strike)

    def _judged(self, before: float) -> list[Strike]:
        found, waiting = [], []
        for watched in self._watched:
            strike = watched.strike
            if strike.time >= before:
                waiting.append(watched)
            elif (
                watched.certainty >= self._needed
                and strike.time >= self._last[strike.key] + REFRACTORY - 1
            ):
                self._last[strike.key] = strike.time
                found.append(strike)
        self._watched = waiting
        return found
