"""A hosted instrument: MIDI in, stereo blocks out."""

import numpy as np

from pianobridge.errors import BridgeError
from pianobridge_plugins.loading import first_line, load

BLOCK = 8192


class Instrument:
    def __init__(self, spec: str, rate: int) -> None:
        self._plugin, self._rate = load(spec, instrument=True), rate
        self.name: str = self._plugin.name
        for self._channels in (2, 1):
            try:
                self._plugin.process([], BLOCK / rate, rate, self._channels, BLOCK, reset=True)
                return
            except (ValueError, RuntimeError) as error:
                problem = first_line(error)
        raise BridgeError(f"{self.name} plays neither stereo nor mono ({problem}). Choose another.")

    def render(self, messages: list[bytes], frames: int) -> np.ndarray:
        """[frames, channels]. The messages come at the start: some plugins lose them elsewhere."""
        seconds = (frames + 0.5) / self._rate  # pedalboard rounds down
        timed = [(message, 0.0) for message in messages]
        return self._plugin.process(timed, seconds, self._rate, self._channels, BLOCK, False).T
