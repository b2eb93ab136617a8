"""The survey's Tables 3 and 4 for our own model files, beside the published rows."""

import json
from pathlib import Path
from typing import Any

from pianobridge.model import ABOUT_KEY, Model
from pianobridge_models.evaluate import evaluate, print_table

PUBLISHED: dict[str, dict[str, Any]] = {
    "Onsets and Frames": {"parameters": "10 M", "precision": 98.27, "recall": 92.61, "f1": 95.32},
    "Regression": {"parameters": "12 M", "precision": 98.17, "recall": 95.35, "f1": 96.72},
    "Transformer": {"f1": 96.13},
    "Onsets & Velocities": {
        "parameters": "3.13 M",
        "precision": 98.58,
        "recall": 95.07,
        "f1": 96.78,
        "velocity_f1": 94.5,
    },
}
PUBLISHED_RATES: dict[str, dict[str, Any]] = {
    "MAESTRO": {"deletions": 0.9, "insertions": 2.4, "substitutions": 1.8, "error_rate": 6.1},
    "GiantMIDI-Piano": {
        "deletions": 1.5,
        "insertions": 5.1,
        "substitutions": 6.9,
        "error_rate": 15.4,
    },
}
SCORES = {
    "parameters": "Parameters", "precision": "Precision", "recall": "Recall", "f1": "F1",
    "velocity_f1": "Velocity F1", "delay_median_ms": "Delay, ms", "cpu": "CPU, % of a core",
    "training": "Training",
}  # fmt: skip
RATES = {
    "deletions": "Deletions, %", "insertions": "Insertions, %",
    "substitutions": "Substitutions, %", "error_rate": "Error rate, %",
}  # fmt: skip
DIFFERENT = (
    "Published rows are DIFFERENT DATA, and cannot be ranked against ours: those systems trained "
    "on MAESTRO and were tested on its whole test split."
)
DIFFERENT_RATES = (
    "Published rows are DIFFERENT DATA: medians over pieces, against the composers' scores, so "
    "they also count the players' slips."
)


def measured(folder: Path, path: Path | None) -> dict[str, dict[str, Any]]:
    model = Model(path)
    about = json.loads(model.session(1).get_modelmeta().custom_metadata_map.get(ABOUT_KEY, "{}"))
    facts = {
        "parameters": f"{about['parameters'] / 1e6:.2f} M" if about else "",
        "training": ", ".join(f"{n:.0f} {unit}" for unit, n in about.get("budget", {}).items()),
    }
    name = path.stem if path else "pianobridge"
    return {
        name if model.windowed else f"{name}, {row['mode']}": row | facts
        for row in evaluate(folder, model, ["live", "studio"], as_if_live=True)
    }


def compare(folder: Path, paths: list[Path]) -> None:
    """The shipped model and each of `paths`, hearing the recordings as `pianobridge run` would."""
    for path in paths:
        Model(path)  # a wrong name is better found now than after minutes of scoring
    ours = {name: row for path in (None, *paths) for name, row in measured(folder, path).items()}
    for published, headings, warning in (
        (PUBLISHED, SCORES, DIFFERENT),
        (PUBLISHED_RATES, RATES, DIFFERENT_RATES),
    ):
        theirs = {f"Published: {name}": row for name, row in published.items()}
        print_table(f"On {folder.resolve().name}", ours | theirs, headings)
        print(warning)
