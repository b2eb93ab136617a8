"""A corpus on disk. docs/training.md describes the layout."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

from pianobridge.errors import BridgeError
from pianobridge_models.notes import Performance

ATTACK = 80  # the sample at which the hammer strikes, in every note of a bank
OVERSAMPLING = 2  # sources are played from twice the rate, or interpolation adds false partials
TICKS = 500  # steps a second in pieces.npz
ROOM_SAMPLES = 41088


def oversampled(audio: np.ndarray) -> np.ndarray:
    return resample_poly(audio, OVERSAMPLING, 1).astype(np.float32)


@dataclass(frozen=True)
class Bank:
    """One sampled piano: a recording of each of many (pitch, velocity) pairs."""

    samples: list[np.ndarray]
    pitch: np.ndarray
    velocity: np.ndarray
    loudness: np.ndarray
    lag_ms: float
    weight: float


@dataclass(frozen=True)
class Recording:
    """Audio stays on disk, so a corpus can be far larger than memory."""

    path: Path
    samples: int
    performance: Performance
    weight: float

    def read(self, start: int, count: int) -> np.ndarray:
        return soundfile.read(self.path, count, start, dtype="float32", fill_value=0)[0]


@dataclass(frozen=True)
class Piece:
    performance: Performance
    weight: float


@dataclass
class Corpus:
    banks: list[Bank] = field(default_factory=list)
    knocks: list[np.ndarray] = field(default_factory=list)
    pieces: list[Piece] = field(default_factory=list)
    recordings: list[Recording] = field(default_factory=list)
    validation: list[Recording] = field(default_factory=list)
    noises: list[Recording] = field(default_factory=list)
    rooms: list[np.ndarray] = field(default_factory=list)


def audio_of(labels: Path) -> Path:
    flac = labels.with_suffix(".flac")
    return flac if flac.exists() else labels.with_suffix(".ogg")


def read_bank(path: Path) -> Bank:
    about = np.load(path)
    audio = oversampled(soundfile.read(audio_of(path), dtype="float32")[0])
    samples = np.split(audio, OVERSAMPLING * about["starts"][1:])
    loudness = np.array([np.sqrt(np.mean(s[: 2400 * OVERSAMPLING] ** 2)) for s in samples])
    lag_ms, weight = float(about.get("lag_ms", 0)), float(about["weight"])
    return Bank(samples, about["pitch"], about["velocity"], loudness, lag_ms, weight)


def read_recording(path: Path) -> Recording:
    about, audio = np.load(path), audio_of(path)
    performance = Performance(about["notes"], about["pedal"]) if "notes" in about else Performance()
    return Recording(audio, soundfile.info(audio).frames, performance, float(about["weight"]))


def read_pieces(path: Path) -> list[Piece]:
    packed = np.load(path)
    all_notes = np.split(packed["notes"].T.astype(np.float32), packed["note_ends"])
    all_pedal = np.split(packed["pedal"].T.astype(np.float32), packed["pedal_ends"])
    pieces = []
    for rows, pedal, weight in zip(all_notes, all_pedal, packed["weight"], strict=False):
        on = np.cumsum(rows[:, 0]) / TICKS
        up = on + rows[:, 1] / TICKS
        notes = np.stack([on, up, up, rows[:, 2], rows[:, 3]], 1)
        pieces.append(Piece(Performance(notes, pedal / TICKS), weight))
    return pieces


def load_corpus(folders: Sequence[Path]) -> Corpus:
    corpus = Corpus()
    for folder in folders:
        if not (folder / "SOURCES.tsv").is_file():
            raise BridgeError(
                f"{folder} is not a corpus: it has no SOURCES.tsv. "
                "Make one with `pianobridge-models prepare`."
            )
        try:
            corpus.banks += map(read_bank, sorted(folder.glob("banks/*.npz")))
            for path in sorted(folder.glob("knocks/*.npz")):
                corpus.knocks += read_bank(path).samples
            for kind in ("recordings", "validation", "noises"):
                getattr(corpus, kind).extend(
                    map(read_recording, sorted(folder.glob(f"{kind}/*.npz")))
                )
            for path in sorted(folder.glob("pieces*.npz")):
                corpus.pieces += read_pieces(path)
            for path in sorted(folder.glob("rooms*.npy")):
                corpus.rooms += list(np.load(path).astype(np.float32))
        except (OSError, ValueError, KeyError, soundfile.SoundFileError) as error:
            raise BridgeError(
                f"The corpus {folder} is damaged ({error}). Prepare it again."
            ) from error
    if not corpus.banks and not corpus.recordings:
        raise BridgeError("The corpus has no piano in it. Prepare it with --piano or --recordings.")
    return corpus
