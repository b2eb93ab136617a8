"""The length of a training clip. Time zero is the end of its first frame."""

from typing import Any

from pianobridge.spectra import HOP, RATE

FRAMES = 512
LEAD_IN = 8192  # samples ahead of time zero, so that the room already rings
SAMPLES = LEAD_IN + (FRAMES - 1) * HOP
END_SECONDS = (FRAMES - 1) * HOP / RATE


def sample_at(seconds: Any) -> Any:
    return LEAD_IN + seconds * RATE
