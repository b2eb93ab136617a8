"""The audio of a take, on the notes' clock: 24-bit WAV, with silence where audio was lost."""

import wave
from pathlib import Path
from typing import BinaryIO

import numpy as np

from pianobridge.daemon.ring import RingReader
from pianobridge.daemon.shared import Shared
from pianobridge.takes.folder import reserve

MAX_BYTES = 4 * 10**9  # a WAV file cannot pass 4 GiB
SILENT_PEAK = 10 ** (-50 / 20)


class AudioRecorder:
    """Goes on in NAME.part2.wav, and so on, when a file is full or the device's format changes."""

    def __init__(self, shared: Shared, stem: str) -> None:
        self._reader, self._stem = RingReader(shared, np.inf), stem
        self.paths: list[Path] = []
        self._open: tuple[BinaryIO, wave.Wave_write] | None = None
        self._seconds, self._peak, self._header = 0.0, 0.0, shared.header
        self._header.kept_seconds = 0

    def save(self) -> None:
        while audio := self._reader.read():
            (position, block), rate = audio, self._reader.rate
            for lost in range(position - round(self._seconds * rate), 0, -rate):
                self._write(np.zeros((min(lost, rate), block.shape[1]), np.float32), rate)
            self._write(np.nan_to_num(block).clip(-1, 1), rate)
            self._seconds = self._header.kept_seconds = (position + len(block)) / rate

    def close(self, keep: bool) -> None:
        self._close_part()
        if not keep and self._peak < SILENT_PEAK:
            for path in self.paths:
                path.unlink()

    def _write(self, block: np.ndarray, rate: int) -> None:
        if self._open:
            file, out = self._open
            if (out.getframerate(), out.getnchannels()) != (
                rate,
                block.shape[1],
            ) or file.tell() > MAX_BYTES:
                self._close_part()
        self._open = self._open or self._new_part(rate, block.shape[1])
        self._peak = max(self._peak, float(np.abs(block).max()))
        samples = (block * (2**23 - 1)).round().astype("<i4")
        self._open[1].writeframes(
            samples.view(np.uint8).reshape(-1, 4)[:, :3].tobytes()
        )  # mends the header too

    def _new_part(self, rate: int, channels: int) -> tuple[BinaryIO, wave.Wave_write]:
        stem = f"{self.paths[0].stem}.part{len(self.paths) + 1}" if self.paths else self._stem
        self.paths.append(reserve(stem, ".wav"))
        file = open(self.paths[-1], "wb", buffering=0)  # noqa: SIM115
        out = wave.Wave_write(file)
        out.setparams((channels, 3, rate, 0, "NONE", ""))
        return file, out

    def _close_part(self) -> None:
        if self._open:
            self._open[1].close()
            self._open[0].close()
        self._open = None
