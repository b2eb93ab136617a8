"""Where the errors are: by register, by velocity and by kind."""

from collections import Counter, defaultdict

import numpy as np

from pianobridge_models.metrics import SENT, TOLERANCE
from pianobridge_models.notes import OFF, ON, PITCH, VEL

REGISTERS = {
    "A0 to D#2": (21, 40),
    "E2 to D#4": (40, 64),
    "E4 to B5": (64, 84),
    "C6 to C8": (84, 109),
}
VELOCITIES = ((1, 40), (40, 60), (60, 80), (80, 128))


def true_groups(truth: np.ndarray) -> dict[str, np.ndarray]:
    groups = {
        name: (truth[:, PITCH] >= low) & (truth[:, PITCH] < high)
        for name, (low, high) in REGISTERS.items()
    }
    for low, high in VELOCITIES:
        groups[f"velocity {low} to {high - 1}"] = (truth[:, VEL] >= low) & (truth[:, VEL] < high)
    ends = set(zip(truth[:, PITCH], truth[:, OFF], strict=True))
    groups["re-strike of a ringing key"] = np.array(
        [(n[PITCH], n[ON]) in ends for n in truth], bool
    )
    together = np.diff(np.searchsorted(truth[:, ON], truth[:, ON, None] + [-0.03, 0.03]))[:, 0]
    return groups | {"in a chord of four or more": together >= 4}


def kind_of(false: np.ndarray, truth: np.ndarray) -> str:
    intervals = np.abs(truth[np.abs(truth[:, ON] - false[ON]) <= TOLERANCE, PITCH] - false[PITCH])
    if np.isin(intervals, (12, 19, 24)).any():
        return "octave, twelfth or two octaves from a true note"
    if (
        (truth[:, PITCH] == false[PITCH]) & (truth[:, ON] < false[ON]) & (false[ON] < truth[:, OFF])
    ).any():
        return "re-strike of a key that only rang on"
    return "other"


class Breakdown:
    def __init__(self) -> None:
        self._delays: dict[str, list[float]] = defaultdict(list)  # NaN for a missed note
        self._false: Counter[str] = Counter()

    def add(self, truth: np.ndarray, heard: np.ndarray, pairs: np.ndarray) -> None:
        delays = np.full(len(truth), np.nan)
        delays[pairs[:, 0]] = heard[pairs[:, 1], SENT] - truth[pairs[:, 0], ON]
        for name, members in true_groups(truth).items():
            self._delays[name] += list(delays[members])
        self._false.update(kind_of(note, truth) for note in np.delete(heard, pairs[:, 1], 0))

    def figures(self) -> dict[str, dict[str, float]]:
        rows: dict[str, dict[str, float]] = {}
        for name, delays in self._delays.items():
            if found := [delay for delay in delays if not np.isnan(delay)]:
                rows[name] = {
                    "notes": len(delays),
                    "recall": 100 * len(found) / len(delays),
                    "delay_median_ms": 1000 * float(np.median(found)),
                }
            elif delays:
                rows[name] = {"notes": len(delays), "recall": 0.0}
        return rows | {
            f"false: {kind}": {"notes": count} for kind, count in self._false.most_common()
        }
