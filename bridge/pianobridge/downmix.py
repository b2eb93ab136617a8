"""Several channels to one, without letting a dead or miswired channel cost the piano."""

import numpy as np

MEMORY = 0.995  # what is kept of the channels' statistics from one block to the next
REVIEW_BLOCKS = 16
DEAD = 1e-3  # a channel with less than this share of the loudest one's power carries nothing
OPPOSED = 0.7  # spaced microphones wander in phase; only a clear opposite is turned over
MAX_SAMPLE = 1e5  # far above full scale, and far below where squares overflow


def clean(block: np.ndarray) -> np.ndarray:
    """With zeros for NaN and infinity, which would never leave any state that they reached."""
    if np.vdot(block, block) < MAX_SAMPLE**2:
        return block
    return np.where(np.abs(block) < MAX_SAMPLE, block, np.float32(0))


class Downmix:
    """The mean of the channels that carry sound, with inverted ones turned back."""

    def __init__(self, channels: int) -> None:
        self._covariance = np.zeros((channels, channels), np.float32)
        self._signs = np.ones(channels, np.float32)
        self._weights = self._signs / channels
        self._blocks, self._power = 0, 0.0

    def step(self, block: np.ndarray) -> np.ndarray:
        """[samples, channels] to [samples]."""
        if len(self._weights) == 1:
            return block[:, 0]
        products = block.T @ block
        self._covariance *= MEMORY
        self._covariance += products
        self._blocks += 1
        # A block louder than all before it may be the first note, which must not cancel.
        if self._blocks % REVIEW_BLOCKS and sum(products.diagonal().tolist()) <= self._power:
            return block @ self._weights
        before, self._weights = self._weights, self._review()
        if np.array_equal(before, self._weights):
            return block @ before
        return block @ before + np.linspace(0, 1, len(block), dtype=np.float32) * (
            block @ (self._weights - before)
        )

    def _review(self) -> np.ndarray:
        powers = self._covariance.diagonal()
        self._power, loudest = float(powers.sum()), powers.argmax()
        if not self._power:
            return self._weights
        agreement = self._covariance[loudest] / (np.sqrt(powers) * np.sqrt(powers[loudest]) + 1e-30)
        clear = np.abs(agreement) > OPPOSED
        self._signs[clear] = np.sign(agreement[clear]) * self._signs[loudest]
        alive = powers > DEAD * powers[loudest]
        return self._signs * self._signs[0] / np.float32(alive.sum())
