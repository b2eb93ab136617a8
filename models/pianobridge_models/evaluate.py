"""Scores a model on recordings with true MIDI, through the engine that ships."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

from pianobridge.audio_file import AudioFile
from pianobridge.model import Model
from pianobridge.running import decoded, decoder_for
from pianobridge.settings import Settings
from pianobridge_models.breakdown import Breakdown
from pianobridge_models.datasets import test_pairs
from pianobridge_models.metrics import Tally, heard_notes
from pianobridge_models.notes import read_midi

HEADINGS = {
    "notes": "Notes", "precision": "Precision", "recall": "Recall", "f1": "F1",
    "on_time_f1": "On-time F1", "velocity_f1": "Velocity F1", "end_f1": "End F1",
    "frame_f1": "Frame F1", "delay_median_ms": "Delay, median ms", "delay_90_ms": "90% ms",
}  # fmt: skip


def evaluate(
    folder: Path,
    model: Model,
    modes: Sequence[str],
    sensitivity: float = 0.5,
    as_if_live: bool = False,
) -> list[dict[str, Any]]:
    """A row of figures for each mode."""
    modes = list(dict.fromkeys(map(model.mode_for, modes)))
    tallies, console = [(Tally(), Breakdown()) for _ in modes], Console(stderr=True)
    seconds = busy = 0.0
    for pair in track(
        test_pairs(folder),
        "Scoring",
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ):
        truth = read_midi(pair.midi).notes
        decoders = [decoder_for(model, Settings(sensitivity=sensitivity), mode) for mode in modes]
        with AudioFile(pair.audio) as file:
            began = time.process_time()
            results = decoded(file.blocks(), file.rate, model, decoders, as_if_live=as_if_live)
            seconds, busy = seconds + file.seconds, busy + time.process_time() - began
        for (tally, breakdown), heard in zip(tallies, map(heard_notes, results), strict=True):
            breakdown.add(truth, heard, tally.add(truth, heard))
    return [
        {
            "set": folder.resolve().name,
            "mode": mode,
            **tally.figures(),
            "cpu": 100 * busy / (seconds or 1),
            "errors": breakdown.figures(),
        }
        for mode, (tally, breakdown) in zip(modes, tallies, strict=True)
    ]


def cell(value: float | str) -> Text:
    return Text(f"{value:.1f}" if isinstance(value, float) else str(value))


def print_table(
    title: str, rows: dict[str, dict[str, Any]], headings: dict[str, str] = HEADINGS
) -> None:
    columns = [key for key in headings if any(key in row for row in rows.values())]
    table = Table(box=box.MARKDOWN)
    table.add_column(Text(title))
    for key in columns:
        table.add_column(headings[key], justify="right")
    for name, row in rows.items():
        table.add_row(Text(name), *(cell(row.get(key, "")) for key in columns))
    Console(width=200).print(table)


def report(
    folders: list[Path],
    path: Path | None,
    modes: list[str],
    sensitivity: float,
    errors: bool,
    as_json: bool,
) -> None:
    model = Model(path)
    rows = [row for folder in folders for row in evaluate(folder, model, modes, sensitivity)]
    if as_json:
        print(json.dumps(rows, indent=1))
        return
    named = {f"{row['set']}, {row['mode']}": row for row in rows}
    print_table("Set", named)
    for name, row in named.items() if errors else ():
        print_table(name, row["errors"])
