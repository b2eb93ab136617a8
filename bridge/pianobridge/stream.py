"""Steps the network through one stream of audio."""

import math

import numpy as np
from onnxruntime import InferenceSession, OrtValue

from pianobridge.heads import AGES, KEYS, OUTPUTS
from pianobridge.spectra import POWER_FLOOR

DTYPES = {"tensor(float)": np.float32, "tensor(uint8)": np.uint8}


class Stream:
    """Each of the network's states lives in a ring that ONNX Runtime reads and writes in place.

    One binding for each position of the rings is made ahead, so a step allocates nothing. In a step
    of several frames, a state with a shorter delay is its own input: the two bindings overlap. That
    is sound because the graph joins past and present only after it has made the present.
    """

    def __init__(
        self,
        session: InferenceSession,
        delays: tuple[int, ...],
        spectra: np.ndarray,
        silence: list[np.ndarray] | None = None,
    ):
        """Each step reads `spectra`: [SPECTRA, BINS], or with a power of two of frames in front.

        `silence` is that of an earlier stream of the same network, which saves working it out.
        """
        leading, frames = spectra.shape[:-2], math.prod(spectra.shape[:-2])
        self._session, self._spectra = session, spectra
        self.memory = sum(delays)  # frames; nothing earlier has any effect
        self.ages = np.zeros((*leading, KEYS, AGES + 1), np.float32)
        self.logits = np.zeros((*leading, KEYS, OUTPUTS), np.float32)
        inputs, outputs = session.get_inputs(), session.get_outputs()
        self._rings = [
            (np.zeros((delay + max(delay, frames), *port.shape[-2:]), DTYPES[port.type]), delay)
            for port, delay in zip(inputs[1:], delays, strict=True)
        ]
        self._carried = [
            (ring[:delay], ring[-delay:]) for ring, delay in self._rings if delay < frames
        ]
        self._bindings, self._step, wrap = [], 0, OrtValue.ortvalue_from_numpy
        for frame in range(0, 2 * max(frames, *delays), frames):
            pasts, presents, binding = [], [], session.io_binding()
            for ring, delay in self._rings:
                past = frame % len(ring) if delay >= frames else 0
                pasts.append(ring[past:][:frames])
                presents.append(ring[(past + delay) % len(ring) :][:frames])
            for port, array in zip(inputs, [spectra, *pasts], strict=True):
                binding.bind_ortvalue_input(port.name, wrap(array.reshape(port.shape)))
            for port, array in zip(outputs, [self.ages, self.logits, *presents], strict=True):
                binding.bind_ortvalue_output(port.name, wrap(array.reshape(port.shape)))
            self._bindings.append(binding)
        self.silence = silence or self._settled()
        self.reset()

    def reset(self) -> None:
        """As if there had been only silence."""
        for (ring, _), state in zip(self._rings, self.silence, strict=True):
            ring[:] = state

    def _settled(self) -> list[np.ndarray]:
        self._spectra[:] = math.log(POWER_FLOOR)
        for _ in self._rings:  # each pass settles one more of them
            self._step = 0
            self.step()
            for ring, delay in self._rings:
                ring[:] = ring[delay]
        return [ring[0].copy() for ring, _ in self._rings]

    def step(self) -> None:
        """Overwrites `ages` and `logits`."""
        self._session.run_with_iobinding(self._bindings[self._step])
        self._step = (self._step + 1) % len(self._bindings)
        for past, latest in self._carried:
            past[:] = latest
