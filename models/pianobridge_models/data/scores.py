"""What to play: windows of real performances, and made-up passages that cover the rest."""

import numpy as np
from numpy.random import Generator

from pianobridge_models.notes import OFF, ON, PITCH, UP, VEL, Performance, sustained

CHORDS = (
    (0, 4, 7), (0, 3, 7), (0, 4, 7, 10), (0, 3, 7, 10), (0, 4, 7, 11), (0, 7), (0,), (0, 3, 6, 9),
    (0, 2, 7),
)  # fmt: skip
FIRST = -4.0  # seconds; what is struck earlier is no longer heard in a clip
FASTEST_REPEAT = 0.05


def random_pedal(rng: Generator, onsets: np.ndarray, last: float) -> np.ndarray:
    """Legato pedalling: lifted at an onset, pressed again just after."""
    spans, start, typical = [], FIRST - 2, rng.uniform(0.4, 2.5)
    while start < last:
        later = onsets[onsets > start + typical * rng.uniform(0.5, 1.5)]
        end = (later.min() if len(later) else last + 1) + rng.uniform(-0.02, 0.06)
        if rng.random() < 0.85:
            spans.append((start, end))
        start = end + rng.uniform(0.08, 0.3)
    return np.array(spans).reshape(-1, 2)


def performed(rng: Generator, piece: Performance, end: float) -> Performance:
    """A window of a piece, transposed, stretched in time and played a little differently."""
    # Centring on a note visits busy passages more often, and those are the hard ones.
    stretch = np.exp(rng.uniform(-0.3, 0.25))
    start = piece.notes[rng.integers(len(piece.notes)), ON] - rng.uniform(0, end) / stretch
    low, high = np.searchsorted(piece.notes[:, ON], start + np.array([FIRST, end + 1]) / stretch)
    near = (piece.pedal[:, 1] > start - 8) & (piece.pedal[:, 0] < start + 2 * end)
    window = Performance(piece.notes[low:high], piece.pedal[near])
    window = window.moved(start, 1 / stretch, int(rng.integers(-6, 7)))
    notes, pedal, count = window.notes, window.pedal, len(window.notes)
    length = (notes[:, UP] - notes[:, ON]) * rng.uniform(0.6, 1.1) * rng.lognormal(0, 0.15, count)
    notes[:, ON] += rng.normal(0, rng.uniform(0.003, 0.016), count)
    notes[:, UP] = notes[:, ON] + np.maximum(length, rng.uniform(0.025, 0.07, count))
    if count:
        notes[:, VEL] += 0.6 * (62 - notes[:, VEL].mean()) + rng.normal(0, 11)
        notes[:, VEL] += rng.normal(0, rng.uniform(2, 10), count)
    style = rng.random()
    if style < 0.12:
        pedal = pedal[:0]
    elif style < (0.3 if len(pedal) else 0.6):
        pedal = random_pedal(rng, notes[:, ON], end + 1)
    return playable(notes, pedal, end)


def improvised(rng: Generator, end: float) -> Performance:
    """Lone notes, block chords, octaves, runs, glissandi, trills and repeats, on any keys."""
    notes = np.array(
        [row for _ in range(rng.choice([1, 1, 2, 2, 3])) for row in voice(rng, end + 1)], float
    )
    notes = notes.reshape(-1, 5)
    return playable(
        notes,
        random_pedal(rng, notes[:, ON], end + 1) if rng.random() < 0.45 else np.zeros((0, 2)),
        end,
    )


def voice(rng: Generator, last: float) -> list[tuple[float, ...]]:
    gaps = {
        "single": (0.18, 2.0), "chord": (0.12, 1.5), "cluster": (0.18, 2.0),
        "run": (0.055, 0.25), "repeat": (0.058, 0.25), "glissando": (0.018, 0.06),
    }  # fmt: skip
    kind = rng.choice(list(gaps), p=[0.2, 0.32, 0.08, 0.16, 0.17, 0.07])
    gap = np.exp(rng.uniform(*np.log(gaps[kind])))
    time, pitch, loud = rng.uniform(FIRST, 1.5), int(rng.integers(21, 109)), rng.uniform(25, 108)
    legato, octaves = rng.uniform(0.25, 1.3), rng.random() < 0.25 and kind != "glissando"
    trill, step = rng.choice([0, 0, 0, 1, 2, 12]), rng.choice([-4, -2, -1, 1, 2, 4])
    spread = min(rng.uniform(0, 0.01), gap / 20)
    rows: list[tuple[float, ...]] = []
    pitches: list[int] = []
    while time < last:
        if kind == "run":
            step = -step if rng.random() < 0.12 or not 21 <= pitch + 2 * step <= 108 else step
            pitch += step + rng.integers(-1, 2)
            pitches = [pitch]
        elif kind == "glissando":
            step = abs(step) if pitch < 30 else -abs(step) if pitch > 102 else step
            pitch += np.sign(step)
            pitch += np.sign(step) * (pitch % 12 in (1, 3, 6, 8, 10))
            pitches = [pitch]
        elif kind == "repeat":
            pitch, trill, pitches = pitch + trill, -trill, [pitch]
        elif kind == "single":
            pitches = [int(rng.integers(21, 109))]
        elif kind == "cluster":
            pitches = list(rng.integers(21, 95) + rng.integers(0, 20, rng.integers(2, 6)))
        elif not pitches or rng.random() < 0.6:
            root, chord = int(rng.integers(24, 84)), CHORDS[rng.integers(len(CHORDS))]
            pitches = [root + i + 12 * o for o in range(3) for i in chord if rng.random() < 0.5]
        for p in sorted({*pitches, *(p + 12 for p in pitches if octaves)}):
            on = time + rng.normal(0, spread)
            up = on + max(0.03, gap * legato * rng.uniform(0.7, 1.2))
            rows.append((on, up, 0, p, loud + rng.normal(0, 8)))
        time += gap * rng.uniform(0.85, 1.2)
    return rows


def playable(notes: np.ndarray, pedal: np.ndarray, end: float) -> Performance:
    """Only what a real action can do, and only what is heard within the clip."""
    notes = notes[np.lexsort((notes[:, ON], notes[:, PITCH]))]
    too_soon = (np.diff(notes[:, PITCH]) == 0) & (np.diff(notes[:, ON]) < FASTEST_REPEAT)
    notes = notes[np.r_[True, ~too_soon][: len(notes)]]
    again = np.flatnonzero(np.diff(notes[:, PITCH]) == 0)
    notes[again, UP] = np.minimum(notes[again, UP], notes[again + 1, ON] - 0.02)
    notes[:, VEL] = notes[:, VEL].clip(12, 124)
    notes = sustained(notes, pedal).moved().notes
    return Performance(notes[(notes[:, OFF] > -1.5) & (notes[:, ON] < end + 0.01)], pedal)
