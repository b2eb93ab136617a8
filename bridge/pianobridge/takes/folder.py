"""The takes on disk: a .mid each, named for when it began, and perhaps audio of the same name."""

import os
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path

from pianobridge.errors import BridgeError
from pianobridge.folders import takes_folder
from pianobridge.midi.reading import read_messages, strikes_in

PRIVATE = 0o600


@dataclass(frozen=True)
class Take:
    name: str
    files: list[Path]


def reserve(stem: str, suffix: str, own: Path | None = None) -> Path:
    """Creates a file under a name that no other take has."""
    folder = takes_folder()
    folder.mkdir(0o700, parents=True, exist_ok=True)
    for number in count(1):
        path = folder / f"{stem}{f'_{number}' if number > 1 else ''}{suffix}"
        if all(
            other == own or not other.exists()
            for other in (path.with_suffix(".mid"), path.with_suffix(".wav"))
        ):
            try:
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, PRIVATE))
                break
            except FileExistsError:
                continue
    return path


def all_takes() -> list[Take]:
    takes: dict[str, list[Path]] = {}
    for path in sorted(takes_folder().glob("[!.]*")):
        if path.suffix in (".mid", ".wav") and path.is_file():
            takes.setdefault(path.stem.partition(".part")[0], []).append(path)
    return [Take(name, files) for name, files in takes.items()]


def summary(take: Take) -> str:
    return described(tuple((path, path.stat().st_size) for path in take.files))


@lru_cache(100)
def described(sizes: tuple[tuple[Path, int], ...]) -> str:
    audio = sum(size for path, size in sizes if path.suffix == ".wav")
    parts = [f"audio {audio / 1e6:.0f} MB"] if audio else []
    for path in (path for path, _ in sizes if path.suffix == ".mid"):
        try:
            messages = read_messages(path)
            minutes, seconds = divmod(round(sum(message.time for message in messages)), 60)
            parts.insert(0, f"{minutes}:{seconds:02}, {len(strikes_in(messages))} notes")
        except BridgeError:
            parts.insert(0, "unreadable")
    return ", ".join(parts)
