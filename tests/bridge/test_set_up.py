"""calibrate, doctor and loopback."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import resample_poly

from pianobridge.folders import settings_file
from pianobridge.settings_file import SettingsFile
from pianobridge.takes.folder import all_takes
from pianobridge_models.passages import UNSEEN_FONT, in_turn
from pianobridge_models.sound import synthesised
from tests.rig.daemon import cli, note_ons, refusal
from tests.rig.jack import Client
from tests.rig.music import TUNE, VELOCITIES, audio

RAW = ("--input", "-", "--raw-format", "f32")
DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("hertz", [415, 442, 466])
def test_calibration_finds_the_tuning_and_the_preset_then_works(hertz):
    played = synthesised(
        in_turn([69] * 3 + TUNE * 2, 3, [80] * 3 + VELOCITIES * 2), UNSEEN_FONT, 48000
    )
    assert (
        cli(
            "calibrate", *RAW, "--preset", "old", input=resample_poly(played, 440, hertz).tobytes()
        ).returncode
        == 0
    )
    stored = SettingsFile().values("old")
    assert stored["tuning"] == pytest.approx(hertz, abs=1.5)
    assert (
        stored["played_range"][1] - stored["played_range"][0] >= 40 and -30 < stored["level"] < 20
    )
    done = cli(
        "run",
        *RAW,
        "--preset",
        "old",
        "--no-port",
        "--no-takes",
        "--events",
        "-",
        input=resample_poly(audio("tune"), 440, hertz).tobytes(),
    )
    notes = note_ons(done.stdout)
    assert [note["note"] for note in notes] == TUNE
    assert np.ptp([note["velocity"] for note in notes]) > 70
    assert not all_takes()


def test_calibrating_on_silence_stores_nothing():
    assert "nothing was stored" in refusal("calibrate", *RAW, input=bytes(800_000))
    assert not settings_file().exists()


@pytest.mark.parametrize(
    "gain, advice", [(0, "digital silence"), (1e-3, "gain up"), (100, "clipping")]
)
def test_the_doctor_names_a_bad_level_and_a_missing_server(gain, advice):
    done = cli("doctor", *RAW, "--midi-api", "jack", input=(audio("tune") * gain).tobytes())
    assert done.returncode == 1
    assert re.search(f"PROBLEM  Input: .*{advice}", done.stdout)
    assert re.search("PROBLEM  MIDI: .*start jackd", done.stdout)


def test_the_doctor_passes_a_good_set_up_and_sends_a_test_note(receiver):
    done = cli(
        "doctor",
        *RAW,
        "--midi-api",
        "jack",
        "--port",
        "daw",
        "--test-note",
        input=audio("tune").tobytes(),
    )
    assert done.returncode == 0 and "10 notes heard" in done.stdout
    assert receiver.notes == [60] * 8 and not receiver.down
    assert not all_takes()


class Cable(Client):
    """An interface whose output comes back to its input 480 samples later."""

    def __init__(self):
        super().__init__("cable")
        self._in, self._out, self._line = (
            self.client.inports.register("in"),
            self.client.outports.register("out"),
            np.zeros(480),
        )

    def process(self, frames):
        self._out.get_array()[:], self._line = np.split(
            np.r_[self._line, self._in.get_array()], [frames]
        )


def test_the_doctor_measures_an_interfaces_delay(jackd):
    with Cable():
        done = cli("doctor", "--latency", "--input", "cable", "--output", "cable")
    assert float(re.search(r"([\d.]+) ms out and back", done.stdout)[1]) == pytest.approx(
        (480 + jackd.period) / 48, abs=0.1
    )
    assert "did not come back" in cli("doctor", "--latency").stdout


def test_loopback_reports_figures_and_an_exit_status(jackd):
    done = cli("loopback", "--midi-api", "jack", "--json", "--max-delay", "1")
    figures = json.loads(done.stdout)
    assert done.returncode == 1 and not figures["passed"]
    assert figures["f1"] >= 95 and 1 < figures["delay_median_ms"] < 50 and not figures["stuck"]
    assert not all_takes()


def example(page):
    return re.search(r"```python\n(.*?)```", (DOCS / page).read_text(), re.S)[1]


@pytest.mark.slow
def test_the_manuals_pytest_example_passes(jackd, tmp_path):
    (tmp_path / "test_example.py").write_text(example("testing.md"))
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "test_example.py"], capture_output=True, text=True
    )
    assert "2 passed" in done.stdout, done.stdout


def test_the_manuals_python_example_runs():
    done = subprocess.run(
        [sys.executable, "-c", example("python.md")], capture_output=True, text=True, check=True
    )
    assert len(done.stdout.splitlines()) == 40
