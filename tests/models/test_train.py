import csv
import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from pianobridge_models.weights import load_weights
from tests.models.conftest import write_pair
from tests.models.test_prepare import maestro_folder
from tests.rig.daemon import cli, refusal, until

pytestmark = pytest.mark.slow
MODELS = (sys.executable, "-m", "pianobridge_models")
SMALL = ("--width", "16", "--batch", "2")
# A thread of the process group that is still there at exit aborts the process, now and then.
LEAVING_NO_THREAD = """
from pathlib import Path
from pianobridge_models.cli import main
assert main() == 0
assert not [t for t in Path("/proc/self/task").glob("*/comm") if "gloo" in t.read_text()]
"""


def models(*arguments, command=MODELS):
    done = cli(*arguments, command=command)
    assert done.returncode == 0, done.stderr
    return done.stdout


def curve(run, name):
    with open(Path(run, "curves.csv")) as file:
        return [float(row[name]) for row in csv.DictReader(file)]


def flat(run):
    return torch.cat(
        [p.flatten() for p in load_weights(Path(run, "weights.safetensors")).parameters()]
    )


def test_from_scratch_the_loss_falls_and_the_result_exports_and_evaluates(tiny_corpus, tmp_path):
    said = models(
        "train",
        tiny_corpus,
        "-o",
        "run",
        *SMALL,
        *["--steps", "160", "--save-every", "40", "--rate", "0.01"],
    )
    assert "step 160/160" in said and Path("run/curves.png").stat().st_size
    assert curve("run", "loss")[-1] < 0.7 * curve("run", "loss")[0]
    assert curve("run", "validation") == sorted(curve("run", "validation"), reverse=True)
    models("export", "run/weights.safetensors", "-o", "tiny.onnx")
    write_pair(tmp_path / "set/tune.wav")
    assert json.loads(models("evaluate", "set", "--model", "tiny.onnx", "--json"))[1]["f1"] > 50


def test_a_killed_run_resumes_exactly_and_two_processes_agree_with_one(tiny_corpus):
    recipe = (tiny_corpus, *SMALL, "--steps", "12", "--save-every", "4")
    models("train", *recipe, "-o", "whole")
    with subprocess.Popen([*MODELS, "train", *recipe, "-o", "killed"]) as process:
        until(Path("killed/checkpoint.pt").exists, 120)
        process.kill()
    assert "--steps 12" in refusal("train", *recipe, "-o", "killed", "--steps", 13, command=MODELS)
    assert "Resuming at step 4" in models("train", *recipe, "-o", "killed")
    assert torch.equal(flat("whole"), flat("killed"))

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    launch = (
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    )
    Path("checked.py").write_text(LEAVING_NO_THREAD)
    models("train", *recipe, "-o", "two", command=(*launch, "checked.py"))
    assert curve("two", "loss") == pytest.approx(curve("whole", "loss"), rel=0.02)
    assert curve("two", "validation") == pytest.approx(curve("whole", "validation"), rel=0.02)


def test_maestro_trains_with_one_command_from_the_shipped_weights(tmp_path):
    said = models(
        "train",
        maestro_folder(tmp_path / "maestro"),
        *["-o", "run", "--weights", "shipped", "--steps", "2", "--save-every", "2", "--batch", "1"],
    )
    assert "non-commercial" in said
    assert "MAESTRO" in Path("run/SOURCES.tsv").read_text()
    assert curve("run", "onset")[0] < 5


@pytest.mark.parametrize(
    "network", ["onsets-velocities --steps 80", "onsets-frames --regression --steps 16"]
)
def test_the_papers_networks_learn_and_are_compared_by_the_same_commands(network, tiny_corpus):
    # The batch norms of the averaged weights take about 50 steps to settle.
    recipe = ("--network", *network.split(), "--save-every", 8, "--batch", 1)
    models("train", tiny_corpus, "-o", "run", *recipe, "--rate", 0.003)
    assert curve("run", "validation")[-1] < curve("run", "validation")[0]
    assert f"--network {network.split()[0]}" in refusal(
        "train", tiny_corpus, "-o", "other", "--weights", "run/weights.safetensors", command=MODELS
    )
    state = load_weights(Path("run/weights.safetensors")).state_dict()
    counts = {int(value) for name, value in state.items() if name.endswith("batches_tracked")}
    assert counts == {curve("run", "step")[-1]}
    models("export", "run/weights.safetensors", "-o", "theirs.onnx")
    write_pair(Path("set/tune.wav"))
    lines = models("compare", "set", "theirs.onnx").splitlines()
    cells = {
        row[1].strip(): row for row in (line.split("|") for line in reversed(lines)) if row[1:]
    }
    assert float(cells["pianobridge, live"][5]) == 100 and float(cells["theirs"][2][:-3]) > 3
    assert "core-minutes" in cells["theirs"][-2]
    assert sum("DIFFERENT DATA" in line for line in lines) == 2
