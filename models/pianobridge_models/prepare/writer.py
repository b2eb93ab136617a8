"""Adds items to a corpus folder, each with a line of credit in SOURCES.tsv."""

import csv
import hashlib
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from pianobridge.errors import BridgeError
from pianobridge.files import replacing
from pianobridge.spectra import RATE
from pianobridge_models.data.corpus import ROOM_SAMPLES, TICKS
from pianobridge_models.notes import ON, PITCH, UP, VEL, Performance

COLUMNS = ("item", "what", "source", "credit", "licence as the source states it")


@dataclass(frozen=True)
class Source:
    origin: str
    credit: str
    licence: str

    def name(self, part: str = "") -> str:
        """A file name that is readable, and the same whenever this source is prepared again."""
        readable = re.sub(r"\W+", "_", Path(part).stem or Path(self.origin).name)[-60:]
        return f"{readable}-{hashlib.sha256(f'{self.origin}/{part}'.encode()).hexdigest()[:6]}"


@dataclass(frozen=True)
class Sample:
    pitch: int
    velocity: int
    audio: np.ndarray


def read_sources(folder: Path) -> list[list[str]]:
    if not (folder / "SOURCES.tsv").exists():
        return []
    with open(folder / "SOURCES.tsv", encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t"))[1:]


def write_sources(folder: Path, rows: Iterable[Sequence[str]]) -> None:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows([COLUMNS, *rows])
    with replacing(folder / "SOURCES.tsv") as file:
        file.write(text.getvalue().encode())


class CorpusWriter:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self._rows = folder, read_sources(folder)

    def has(self, item: str) -> bool:
        return any(row[0] == item for row in self._rows)

    def bank(self, samples: list[Sample], source: Source) -> None:
        if not samples:
            raise BridgeError(
                f"Found no notes in {source.origin}. Name its files like C4.wav or F#2v8.wav."
            )
        self._sound(
            f"banks/{source.name()}",
            np.concatenate([sample.audio for sample in samples]),
            f"{len(samples)} sampled notes",
            source,
            starts=np.cumsum([0] + [len(sample.audio) for sample in samples[:-1]]),
            pitch=[sample.pitch for sample in samples],
            velocity=[sample.velocity for sample in samples],
            weight=1.0,
        )

    def recording(
        self, item: str, audio: np.ndarray, labels: Performance, what: str, source: Source
    ) -> None:
        # Long recordings count for more, though not in proportion: variety matters too.
        weight = 2 * np.sqrt(len(audio) / RATE)
        self._sound(
            item, audio, what, source, notes=labels.notes, pedal=labels.pedal, weight=weight
        )

    def noise(self, sounds: Iterable[np.ndarray], source: Source, weight: float = 0.2) -> None:
        levelled = [sound / np.abs(sound).max() for sound in sounds if np.abs(sound).max() > 1e-3]
        if not levelled:
            raise BridgeError(
                f"Found no sound in {source.origin}. Give an audio file or a folder of them."
            )
        self._sound(
            f"noises/{source.name()}",
            np.concatenate(levelled),
            "not a piano",
            source,
            weight=weight,
        )

    def rooms(self, responses: Iterable[np.ndarray], source: Source) -> None:
        """Keeps what follows the direct sound, which training mixes in by a random amount."""
        tails = []
        for response in responses:
            tail = np.pad(response[np.abs(response).argmax() :], (0, ROOM_SAMPLES))[:ROOM_SAMPLES]
            tail[: RATE // 1000] = 0
            if tail.any():
                tails.append(tail / np.abs(tail).max())
        if not tails:
            raise BridgeError(
                f"Found no room response in {source.origin}. Give a folder of audio files."
            )
        item = f"rooms-{source.name()}.npy"
        with replacing(self.folder / item) as file:
            np.save(file, np.array(tails, np.float16))
        self._credit(item, f"{len(tails)} room responses", source)

    def pieces(self, pieces: Iterable[Performance], source: Source) -> None:
        notes, pedal = [], []
        for piece in filter(lambda piece: len(piece.notes), pieces):
            on, up = np.round(piece.notes[:, [ON, UP]].T * TICKS)
            notes.append(
                np.array(
                    [np.diff(on, prepend=0), up - on, *piece.notes[:, [PITCH, VEL]].T], np.int32
                )
            )
            pedal.append(np.round(piece.pedal.T * TICKS).astype(np.int32))
        if not notes:
            raise BridgeError(f"Found no notes in {source.origin}. Give a folder of .mid files.")
        item = f"pieces-{source.name()}.npz"
        with replacing(self.folder / item) as file:
            np.savez_compressed(
                file,
                notes=np.hstack(notes),
                pedal=np.hstack(pedal),
                note_ends=np.cumsum([n.shape[1] for n in notes]),
                pedal_ends=np.cumsum([p.shape[1] for p in pedal]),
                weight=np.sqrt([n.shape[1] for n in notes]),
            )
        self._credit(item, f"{len(notes)} pieces", source)

    def _sound(self, item: str, audio: np.ndarray, what: str, source: Source, **about: Any) -> None:
        path = self.folder / item
        path.parent.mkdir(exist_ok=True)
        soundfile.write(path.with_suffix(".flac"), audio / max(1, np.abs(audio).max()), RATE)
        with replacing(path.with_suffix(".npz")) as file:
            np.savez(file, **about)
        self._credit(item, what, source)

    def _credit(self, item: str, what: str, source: Source) -> None:
        self._rows = [row for row in self._rows if row[0] != item]
        self._rows.append([item, what, source.origin, source.credit, source.licence])
        write_sources(self.folder, self._rows)
        print(f"{item}: {what}", flush=True)
