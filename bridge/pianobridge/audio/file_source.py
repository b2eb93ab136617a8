"""An audio file, played in real time, as the source."""

from pathlib import Path
from threading import Event

from pianobridge.audio.source import Deliver, Source, chosen_columns, in_real_time
from pianobridge.audio_file import AudioFile
from pianobridge.daemon.shared import Header


class FileSource(Source):
    def __init__(self, path: Path, channels: tuple[int, ...] | None) -> None:
        self._file = AudioFile(path)
        self._columns = chosen_columns(channels, self._file.channels, str(path))
        self.name, self.rate, self.channels = str(path), self._file.rate, len(self._columns)

    def run(self, deliver: Deliver, header: Header, stopping: Event) -> None:
        chunks = (block[:, self._columns] for block in self._file.blocks())
        in_real_time(chunks, self.rate, deliver, header, stopping)
