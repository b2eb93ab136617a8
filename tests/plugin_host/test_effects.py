import signal
import time

import numpy as np
import pytest

from pianobridge import BridgeError
from pianobridge_plugins.effects import Effects
from tests.rig.daemon import refusal, until
from tests.rig.music import TUNE, audio

CHAIN = (
    "HighpassFilter,cutoff_frequency_hz=30",
    "noisegate,threshold_db=-80",
    "Compressor, ratio=2",
    "Reverb,wet_level=0.05",
)


def test_parameters_take_effect():
    assert Effects(["Gain,gain_db=-20", "Invert"], 48000).process(audio("tune")) == pytest.approx(
        -0.1 * audio("tune"), abs=1e-6
    )


@pytest.mark.parametrize(
    "spec, message",
    [
        ("Compresor", "Did you mean 'Compressor'"),
        ("Gain,gain=3", "Did you mean 'gain_db'"),
        ("Gain,gain_db=loud", "not a number"),
        ("Reverb,room_size=9", "between 0.0 and 1.0"),
        ("missing.vst3", "Check the path"),
        ("PitchShift,semitones=1", "too long to play through"),
    ],
)
def test_mistakes_are_explained(spec, message):
    with pytest.raises(BridgeError, match=message):
        Effects([spec], 48000)


def test_a_chain_runs_before_the_transcriber(bridged, piano, receiver):
    daemon = bridged(*(f"--plugin={spec}" for spec in CHAIN))
    piano.play(np.r_[np.full(256, np.nan, np.float32), audio("tune")])
    daemon.stop()
    assert receiver.notes == TUNE and not receiver.down


def test_a_file_that_is_no_plugin_is_refused(tune_file, tmp_path):
    (tmp_path / "fake.vst3").write_text("no")
    assert "Cannot load the plugin" in refusal(
        "run", "--input-file", tune_file, "--no-port", "--plugin", "fake.vst3"
    )


def test_a_crash_while_playing_strands_no_note_and_three_end_the_run(bridged, piano, receiver):
    daemon = bridged("--plugin", "Gain")
    for crashes in range(3):
        until(lambda crashes=crashes: daemon.said.count("running again") == crashes)
        time.sleep(0.3)
        piano.start(audio("held")[:48000])
        until(lambda: receiver.down)
        daemon.part("plugins").send_signal(signal.SIGSEGV)
        until(lambda: not receiver.down, 2)
    assert daemon.wait() == 1
    assert "A plugin crashed (SIGSEGV): Gain" in daemon.said
