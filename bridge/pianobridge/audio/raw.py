"""Raw samples on standard input as the source."""

import os
import time
from collections.abc import Iterator
from threading import Event

import numpy as np

from pianobridge.audio.source import Deliver, Source, chosen_columns
from pianobridge.daemon.plan import Plan
from pianobridge.daemon.shared import RING_FLOATS, Header

FORMATS = {"s16": ("<i2", 2.0**-15), "s32": ("<i4", 2.0**-31), "f32": ("<f4", 1.0)}
AHEAD_SECONDS = 0.1


def raw_blocks(
    descriptor: int, sample_format: str, channels: int, most: int
) -> Iterator[np.ndarray]:
    """Whatever has arrived, up to `most` whole frames at a time."""
    dtype, scale = FORMATS[sample_format]
    frame_bytes, waiting = np.dtype(dtype).itemsize * channels, b""
    while data := os.read(descriptor, most * frame_bytes):
        waiting += data
        if whole := len(waiting) - len(waiting) % frame_bytes:
            yield (
                np.frombuffer(waiting[:whole], dtype).reshape(-1, channels).astype(np.float32)
                * scale
            )
            waiting = waiting[whole:]


class RawSource(Source):
    """Has no clock but its samples, so it loses none: a fast writer is made to wait."""

    paced = False

    def __init__(self, plan: Plan) -> None:
        self._plan, self.name, self.rate = plan, "standard input", plan.raw_rate
        self._columns = chosen_columns(plan.settings.input_channels, plan.raw_channels, self.name)
        self.channels = len(self._columns)

    def run(self, deliver: Deliver, header: Header, stopping: Event) -> None:
        position, most = max(0, header.written), int(AHEAD_SECONDS * self.rate)
        half_ring = RING_FLOATS / self.channels / self.rate / 2
        for block in raw_blocks(0, self._plan.raw_format, self._plan.raw_channels, most):
            header.origin = time.perf_counter() - (position + len(block)) / self.rate
            deliver(block[:, self._columns], position)
            position += len(block)
            while position / self.rate > min(
                header.heard_seconds + AHEAD_SECONDS + header.spread,
                header.kept_seconds + half_ring,
            ):
                if stopping.wait(0.001):
                    return
            if stopping.is_set():
                return
