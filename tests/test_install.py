"""What a musician installs, used outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pianobridge_models.notes import read_midi
from tests.rig.daemon import cli, refusal
from tests.rig.music import TUNE, audio

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]


def newest_python(folder):
    if found := shutil.which("python3.14"):
        return found
    if not shutil.which("micromamba"):
        pytest.skip("needs python3.14, or micromamba to fetch it")
    subprocess.run(
        ["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", "python=3.14"],
        check=True,
    )
    return folder / "bin/python"


@pytest.mark.parametrize("way", ["wheel", "git, on Python 3.14"])
def test_an_install_runs_the_demo_and_the_daemon_without_torch(way, tmp_path, piano, receiver, run):
    if way == "wheel":
        subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", ROOT], check=True)
        python, package = sys.executable, next(tmp_path.glob("*.whl"))
    else:
        python, package = newest_python(tmp_path / "python"), f"git+file://{ROOT}"
    subprocess.run([python, "-m", "venv", "venv"], check=True)
    subprocess.run(["venv/bin/pip", "install", "-q", package], check=True)
    assert not list(tmp_path.glob("venv/lib/*/site-packages/torch"))
    command = (os.path.abspath("venv/bin/pianobridge"),)

    assert cli("demo", command=command).returncode == 0
    assert len(read_midi(tmp_path / "pianobridge-demo.mid").notes) == 40
    daemon = run("--input", "piano", "--midi-api", "jack", command=command).listening()
    receiver.listen_to("pianobridge:out")
    piano.play(audio("tune"))
    assert daemon.stop() == 0
    assert receiver.notes == TUNE and not receiver.down
    assert cli("loopback", "--midi-api", "jack", command=command).returncode == 0
    assert "[plugins]" in refusal("run", "--plugin", "Gain", command=command)
    take = ("transcribe", "pianobridge-demo.mid", "-o")
    assert cli(*take, "a.csv", "--model", "small", command=command).returncode == 0
    assert "[score]" in refusal(*take, "a.musicxml", command=command)
    assert "[models]" in refusal("export", "shipped", command=(f"{command[0]}-models",))
