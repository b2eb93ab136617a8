"""Turns the engine's meter readings into advice."""

import math
import sys
from collections.abc import Iterator

from pianobridge.daemon.messages import Meter

SILENT_SECONDS, QUIET_SECONDS = 4.0, 30.0
CLIPPING = 0.999
QUIET_DB = -60.0
SILENCE = (
    "The input is digital silence. Check --input and --input-channels, and that it is not muted."
)
if sys.platform == "darwin":
    SILENCE += " Allow your terminal under System Settings > Privacy & Security > Microphone."
QUIET = f"Nothing has been louder than {QUIET_DB:.0f} dB. If you played, turn the gain up."
CLIPS = "The input is clipping. Turn its gain down."


def decibels(peak: float) -> float:
    return 20 * math.log10(peak) if peak > 1e-6 else -120.0


class Health:
    def __init__(self) -> None:
        self.peak, self.load, self.hops, self.late_hops = 0.0, 0.0, 0, 0
        self.loudest, self._seconds = 0.0, 0.0

    def update(self, meter: Meter) -> Iterator[str]:
        passed, self._seconds = meter.seconds - self._seconds, meter.seconds
        self.peak = meter.peak if math.isfinite(meter.peak) else 1.0
        self.loudest = max(self.loudest, self.peak)
        self.hops += meter.hops
        self.late_hops += meter.late_hops
        if passed > 0:
            self.load += 0.3 * (meter.busy_seconds / passed - self.load)
        if self.peak >= CLIPPING:
            yield CLIPS
        if not self.loudest and meter.seconds - passed <= SILENT_SECONDS < meter.seconds:
            yield SILENCE
        if (
            -120 < decibels(self.loudest) < QUIET_DB
            and meter.seconds - passed <= QUIET_SECONDS < meter.seconds
        ):
            yield QUIET
