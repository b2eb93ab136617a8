"""The length of a training clip. Time zero is the end of its first frame."""

from typing import Any

from pianobridge.spectra import HOP, RATE

FRAMES = 512  # in a clip for the causal network
LEAD_IN = 8192  # samples ahead of time zero, so that the room already rings
SAMPLES = LEAD_IN + (FRAMES - 1) * HOP


def sample_at(seconds: Any) -> Any:
    return LEAD_IN + seconds * RATE


def end_seconds(samples: int) -> float:
    return (samples - LEAD_IN) / RATE
