"""A piano roll drawn over the spectrogram, in lines like a page of text."""

import io
import math
from pathlib import Path

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from pianobridge.audio_file import AudioFile
from pianobridge.heads import KEYS, LOWEST_NOTE
from pianobridge.intake import Intake
from pianobridge.levels.notes import Note, left_hand
from pianobridge.pitch import note_name
from pianobridge.spectra import BINS, CONTEXT, HOP, HOP_SECONDS, filterbank

LINE_SECONDS, MOST_LINES = 20, 12  # a longer recording gets longer lines
HOPS_APART = 3
RANGE_DB = 60
COLOURS = {True: "#0072b2", False: "#d55e00"}  # by whether the hand is the left


def spectrogram(audio: Path, tuning_hz: float) -> np.ndarray:
    """[columns, BINS] in levelled dB. Column n is centred n * HOPS_APART hops into the audio."""
    window, bank, columns = np.hanning(CONTEXT), filterbank(CONTEXT, tuning_hz), []
    half = CONTEXT // 2 // HOP
    with AudioFile(audio) as file:
        intake = Intake(file.rate)
        for frame, _ in (hop for block in file.blocks() for hop in intake.frames(block)):
            if intake.hops >= half and (intake.hops - half) % HOPS_APART == 0:
                power = np.abs(np.fft.rfft(frame * window)) ** 2
                bands = np.concatenate([power[bins] @ weights for bins, _, weights in bank])
                columns.append((10 * np.log10(bands + 1e-9)).astype(np.float16))
    return np.array(columns, np.float16).reshape(-1, BINS)


def picture(notes: list[Note], audio: Path | None, tuning_hz: float) -> bytes:
    decibels = spectrogram(audio, tuning_hz) if audio else np.zeros((0, BINS))
    column_seconds, loudest = HOPS_APART * HOP_SECONDS, float(decibels.max(initial=0))
    seconds = max(1, len(decibels) * column_seconds, *(note.end for note in notes))
    lines = min(MOST_LINES, math.ceil(seconds / LINE_SECONDS - 0.1) or 1)
    length, lefts = seconds / lines, left_hand(notes)
    figure = Figure((16, 5 * lines), dpi=100)
    margins = {"top": 1 - 0.03 / lines, "bottom": 0.1 / lines, "left": 0.035, "right": 0.99}
    for line, (axes,) in enumerate(figure.subplots(lines, squeeze=False, gridspec_kw=margins)):
        start, end = line * length, (line + 1) * length
        columns = decibels[round(start / column_seconds) : round(end / column_seconds)]
        if len(columns):
            extent = start, start + len(columns) * column_seconds, 19.5, 19.5 + BINS / 3
            axes.imshow(
                columns.T.astype(np.float32), "Greys", aspect="auto", origin="lower", extent=extent,
                vmin=loudest - RANGE_DB, vmax=loudest, interpolation_stage="data",
            )  # fmt: skip
        for left, colour in COLOURS.items():
            boxes = [
                [(n.on.time, n.on.note + y) for y in (-0.5, 0.5)]
                + [(n.end, n.on.note + y) for y in (0.5, -0.5)]
                for n, is_left in zip(notes, lefts, strict=True)
                if is_left == left and n.end > start and n.on.time < end
            ]
            label = "left hand" if left else "right hand"
            axes.add_collection(
                PolyCollection(boxes, facecolor=(colour, 0.35), edgecolor=colour, label=label)
            )
        axes.set(xlim=(start, end), ylim=(LOWEST_NOTE - 1, LOWEST_NOTE + KEYS))
        axes.set_yticks(range(24, 109, 12), map(note_name, range(24, 109, 12)))
    figure.axes[0].legend(loc="upper right")
    figure.axes[-1].set_xlabel("seconds")
    file = io.BytesIO()
    figure.savefig(file, format="png", pil_kwargs={"compress_level": 3})
    return file.getvalue()
