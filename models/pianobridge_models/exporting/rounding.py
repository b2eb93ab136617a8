"""Rounds a layer's weights to integers with the least harm to its output."""

from dataclasses import dataclass

import numpy as np

# Without VNNI, x86 adds two byte x weight products in 16 bits; larger weights would saturate.
WEIGHT_LIMIT = 63


@dataclass(frozen=True)
class Layer:
    """Computes `step * (weight @ bytes + bias)`."""

    weight: np.ndarray
    step: np.ndarray
    bias: np.ndarray

    @classmethod
    def rounded(
        cls, weight: np.ndarray, bias: np.ndarray, values: np.ndarray, zeros: np.ndarray
    ) -> "Layer":
        """For `weight @ values + bias`, where the bytes that arrive are `values + zeros`."""
        values = values.reshape(-1, len(zeros))
        step = np.maximum(np.abs(weight).max(1) / WEIGHT_LIMIT, np.abs(bias) / 2**30 + 1e-12)
        exact = weight / step[:, None]
        whole = compensated_rounding(exact, values)
        offset = bias / step + (exact - whole) @ values.mean(0) - whole @ zeros
        return cls(whole.astype(np.int8), step.astype(np.float32), offset)


def compensated_rounding(weight: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Rounds column by column, and lets the later columns make up for each error (as in GPTQ)."""
    covariance = np.cov(inputs.T)
    covariance += (0.01 * covariance.diagonal().mean() + 1e-9) * np.eye(len(covariance))
    spread = np.linalg.cholesky(np.linalg.inv(covariance)).T
    weight = weight.copy()
    for column in range(weight.shape[1]):
        rounded = weight[:, column].round().clip(-WEIGHT_LIMIT, WEIGHT_LIMIT)
        error = (weight[:, column] - rounded) / spread[column, column]
        weight[:, column:] -= np.outer(error, spread[column, column:])
    return weight.round()
