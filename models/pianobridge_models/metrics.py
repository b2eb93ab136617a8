"""The figures. Notes are pooled over files; times are seconds and scores are percentages."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from mir_eval import transcription, transcription_velocity
from mir_eval.util import match_events, midi_to_hz

from pianobridge.events import Event
from pianobridge.heads import KEYS, LOWEST_NOTE
from pianobridge.levels.notes import paired
from pianobridge_models.notes import OFF, ON, PITCH, VEL

SENT = 5  # heard notes have the columns of true ones, and this one more
TOLERANCE = 0.05
ON_TIME = (-0.010, 0.050)
FRAME = 0.01


def heard_notes(events: Iterable[Event]) -> np.ndarray:
    rows = [(n.on.time, n.end, n.end, n.on.note, n.on.velocity, n.on.sent) for n in paired(events)]
    return np.array(rows).reshape(-1, 6)


def matches(truth: np.ndarray, heard: np.ndarray, times: np.ndarray, window: float) -> np.ndarray:
    """Rows of (true index, heard index), for the same key with `times` near the strike."""
    apart = 1e6  # keeps keys from matching each other
    pairs = match_events(
        truth[:, ON] + apart * truth[:, PITCH], times + apart * heard[:, PITCH], window + 1e-6
    )
    return np.array(pairs, int).reshape(-1, 2)


def on_time(truth: np.ndarray, heard: np.ndarray) -> int:
    early, late = ON_TIME
    return len(matches(truth, heard, heard[:, SENT] - (early + late) / 2, (late - early) / 2))


def substituted(truth: np.ndarray, heard: np.ndarray, pairs: np.ndarray) -> int:
    """How many missed notes have a false one, on another key, at the same moment."""
    missed, false = np.delete(truth[:, ON], pairs[:, 0]), np.delete(heard[:, ON], pairs[:, 1])
    return len(match_events(missed, false, TOLERANCE))


def roll(notes: np.ndarray, frames: int) -> np.ndarray:
    out = np.zeros((KEYS, frames), bool)
    for on, off, pitch in notes[:, [ON, OFF, PITCH]]:
        out[int(pitch) - LOWEST_NOTE, max(0, round(on / FRAME)) : round(off / FRAME)] = True
    return out


def as_mir_eval(notes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return notes[:, [ON, OFF]], midi_to_hz(notes[:, PITCH])


def f1(right: float, heard: float, true: float) -> float:
    return 200 * right / max(1, heard + true)


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    delays: list[float] = field(default_factory=list)

    def add(self, truth: np.ndarray, heard: np.ndarray) -> np.ndarray:
        """Counts one file, and returns its matches."""
        pairs = matches(truth, heard, heard[:, ON], TOLERANCE)
        self.delays += list(heard[pairs[:, 1], SENT] - truth[pairs[:, 0], ON])
        frames = round(max(truth[:, OFF].max(initial=0), heard[:, OFF].max(initial=0)) / FRAME)
        true_roll, heard_roll = roll(truth, frames), roll(heard, frames)
        self.counts.update(
            true=len(truth), heard=len(heard), right=len(pairs), on_time=on_time(truth, heard),
            true_frames=int(true_roll.sum()), heard_frames=int(heard_roll.sum()),
            right_frames=int((true_roll & heard_roll).sum()),
            substituted=substituted(truth, heard, pairs),
        )  # fmt: skip
        if len(pairs):
            true_notes, notes = as_mir_eval(truth), as_mir_eval(heard)
            self.counts["end"] += len(transcription.match_notes(*true_notes, *notes))
            self.counts["velocity"] += len(
                transcription_velocity.match_notes(
                    *true_notes, truth[:, VEL], *notes, heard[:, VEL], offset_ratio=None
                )
            )
        return pairs

    def figures(self) -> dict[str, float]:
        n = self.counts
        delays: Sequence[float] = self.delays or [0]
        errors = {
            "deletions": n["true"] - n["right"] - n["substituted"],
            "insertions": n["heard"] - n["right"] - n["substituted"],
            "substitutions": n["substituted"],
        }
        errors["error_rate"] = sum(errors.values())
        return {name: 100 * count / max(1, n["true"]) for name, count in errors.items()} | {
            "notes": n["true"],
            "precision": 100 * n["right"] / max(1, n["heard"]),
            "recall": 100 * n["right"] / max(1, n["true"]),
            "f1": f1(n["right"], n["heard"], n["true"]),
            "on_time_f1": f1(n["on_time"], n["heard"], n["true"]),
            "velocity_f1": f1(n["velocity"], n["heard"], n["true"]),
            "end_f1": f1(n["end"], n["heard"], n["true"]),
            "frame_f1": f1(n["right_frames"], n["heard_frames"], n["true_frames"]),
            "delay_median_ms": 1000 * float(np.median(delays)),
            "delay_90_ms": 1000 * float(np.percentile(delays, 90)),
        }
