"""Scores Transkun or basic-pitch as `pianobridge-models evaluate` scores us.

    python -m benchmarks.rivals transkun|PATH_OF_BASIC_PITCH SCRATCH FOLDER...

Transcriptions are kept in SCRATCH, so a run can be resumed. Both hear a whole file before they
answer, so they have no delay to measure.
"""

import sys
from pathlib import Path

import numpy as np

from pianobridge_models import datasets
from pianobridge_models.evaluate import print_table
from pianobridge_models.metrics import Tally
from pianobridge_models.notes import ON, read_midi
from pianobridge_models.sound import run_tool, write_midi


def transcribed(rival: str, files: list[Path], out: Path) -> list[Path]:
    out.mkdir(parents=True, exist_ok=True)
    ending = "" if rival == "transkun" else "_basic_pitch"
    results = {file: out / f"{file.stem}{ending}.mid" for file in files}
    missing = [file for file in files if not results[file].exists()]
    if rival == "transkun":
        from pianobridge_models.prepare import teacher

        for file in missing:
            write_midi(teacher.label(file), results[file])
    elif missing:
        run_tool([rival, out, *missing, "--model-serialization", "onnx"])
    return list(results.values())


def main(rival: str, scratch: str, *folders: str) -> None:
    rows = {}
    for folder in map(Path, folders):
        pairs, tally = datasets.test_pairs(folder), Tally()
        midis = transcribed(rival, [pair.audio for pair in pairs], Path(scratch, folder.name))
        for pair, midi in zip(pairs, midis, strict=True):
            heard = read_midi(midi).notes
            tally.add(read_midi(pair.midi).notes, np.c_[heard, heard[:, ON]])
        untimed = (
            item
            for item in tally.figures().items()
            if "delay" not in item[0] and "time" not in item[0]
        )
        rows[folder.name] = dict(untimed)
    print_table(Path(rival).name, rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
