"""What a windowed model's file says about running it. Lengths are in the model's own frames."""

from dataclasses import dataclass

from pianobridge.spectra import HOP, RATE


@dataclass(frozen=True)
class WindowSettings:
    hop: int  # samples
    lowest_hz: float
    margin: int  # at each end of a window, heard only as context
    threshold: float
    smoothing: float = 0.0  # sigma, for a model whose notes are peaks
    shift: float = 0.0  # seconds, added to each peak's time
    format: int = 2

    def __post_init__(self) -> None:
        if not (
            self.hop in range(HOP, 9 * HOP, HOP)
            and self.margin in range(1, 1000)
            and 0 < self.threshold < 1
            and 0 <= self.smoothing <= 2
            and abs(self.shift) < 0.15
        ):
            raise ValueError("a setting is out of range")

    @property
    def hop_seconds(self) -> float:
        return self.hop / RATE
