"""Tells a synth that feeds back into the microphone from a pianist who trills.

Both repeat a key fast and evenly. But a loop waits for our note and a pianist does not: so after a
long even run, one note is sent a little late, and only a loop's next strike is late too.
"""

from collections import deque
from dataclasses import dataclass, field
from statistics import median

from pianobridge.events import NoteOn

LONGEST_LOOP = 0.2  # seconds from strike to strike
SUSPECT_AFTER = 3.0
TRUSTED_FOR = 10.0  # after a test that the pianist passed
PROBE = 0.032
PROOFS = 5
FLOOD_NOTES, FLOOD_SECONDS = 400, 4.0  # more than two hands can play, glissandi included


@dataclass(slots=True)
class Run:
    last: float
    test_from: float
    intervals: deque[float] = field(default_factory=lambda: deque(maxlen=7))
    probed: bool = False
    proofs: int = 0


class FeedbackGuard:
    def __init__(self) -> None:
        self._runs: dict[int, Run] = {}
        self._recent: deque[float] = deque(maxlen=FLOOD_NOTES)

    def hold_back(self, event: NoteOn) -> float | None:
        """Seconds by which to delay this note, or None if the notes are running away."""
        self._recent.append(event.time)
        flooded = len(self._recent) == FLOOD_NOTES and event.time - self._recent[0] < FLOOD_SECONDS
        run = self._runs.get(event.note)
        if run is None or event.time - run.last > LONGEST_LOOP + PROBE * run.probed:
            run = self._runs[event.note] = Run(event.time, event.time + SUSPECT_AFTER)
        else:
            self._follow(run, event.time)
        if flooded or run.proofs >= PROOFS:
            self._runs.clear()
            self._recent.clear()
            return None
        return PROBE * run.probed

    @staticmethod
    def _follow(run: Run, time: float) -> None:
        interval, run.last = time - run.last, time
        if run.probed:
            run.probed = False
            if abs(interval - median(run.intervals) - PROBE) < PROBE / 2:
                run.proofs += 1
            else:
                run.proofs, run.test_from = 0, time + TRUSTED_FOR
        else:
            run.intervals.append(interval)
            run.probed = time >= run.test_from and abs(interval - median(run.intervals)) < PROBE / 2
