"""What one run is asked to do, beyond the settings."""

from dataclasses import dataclass, field
from pathlib import Path

from pianobridge.settings import Settings


@dataclass(frozen=True)
class Plan:
    settings: Settings = field(default_factory=Settings)
    input_file: Path | None = None
    input_instrument: str | None = None
    input_midi: str | None = None  # the file or port that plays the input instrument
    virtual_input: str | None = None
    raw_rate: int = 48000
    raw_format: str = "s16"
    raw_channels: int = 1
    exact_input: bool = False  # once an input has been found, no other will do
    no_port: bool = False
    muted: bool = False
    duration: float | None = None
