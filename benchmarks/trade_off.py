"""Plots F1 against delay for a range of thresholds, and scores `--pedal cc64`.

python -m benchmarks.trade_off RECORDINGS PICTURE
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from pianobridge import Model, Pedal
from pianobridge.decoder import Decoder
from pianobridge.running import decoded
from pianobridge.spectra import RATE
from pianobridge_models import datasets
from pianobridge_models.metrics import Tally, f1, heard_notes
from pianobridge_models.notes import OFF, UP, read_midi
from pianobridge_models.sound import read_mono

EARLY = (0.5, 0.7, 0.85, 0.95, 0.99, 0.999)


def pedal_down(edges: np.ndarray, seconds: float) -> np.ndarray:
    return np.searchsorted(edges, np.arange(0, seconds, 0.01)) % 2 == 1


def main(recordings: str, picture: str) -> None:
    model = Model()
    tuned = model.settings
    set_ups = {
        f"early {early}": (replace(tuned, live_early=early), "live", "ring") for early in EARLY
    }
    set_ups |= {
        f"{mode}, {pedal}": (tuned, mode, pedal)
        for mode in ("live", "studio")
        for pedal in ("ring", "cc64")
    }
    tallies, pedals = {name: Tally() for name in set_ups}, {name: np.zeros(3) for name in set_ups}
    for pair in datasets.test_pairs(Path(recordings)):
        audio, truth = read_mono(pair.audio), read_midi(pair.midi)
        decoders = [
            Decoder(settings, mode, pedal=pedal) for settings, mode, pedal in set_ups.values()
        ]
        for name, events in zip(set_ups, decoded([audio], RATE, model, decoders), strict=True):
            notes = truth.notes.copy()
            if "cc64" in name:
                notes[:, OFF] = notes[:, UP]
                moves = np.array([event.time for event in events if isinstance(event, Pedal)])
                heard, true = (
                    pedal_down(e, len(audio) / RATE) for e in (moves, truth.pedal.ravel())
                )
                pedals[name] += (heard & true).sum(), heard.sum(), true.sum()
            tallies[name].add(notes, heard_notes(events))
    figures = {name: tally.figures() for name, tally in tallies.items()}
    for name, row in figures.items():
        pedal = f", pedal frame F1 {f1(*pedals[name]):.1f}" * ("cc64" in name)
        print(
            "{:14} F1 {f1:.1f} at {delay_median_ms:.1f} ms, on-time {on_time_f1:.1f}, end F1 "
            "{end_f1:.1f}".format(name, **row)
            + pedal
        )
    points = {name: (row["delay_median_ms"], row["f1"]) for name, row in figures.items()}
    figure = Figure((6.5, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(
        *zip(*(points[f"early {early}"] for early in EARLY), strict=True),
        ".-",
        label="live, other thresholds",
    )
    for mode in ("live", "studio"):
        axes.plot(*points[f"{mode}, ring"], "o", label=f"{mode}, as shipped")
    axes.set(
        xlabel="median delay from the strike (ms)",
        ylabel="note F1",
        title=Path(recordings).name,
        xlim=(0, 115),
    )
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(picture, dpi=110)


if __name__ == "__main__":
    main(*sys.argv[1:])
