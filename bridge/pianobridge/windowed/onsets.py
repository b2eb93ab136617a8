"""Where notes begin in a piano roll [frames, KEYS]."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

RADIUS = 4  # of the smoothing
CONTEXT_FRAMES = RADIUS + 2  # nothing here looks further from a frame
NEARNESS_FRAMES = 2.0  # the distance at which a regression target has fallen to nothing


def peaks(onset: np.ndarray, smoothing: float, threshold: float) -> np.ndarray:
    """Onsets & Velocities: smooth over time, suppress all but local maxima, and threshold."""
    kernel = np.exp(-0.5 * (np.arange(-RADIUS, RADIUS + 1) / max(smoothing, 0.01)) ** 2)
    padded = np.pad(onset, ((RADIUS + 1, RADIUS + 1), (0, 0)))
    smooth = sliding_window_view(padded, len(kernel), 0) @ (kernel / kernel.sum())
    before, now, after = smooth[:-2], smooth[1:-1], smooth[2:]
    return (now > before) & (now >= after) & (now >= threshold)


def rises(onset: np.ndarray, threshold: float) -> np.ndarray:
    """Onsets and Frames: the first frame of each run in which the onset detector is on."""
    return np.diff((onset >= threshold).astype(np.int8), axis=0, prepend=0) > 0


def summit(nearness: np.ndarray, frame: int) -> float:
    """Where, in frames, one key's regression triangle next to `frame` has its tip."""
    top = frame - 1 + int(nearness[frame - 1 : frame + 2].argmax())
    before, at, after = nearness[top - 1 : top + 2].tolist()
    slope = at - min(before, after)
    return top + min(0.5, max(-0.5, (after - before) / (2 * slope))) if slope > 0 else frame
