"""Renders the clip that `pianobridge demo` plays: seven bars written for the purpose.

python -m pianobridge_models.demo_clip FluidR3_GM.sf2
"""

import sys
from pathlib import Path

import numpy as np
import soundfile

from pianobridge.assets import DEMO_CLIP, DEMO_NOTES
from pianobridge_models.notes import Performance, sustained
from pianobridge_models.sound import synthesised, write_midi

BEAT = 0.2
ACCOMPANIMENT = ((48, 55, 64), (47, 55, 62), (45, 52, 60), (41, 48, 57), (43, 52, 60), (43, 50, 59))
MELODY = ((76, 79, 84), (83, 79, 74), (72, 76, 81), (77, 81, 74), (76, 72, 79), (77, 74, 71))
LAST_CHORD = (36, 55, 64, 72)


def demo_score() -> Performance:
    rows = []
    for bar, (low, high) in enumerate(zip(ACCOMPANIMENT, MELODY, strict=True)):
        for step in range(3):
            on, swell = 0.4 + (6 * bar + 2 * step) * BEAT, 7 * min(bar, 8 - bar)
            rows.append((on, on + 1.7 * BEAT, 0, low[step], 52 + swell))
            rows.append((on + BEAT, on + 2.7 * BEAT, 0, high[step], 68 + swell))
    on = 0.4 + (6 * len(MELODY) + 1) * BEAT
    rows += [(on + 0.05 * i, on + 1.3, 0, pitch, 76) for i, pitch in enumerate(LAST_CHORD)]
    return sustained(np.array(rows), np.zeros((0, 2)))


if __name__ == "__main__":
    audio = synthesised(demo_score(), Path(sys.argv[1]), 48000)[: 48000 * 19 // 2]
    soundfile.write(DEMO_CLIP, 0.4 * audio / np.abs(audio).max(), 48000, "OPUS", format="OGG")
    write_midi(demo_score(), DEMO_NOTES)
