"""A chain of effects on one channel, with its delay taken out of the sample count."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pedalboard

from pianobridge.errors import BridgeError
from pianobridge_plugins.loading import first_line, load

BLOCK = 8192  # a plugin is set up again whenever it meets a larger block than before
MAX_LATENCY_SECONDS = 0.5


def channels_for(plugin: Any, rate: int) -> int:
    for channels in (1, 2):
        try:
            plugin.process(np.zeros((channels, BLOCK), np.float32), rate, BLOCK, reset=True)
            return channels
        except (ValueError, RuntimeError) as error:
            problem = first_line(error)
    name = getattr(plugin, "name", type(plugin).__name__)
    raise BridgeError(
        f"{name} takes neither mono nor stereo at {rate} Hz ({problem}). Leave it out."
    )


class Effects:
    def __init__(self, specs: Sequence[str], rate: int) -> None:
        plugins = [load(spec, instrument=False) for spec in specs]
        widths = [(channels_for(plugin, rate), plugin) for plugin in plugins]
        for plugin in plugins:
            plugin.reset()
        self._stages = [
            (channels, pedalboard.Chain([plugin for _, plugin in run]))
            for channels, run in groupby(widths, key=lambda pair: pair[0])
        ]
        # pedalboard withholds as many samples as the plugins delay, so a second of silence both
        # measures that and fills them.
        self._rate, self._filling = rate, 0
        self.latency = self._filling = max(0, rate - len(self.process(np.zeros(rate, np.float32))))
        if self.latency > MAX_LATENCY_SECONDS * rate:
            raise BridgeError(
                f"The plugins delay the sound by over {MAX_LATENCY_SECONDS} s, too long to play "
                "through. Leave out the one that looks ahead or shifts pitch."
            )

    def process(self, samples: np.ndarray) -> np.ndarray:
        """Output sample n belongs to input sample n, and so comes out `latency` samples late."""
        for channels, chain in self._stages:
            if not len(samples):
                break
            if channels == 1:
                samples = chain.process(samples, self._rate, BLOCK, False)
            else:
                samples = chain.process(
                    np.stack([samples, samples]), self._rate, BLOCK, False
                ).mean(0)
        dropped = min(self._filling, len(samples))
        self._filling -= dropped
        return samples[dropped:]
