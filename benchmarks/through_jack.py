"""Plays recordings in real time through JACK (48 kHz, 128 frames) into a daemon in each mode, and
times each note-on on JACK's clock from the true strike.

    python -m benchmarks.through_jack RECORDINGS
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.common import end_to_end, private_home
from pianobridge.decoder import Decoder
from pianobridge.model import Model
from pianobridge.running import decoded
from pianobridge_models.metrics import SENT, Tally, f1, heard_notes, matches, on_time
from pianobridge_models.notes import ON, PITCH
from tests.rig.daemon import Run
from tests.rig.jack import Piano, Receiver, Server

TYPICAL = {"live": 0.04, "studio": 0.11}  # notes are matched within 60 ms of this


def main(recordings: str) -> None:
    audio, truth = end_to_end(Path(recordings), 48000, rest=0.5)
    with (
        private_home() as home,
        Server(period=128),
        Piano() as piano,
        Receiver("a") as a,
        Receiver("b") as b,
    ):
        receivers, runs = dict(zip(TYPICAL, (a, b), strict=True)), {}
        for mode, receiver in receivers.items():
            flags = ("--input", "piano", "--midi-api", "jack", "--mode", mode, "--port-name", mode)
            runs[mode] = Run(home / mode, flags).listening()
            receiver.listen_to(f"{mode}:out")
        piano.play(audio)
        for run in runs.values():
            run.close()
        for mode, receiver in receivers.items():
            ons = [
                (frame - piano.began, message[1]) for frame, message in receiver.timed if message[2]
            ]
            heard = np.zeros((len(ons), 6))
            heard[:, [SENT, PITCH]] = np.array(ons) / [48000, 1]
            pairs = matches(truth, heard, heard[:, SENT] - TYPICAL[mode], 0.06)
            ms = 1000 * (heard[pairs[:, 1], SENT] - truth[pairs[:, 0], ON])
            print(runs[mode].said.strip())
            print(
                f"{mode}: F1 {f1(len(pairs), len(heard), len(truth)):.1f}, "
                f"on-time F1 {f1(on_time(truth, heard), len(heard), len(truth)):.1f}, "
                f"delay {np.median(ms):.1f} ms (90%: {np.percentile(ms, 90):.1f}), "
                f"median deviation {np.median(np.abs(ms - np.median(ms))):.1f} ms, "
                f"{len(receiver.down)} stuck\n"
            )
    model, tally = Model(), Tally()
    tally.add(
        truth, heard_notes(decoded([audio], 48000, model, [Decoder(model.settings, "live")])[0])
    )
    print(
        "The same audio as a file, live: F1 {f1:.1f}, on-time F1 {on_time_f1:.1f}, delay "
        "{delay_median_ms:.1f} ms".format(**tally.figures())
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
