"""Whether an open panel delays notes: the same minute through JACK without it and with it.

    python -m benchmarks.panel RECORDINGS

The model's share of the delay is the same either way, so this times the rest: from the moment
that the audio a note needs is complete, until another JACK client has the note.
"""

import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.common import end_to_end, private_home
from pianobridge.takes.folder import all_takes
from tests.rig.browser import address, chromium
from tests.rig.daemon import Run
from tests.rig.jack import Piano, Receiver, Server


def transport_ms(audio: np.ndarray, panel: bool) -> np.ndarray:
    flags = ["--input", "piano", "--midi-api", "jack", "--port", "daw", "--record-audio"]
    with private_home() as home, Server(period=128), Piano() as piano, Receiver() as receiver:
        run = Run(home / "run", flags + ["--panel", "--no-browser"] * panel).listening()
        with ExitStack() as stack:
            if panel:
                page = stack.enter_context(chromium())
                page.goto(address(run))
                page.wait_for_timeout(3000)
            piano.play(audio)
        run.close()
        lead_in = np.flatnonzero(soundfile.read(all_takes()[0].files[1])[0])[0]
        due = np.array([event["sent"] for event in run.events("note_on")]) * 48000 - lead_in
        arrived = np.array([frame for frame, message in receiver.timed if message[2]])
        return (arrived - piano.began - due) / 48


def main(recordings: str) -> None:
    audio = end_to_end(Path(recordings), 48000)[0][: 60 * 48000]
    audio[0] = 0.001  # marks the start in the recorded audio
    for panel in (False, True):
        ms = transport_ms(audio, panel)
        median, worst = np.percentile(ms, [50, 99])
        print(
            f"{'With' if panel else 'Without'} the panel: median {median:.1f} ms, 99% {worst:.1f} "
            f"ms, {len(ms)} notes"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
