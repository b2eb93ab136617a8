"""The --events file: one JSON object a line."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from pianobridge.errors import BridgeError
from pianobridge.events import Event, as_dict, start_line

OPENING = start_line("", None).partition(",")[0].encode()


class EventLog:
    def __init__(self, target: str, replace_log: bool, force: bool = False) -> None:
        """Refuses a file with something in it, except with `replace_log` an earlier log."""
        path = Path(target)
        if target != "-" and not force and path.is_file() and path.stat().st_size:
            with open(path, "rb") as file:
                if not (replace_log and file.read(len(OPENING)) == OPENING):
                    raise BridgeError(
                        f"{path} already exists. Remove it, or give --events another file."
                    )
        # Unbuffered, so a reader sees each line at once; and emptied only when there is a start.
        self._file = open(1 if target == "-" else path, "ab", 0, closefd=target != "-")  # noqa: SIM115
        self._stale = target != "-" and path.is_file()
        self._sent = self._latency = 0.0

    def start(self, source: str, port: str | None, latency: float = 0, **more: object) -> None:
        if self._stale:
            self._file.truncate(0)
        self._stale, self._sent, self._latency = False, 0.0, latency
        self._write(start_line(source, port, **more))

    def add(self, events: Iterable[Event]) -> None:
        lines = []
        for event in events:
            self._sent = max(self._sent, event.sent + self._latency)
            lines.append(json.dumps(as_dict(replace(event, sent=self._sent))) + "\n")
        self._write("".join(lines))

    def _write(self, text: str) -> None:
        data = memoryview(text.encode())
        while data:
            data = data[self._file.write(data) :]
