"""What `prepare` does with each kind of source."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pianobridge.audio_file import audio_files
from pianobridge.errors import BridgeError
from pianobridge_models import datasets
from pianobridge_models.datasets import Pair
from pianobridge_models.notes import Performance, read_midi
from pianobridge_models.prepare.packages import add_default
from pianobridge_models.prepare.pianos import read_piano
from pianobridge_models.prepare.writer import CorpusWriter, Source
from pianobridge_models.sound import read_mono

FOLDERS = {"train": "recordings", "validation": "validation"}  # a test split never enters a corpus
PUBLISHED = {
    "maestro": Source("MAESTRO", "Hawthorne et al., Google Magenta", "CC BY-NC-SA 4.0"),
    "giantmidi": Source("GiantMIDI-Piano", "Kong, Li, Chen and Wang (model-labelled)", "CC BY 4.0"),
    "maps": Source("MAPS", "Emiya, Bertin, David and Badeau", "CC BY-NC-SA 2.0 FR"),
}


def sounds(path: Path) -> Iterator[np.ndarray]:
    return map(read_mono, audio_files(path) if path.is_dir() else [path])


def readable_pieces(path: Path) -> Iterator[Performance]:
    """Large MIDI collections always hold a few broken files, which should not stop the rest."""
    for file in datasets.midi_files(path) if path.is_dir() else [path]:
        try:
            yield read_midi(file)
        except BridgeError as error:
            print(f"Left out: {error}")


def add_pairs(corpus: CorpusWriter, pairs: Iterable[Pair], root: Path, source: Source) -> None:
    for pair in (pair for pair in pairs if pair.split in FOLDERS):
        item = f"{FOLDERS[pair.split]}/{source.name(str(pair.audio.relative_to(root)))}"
        if not corpus.has(item):  # so that a long preparation can be resumed
            corpus.recording(
                item, read_mono(pair.audio), read_midi(pair.midi), "piano with its MIDI", source
            )


def add_recordings(corpus: CorpusWriter, path: Path, source: Source) -> None:
    root, files = (path, audio_files(path)) if path.is_dir() else (path.parent, [path])
    if not files:
        raise BridgeError(f"There are no audio files in {path}. Check the path.")
    paired = {pair.audio: replace(pair, split="train") for pair in datasets.plain_pairs(root)}
    add_pairs(corpus, [paired[file] for file in files if file in paired], root, source)
    for file in files:
        item = f"recordings/{source.name(str(file.relative_to(root)))}"
        if not corpus.has(item):
            from pianobridge_models.prepare import teacher

            corpus.recording(
                item,
                read_mono(file),
                teacher.label(file),
                f"piano, model-labelled by {teacher.NAME}",
                source,
            )


def add_maps(corpus: CorpusWriter, path: Path, source: Source) -> None:
    pairs = datasets.maps(path)
    if not any(pair.split == "train" for pair in pairs):
        raise BridgeError(
            f"{path} has no MAPS_MUS files to train on: the ENSTDk pianos and their pieces are "
            "kept for testing. Add the other pianos' folders."
        )
    add_pairs(corpus, pairs, path, source)


KINDS: dict[str, Callable[[CorpusWriter, Path, Source], None]] = {
    "piano": lambda corpus, path, source: corpus.bank(read_piano(path), source),
    "midi": lambda corpus, path, source: corpus.pieces(readable_pieces(path), source),
    "noise": lambda corpus, path, source: corpus.noise(sounds(path), source),
    "rooms": lambda corpus, path, source: corpus.rooms(sounds(path), source),
    "recordings": add_recordings,
    "maestro": lambda corpus, path, source: add_pairs(corpus, datasets.maestro(path), path, source),
    "giantmidi": lambda corpus, path, source: corpus.pieces(readable_pieces(path), source),
    "maps": add_maps,
}


def add_sources(
    folder: Path,
    given: Sequence[tuple[str, Path]],
    default: Sequence[str] | None = None,
    credit: str = "not stated",
    licence: str = "not stated",
) -> None:
    for _, path in given:
        if not path.exists():
            raise BridgeError(f"There is nothing at {path}. Check the path.")
    corpus = CorpusWriter(folder)
    if default is not None or not given:
        add_default(corpus, default or [])
    for kind, path in given:
        KINDS[kind](
            corpus, path, PUBLISHED.get(kind) or Source(str(path.resolve()), credit, licence)
        )
