"""Writes a performance at the level that the file's suffix asks for."""

from dataclasses import dataclass
from pathlib import Path

from pianobridge.errors import BridgeError
from pianobridge.events import Event
from pianobridge.files import replacing
from pianobridge.levels import frames
from pianobridge.levels.formats import Notation
from pianobridge.levels.notes import paired, table
from pianobridge.midi.file import MidiTrack, in_time_order
from pianobridge.settings import Settings


@dataclass(frozen=True)
class Performance:
    source: Path
    events: list[Event]
    audio: Path | None
    activations: frames.Arrays | None


def contents(played: Performance, suffix: str, settings: Settings, notation: Notation) -> bytes:
    if suffix == ".csv":
        return table(paired(played.events))
    if suffix == ".npz":
        return frames.archive(played.activations or frames.from_notes(paired(played.events)))
    if suffix == ".png":
        from pianobridge.levels.picture import picture

        return picture(paired(played.events), played.audio, settings.tuning)
    if suffix == ".musicxml":
        from pianobridge.levels.score import score

        title = "".join(filter(str.isprintable, played.source.stem))
        return score(paired(played.events), title, notation.tempo, notation.meter)
    track = MidiTrack()
    track.add(in_time_order(played.events))
    return track.contents()


def write(played: Performance, target: Path, settings: Settings, notation: Notation) -> None:
    try:
        data = contents(played, target.suffix.lower(), settings, notation)
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as file:
            file.write(data)
    except BridgeError as error:
        raise BridgeError(f"Cannot write {target}. {error}") from error
    except OSError as error:
        raise BridgeError(
            f"Cannot write {target}: {error.strerror}. Choose another place with -o."
        ) from error
