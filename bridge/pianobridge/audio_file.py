"""Reads an audio file a block at a time, through FFmpeg."""

from collections.abc import Iterator
from pathlib import Path
from types import TracebackType
from typing import Any

import av
import numpy as np

from pianobridge.errors import BridgeError
from pianobridge.wholeness import Wholeness, wholeness

SUFFIXES = frozenset(
    {".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".caf", ".flac"}
    | {".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aac", ".g722"}
)
# Playlist formats are left out: they would make FFmpeg open other files and network addresses.
CONTAINERS = "wav,w64,aiff,caf,flac,ogg,mp3,mov,aac,matroska,g722"
BLOCK = 16384
# Before version 19, which needs Python 3.12, PyAV refuses a file whose tags are not UTF-8.
LENIENT_TAGS: Any = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}


def audio_files(folder: Path) -> list[Path]:
    """Every audio file in and under a folder, but not the hidden twins that macOS leaves."""
    found = (p for p in folder.rglob("*") if p.suffix.lower() in SUFFIXES and p.is_file())
    return sorted(p for p in found if not p.name.startswith("."))


class AudioFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            state = wholeness(path)
            options = {
                "format_whitelist": CONTAINERS,
                "ignore_length": str(int(state is Wholeness.UNFINISHED)),
            }
            # The prefix keeps a name such as "http:take.wav" a file's name.
            self._container = av.open(f"file:{path}", options=options, **LENIENT_TAGS)
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            raise BridgeError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
        except av.FFmpegError as error:
            raise self._not_audio() from error
        streams = self._container.streams.audio
        if not streams or streams[0].codec_context is None or not streams[0].codec_context.rate:
            self._container.close()
            raise self._not_audio()
        self._stream = streams[0]
        self.rate: int = self._stream.codec_context.rate
        self.channels: int = self._stream.codec_context.channels
        self.seconds = float((self._stream.duration or 0) * (self._stream.time_base or 0))
        if state is Wholeness.CUT_OFF:
            self._container.close()
            raise self._damaged(None)

    def blocks(self) -> Iterator[np.ndarray]:
        """Arrays [samples, channels] of float32."""
        converter, count = av.AudioResampler("flt", frame_size=BLOCK), 0
        try:
            for frame in self._frames():
                for block in converter.resample(frame):
                    count += block.samples
                    yield block.to_ndarray().reshape(-1, self.channels)
        except (av.FFmpegError, ValueError) as error:
            raise self._damaged(count) from error
        # Other lengths are guessed from the bit rate. An MP3 with a start time has a true one.
        container = self._container.format.name.split(",")[0]
        exact = container in ("flac", "aiff", "mov") or (
            container == "mp3" and self._stream.start_time
        )
        if exact and count / self.rate < self.seconds - 0.25:
            raise self._damaged(count)
        if not count:
            raise BridgeError(f"{self.path} holds no audio. Export or copy it again.")

    def _frames(self) -> Iterator[av.AudioFrame | None]:
        yield from self._container.decode(self._stream)
        yield None

    def _not_audio(self) -> BridgeError:
        what = "empty" if self.path.stat().st_size == 0 else "not audio, or is cut off or damaged"
        return BridgeError(
            f"{self.path} is {what}. Use a WAV, AIFF, FLAC, Ogg, Opus, MP3 or M4A file."
        )

    def _damaged(self, count: int | None) -> BridgeError:
        where = "" if count is None else f" after {count / self.rate:.1f} s"
        return BridgeError(
            f"{self.path} is cut off or damaged{where}. "
            "Copy it again, or save what is left from an audio editor."
        )

    def __enter__(self) -> "AudioFile":
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self._container.close()
