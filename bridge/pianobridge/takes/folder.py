"""The takes on disk: a .mid each, named for when it began, and perhaps audio of the same name."""

import os
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from pianobridge.folders import takes_folder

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
