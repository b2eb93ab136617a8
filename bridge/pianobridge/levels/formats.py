"""The kinds of file that `transcribe` writes."""

from dataclasses import dataclass
from importlib.util import find_spec

from pianobridge.errors import BridgeError

FORMATS = ("mid", "csv", "npz", "png", "musicxml")
SUFFIXES = (".midi", *(f".{name}" for name in FORMATS))
EXTRAS = {".png": ("matplotlib", "picture"), ".musicxml": ("music21", "score")}


@dataclass(frozen=True)
class Notation:
    """What is left out is estimated."""

    tempo: float | None = None
    meter: tuple[int, int] | None = None


def check_installed(suffix: str) -> None:
    module, extra = EXTRAS.get(suffix.lower(), (None, None))
    if module and not find_spec(module):
        raise BridgeError(
            f"A {suffix} file needs {module}. "
            f"In pianobridge's folder, run: pip install '.[{extra}]'"
        )
