"""A strike's velocity, from its tone and its loudness.

Tone alone says how hard a key was struck whatever the input level, but coarsely. Loudness is
precise, but only once we know how loud this piano is through this microphone. So the tone of the
notes so far calibrates the loudness, ever more slowly: after a few bars it no longer moves with
the music, and a long pianissimo stays soft.
"""

import math

from pianobridge.heads import DB_PER_VELOCITY, LEVEL, LEVEL_SPAN_DB, VELOCITY

TONE_SHARE = 0.35
MEMORY_NOTES = 600
CALIBRATION_NOTES = 100


def sigmoid(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


class Velocities:
    def __init__(self, level_db: float | None = None) -> None:
        """`level_db` is an earlier calibration, trusted until the playing plainly disagrees."""
        self._offset = (level_db or 0) / DB_PER_VELOCITY - 64  # loudness less tone, as a velocity
        self._notes = 0 if level_db is None else CALIBRATION_NOTES

    @property
    def level_db(self) -> float:
        """How loud a mezzo-forte note arrives; 0 is about 34 dB under full scale."""
        return (self._offset + 64) * DB_PER_VELOCITY

    def of(self, logits: list[float], gain_db: float) -> int:
        tone = 127 * sigmoid(logits[VELOCITY])
        loudness = (logits[LEVEL] * LEVEL_SPAN_DB - gain_db) / DB_PER_VELOCITY
        self._notes += 1
        self._offset += (loudness - tone - self._offset) / min(self._notes, MEMORY_NOTES)
        velocity = TONE_SHARE * tone + (1 - TONE_SHARE) * (loudness - self._offset)
        return min(127, max(1, round(velocity)))
