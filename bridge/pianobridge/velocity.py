"""A strike's velocity, from its loudness and its tone.

Loudness is precise, but a soft player and a low gain sound much alike. So the input is taken to be
at a usual level, or the calibrated one, and that belief moves in only two ways: at once, as far as
needed to keep the playing off either end of the scale; and over many hundreds of notes, towards
what their tone says. A pianissimo therefore opens soft and stays soft.
"""

import math
from collections import deque

from pianobridge.heads import DB_PER_VELOCITY, KEYS, LEVEL, LEVEL_SPAN_DB, VELOCITY

LOUDNESS_WEIGHT, TONE_WEIGHT, USUAL_TONE = 0.8, 0.44, 70
TREBLE_LIFT = 0.07  # velocity a key: the same blow sounds softer higher up
SOFTEST, LOUDEST = 10, 128  # the loudness that all but a few notes should lie between
STRAYS = 0.03  # the share of notes that may lie outside at each end
MEMORY_NOTES = 400
# Of a very young note the network hedges towards the level that it expects after the leveller. That
# would make soft notes louder after loud ones, so it is undone.
EXPECTED_DB, HEDGING, SURE_HOPS = 6.0, 0.5, 8
USUAL_DB = 0.0  # at which a mezzo-forte note arrives about 34 dB under full scale


class Velocities:
    def __init__(self, level_db: float | None = None) -> None:
        self._believed = (USUAL_DB if level_db is None else level_db) / DB_PER_VELOCITY
        self._recent: deque[float] = deque(maxlen=MEMORY_NOTES)
        self._by_tone, self._notes = 0.0, 0

    @property
    def level_db(self) -> float:
        """How loud a mezzo-forte note arrives, going by the tone of all notes so far."""
        return self._by_tone * DB_PER_VELOCITY

    def of(self, key: int, logits: list[float], gain_db: float, age_hops: float) -> int:
        tone = 63.5 * (1 + math.tanh(logits[VELOCITY] / 2))
        levelled_db = logits[LEVEL] * LEVEL_SPAN_DB
        levelled_db += HEDGING * max(0, 1 - age_hops / SURE_HOPS) * (levelled_db - EXPECTED_DB)
        loudness = 64 + (levelled_db - gain_db) / DB_PER_VELOCITY + TREBLE_LIFT * (key - KEYS / 2)
        self._notes += 1
        self._by_tone += (loudness - tone - self._by_tone) / self._notes
        self._believed += (loudness - tone - self._believed) / (MEMORY_NOTES * 2)
        self._recent.append(loudness)
        ranked, strays = sorted(self._recent), int(STRAYS * len(self._recent))
        offset = max(min(self._believed, ranked[strays] - SOFTEST), ranked[-1 - strays] - LOUDEST)
        harder = LOUDNESS_WEIGHT * (loudness - offset - 64) + TONE_WEIGHT * (tone - USUAL_TONE)
        return min(127, max(1, round(64 + harder)))
