"""Passages that transcribers get wrong, for tests and benchmarks. Nothing is trained on these."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pianobridge_models.notes import Performance, sustained

UNSEEN_FONT = Path("/usr/share/sounds/sf2/TimGM6mb.sf2")
WHITE_KEYS = [key for key in range(48, 97) if key % 12 not in (1, 3, 6, 8, 10)]


def in_turn(
    keys: Sequence[int], per_second: float, velocity: int | Sequence[int] = 80, held: float = 0.6
) -> Performance:
    """One key after another from half a second in, each down for the share `held` of its turn."""
    on = 0.5 + np.arange(len(keys)) / per_second
    columns = (on, on + held / per_second, on, keys, np.resize(velocity, len(keys)))
    return sustained(np.column_stack(columns), np.zeros((0, 2)))


FAST = {
    **{f"key {key}, 12 a second": in_turn([key] * 24, 12) for key in (48, 60, 69, 84)},
    **{
        f"trill on {a} and {b}": in_turn([a, b] * 16, 14, held=0.9)
        for a, b in ((55, 57), (64, 65), (79, 81))
    },
    "glissando up": in_turn(WHITE_KEYS, 30, held=1.2),
    "glissando down": in_turn(WHITE_KEYS[::-1], 30, held=1.2),
}
