"""Saves a run's take as it goes, on a thread of its own, so that a slow disk holds up nothing."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from pianobridge.daemon.shared import Shared
from pianobridge.events import Event
from pianobridge.files import replacing
from pianobridge.folders import takes_folder
from pianobridge.midi.file import MidiTrack
from pianobridge.takes.folder import PRIVATE, reserve

SAVE_SECONDS = 0.8


class Recorder:
    def __init__(self, shared: Shared, with_audio: bool, warn: Callable[[str], None]) -> None:
        self._header, self._warn = shared.header, warn
        self._stem, self._track = time.strftime("%Y-%m-%d_%H-%M-%S"), MidiTrack()
        self._incoming: deque[list[Event]] = deque()
        self.add = self._incoming.append
        self.path: Path | None = None
        self.failed, self.audio_failed, self._audio = False, False, None
        if with_audio:
            from pianobridge.takes.audio import AudioRecorder

            self._audio = AudioRecorder(shared, self._stem)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="take")
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        closing = False
        while not closing:
            closing = self._closing.wait(SAVE_SECONDS / 4 if self._audio else SAVE_SECONDS)
            self._save_audio(False)  # first, so that the notes can take its name
            if self._incoming or self._track.holding or self.failed:
                self._save_notes()
        self._save_audio(True)

    def _save_notes(self) -> None:
        """The whole take stays in memory, so nothing is lost if the disk recovers in time."""
        while self._incoming:
            self._track.add(self._incoming.popleft())
        if not self._track.notes:
            return
        try:
            audio = self._audio.paths[0] if self._audio and self._audio.paths else None
            self.path = self.path or reserve(audio.stem if audio else self._stem, ".mid", audio)
            with replacing(self.path, PRIVATE) as file:
                file.write(self._track.contents(self._header.heard_seconds))
        except OSError as error:
            if self.path and self.path.exists() and not self.path.stat().st_size:
                self.path.unlink()
                self.path = None
            if not self.failed:
                self._warn(
                    f"THE TAKE IS NOT BEING SAVED in {takes_folder()}: {error.strerror}. "
                    "Make room there before you stop, and all of it will be."
                )
            self.failed = True
        else:
            if self.failed:
                self._warn("The take is being saved again, and nothing of it was lost.")
            self.failed = False

    def _save_audio(self, closing: bool) -> None:
        if self._audio and not self.audio_failed:
            try:
                self._audio.save()
                if closing:
                    self._audio.close(keep=self._track.notes > 0)
            except OSError as error:
                self.audio_failed, self._header.kept_seconds = True, math.inf
                self._warn(
                    f"THE AUDIO IS NO LONGER BEING SAVED in {takes_folder()}: {error.strerror}. "
                    "Make room there and start again."
                )
