"""Frame-by-frame targets for a clip."""

import numpy as np

from pianobridge.heads import AGES, KEYS, LOWEST_NOTE
from pianobridge.spectra import HOP_SECONDS
from pianobridge_models.data.timing import FRAMES
from pianobridge_models.network import HINDSIGHT
from pianobridge_models.notes import ON, PITCH, VEL, Performance


def frame_labels(score: Performance, levels_db: np.ndarray) -> dict[str, np.ndarray]:
    """Arrays [KEYS, FRAMES], and the pedal as [FRAMES]. A level that is not known is NaN."""
    age = np.full((KEYS, FRAMES), AGES, np.int8)
    velocity, level = np.zeros((2, KEYS, FRAMES), np.float32)
    sounding, sounded, held = np.zeros((3, KEYS, FRAMES), bool)
    pedal = np.zeros(FRAMES, bool)
    frames = np.ceil(score.notes[:, :PITCH] / HOP_SECONDS).astype(int)
    for i in np.argsort(score.notes[:, ON]):
        key, (on, up, off) = int(score.notes[i, PITCH]) - LOWEST_NOTE, frames[i]
        recent = np.arange(max(on, 0), min(on + AGES, FRAMES))
        age[key, recent] = recent - on
        velocity[key, recent], level[key, recent] = score.notes[i, VEL] / 127, levels_db[i]
        sounding[key, max(on, 0) : max(off, 0)] = True
        sounded[key, max(on + HINDSIGHT, 0) : max(off + HINDSIGHT, 0)] = True
        held[key, max(on, 0) : max(up, 0)] = True
    for start, end in np.ceil(score.pedal / HOP_SECONDS).astype(int).clip(0):
        pedal[start:end] = True
    return {"age": age, "velocity": velocity, "level_db": level, "sounding": sounding,
            "sounded": sounded, "held": held, "pedal": pedal}  # fmt: skip
