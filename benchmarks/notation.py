"""How many notes of real scores, played steadily, are written back where they stood.

python -m benchmarks.notation [JITTER_MS [SWAY_PERCENT]]
"""

import sys

import numpy as np

from benchmarks.scores import HELD_OUT, Score, read_scores
from pianobridge.events import NoteOn
from pianobridge.levels.beats import TICKS
from pianobridge.levels.notes import Note
from pianobridge.levels.pulse import barring
from pianobridge.parsers import meter


def report(score: Score, jitter: float, sway: float) -> np.ndarray:
    """Counts of notes: all, right within the beat, and right within the bar."""
    times = score.played(jitter=jitter, sway=sway)
    order, ends = np.argsort(times), times + 0.9 * score.lengths * 60 / score.tempo
    notes = [Note(NoteOn(score.pitches[i], 64, times[i], 0), ends[i]) for i in order]
    bars, guessed = barring(notes, score.tempo, meter(score.meter)), barring(notes, None, None)
    off = (bars.ticks - score.quarters[order] / float(bars.beat) * TICKS).round()
    counts = np.array([len(off), sum(off % TICKS == 0), sum(off % (bars.beats * TICKS) == 0)])
    print(
        f"{score.name:36}{counts[0]:5} notes  beat {counts[1] / counts[0]:6.1%}  "
        f"bar {counts[2] / counts[0]:6.1%}  {score.meter} at {score.tempo:3}, "
        f"estimated as {guessed.meter} at {guessed.tempo}"
    )
    return counts


def main(jitter_ms: float = 15, sway_percent: float = 2) -> None:
    counts = sum(report(s, jitter_ms / 1000, sway_percent / 100) for s in read_scores(HELD_OUT))
    print(f"all: beat {counts[1] / counts[0]:.1%}, bar {counts[2] / counts[0]:.1%}")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
