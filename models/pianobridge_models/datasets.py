"""Folders of audio with true MIDI: MAESTRO and MAPS as they are published, or plain pairs."""

import csv
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from pianobridge.audio_file import audio_files
from pianobridge.errors import BridgeError
from pianobridge.midi.reading import SUFFIXES

MAPS_NAME = re.compile(r"MAPS_MUS-(?P<piece>.+)_(?P<piano>[A-Za-z0-9]+)")
MAPS_REAL_PIANOS = ("ENSTDkAm", "ENSTDkCl")


@dataclass(frozen=True)
class Pair:
    audio: Path
    midi: Path
    split: str = "test"


def midi_files(folder: Path) -> list[Path]:
    found = (p for p in folder.rglob("*") if p.suffix.lower() in SUFFIXES)
    return sorted(p for p in found if not p.name.startswith("."))


def plain_pairs(folder: Path) -> list[Pair]:
    """Each audio file that has a MIDI file of the same name beside it."""
    midis = {path.with_suffix(""): path for path in midi_files(folder)}
    return [
        Pair(a, midis[a.with_suffix("")]) for a in audio_files(folder) if a.with_suffix("") in midis
    ]


def maestro_table(folder: Path) -> Path | None:
    return max(folder.glob("maestro-v*.csv"), default=None)


def maestro(folder: Path) -> list[Pair]:
    """With the published splits, less any performance that would leak a held-out composition."""
    table = maestro_table(folder)
    if table is None:
        raise BridgeError(
            f"{folder} has no maestro-v*.csv. Give the folder that MAESTRO unpacks to."
        )
    compositions = defaultdict(list)
    with open(table, encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            try:
                name = unicodedata.normalize(
                    "NFKD", row["canonical_composer"] + row["canonical_title"]
                )
                pair = Pair(
                    folder / row["audio_filename"], folder / row["midi_filename"], row["split"]
                )
            except (KeyError, TypeError) as error:
                raise BridgeError(
                    f"{table} lacks a column ({error}). Use MAESTRO's own file."
                ) from error
            compositions[re.sub(r"\W", "", name).casefold()].append(pair)
    pairs = []
    for performances in compositions.values():
        splits = {pair.split for pair in performances}
        kept = next((split for split in ("test", "validation") if split in splits), "train")
        for pair in performances:
            if pair.split == kept:
                pairs.append(pair)
            else:
                print(f"Left out {pair.audio.name} ({pair.split}): its composition is in {kept}.")
    return pairs


def maps(folder: Path) -> list[Pair]:
    """The real piano's pieces are for testing; the sampled pianos' other ones, for training."""
    named = [
        (pair, name)
        for pair in plain_pairs(folder)
        if (name := MAPS_NAME.fullmatch(pair.audio.stem))
    ]
    tested = {name["piece"] for _, name in named if name["piano"] in MAPS_REAL_PIANOS}
    return [pair for pair, name in named if name["piano"] in MAPS_REAL_PIANOS] + [
        Pair(pair.audio, pair.midi, "train") for pair, name in named if name["piece"] not in tested
    ]


def test_pairs(folder: Path) -> list[Pair]:
    pairs = maestro(folder) if maestro_table(folder) else maps(folder) or plain_pairs(folder)
    if not (pairs := [pair for pair in pairs if pair.split == "test"]):
        raise BridgeError(
            f"Found nothing to score in {folder}. It needs audio files, each beside a .mid of "
            "the same name, or the test split of MAESTRO or MAPS."
        )
    return pairs
