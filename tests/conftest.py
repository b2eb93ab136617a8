import os
import signal

import pytest
import soundfile
from hypothesis import HealthCheck, settings

from pianobridge import Model
from tests.rig import music
from tests.rig.daemon import Run
from tests.rig.jack import Piano, Receiver, Server
from tests.rig.pipewire import PipeWire

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # under nohup, daemons would inherit ignoring it


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the slow real-world tests")


def pytest_collection_modifyitems(config, items):
    for item in items:
        # A shared machine can stall a real-time server for longer than any note may wait.
        if {"jackd", "pipewire"} & set(item.fixturenames):
            item.add_marker(pytest.mark.flaky(reruns=1))
        if "slow" in item.keywords:
            item.add_marker(pytest.mark.timeout(1200))
            if not config.getoption("--slow"):
                item.add_marker(pytest.mark.skip(reason="needs --slow"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test meets the user's settings, takes or sound servers."""
    for kind in ("CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / kind.lower()))
    monkeypatch.setenv("JACK_DEFAULT_SERVER", f"pianobridge-test-{os.getpid()}")
    monkeypatch.setenv("JACK_NO_START_SERVER", "1")
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/no-pulse")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def model():
    return Model()


@pytest.fixture(scope="session")
def tune_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("audio") / "tune.wav"
    soundfile.write(path, music.audio("tune"), 48000, "PCM_24")
    return path


@pytest.fixture
def jackd(home):
    with Server() as server:
        yield server


@pytest.fixture
def piano(jackd):
    with Piano() as client:
        yield client


@pytest.fixture
def receiver(jackd):
    with Receiver() as client:
        yield client


@pytest.fixture
def pipewire(home, monkeypatch):
    with PipeWire() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def run(tmp_path):
    """Starts daemons, and checks that none leaves a process or a traceback behind."""
    runs = []

    def start(*flags, **options):
        runs.append(Run(tmp_path / f"run{len(runs)}", flags, **options))
        return runs[-1]

    yield start
    for each in runs:
        each.close()


@pytest.fixture
def bridged(piano, receiver, run):
    """Starts a daemon between the piano and the receiver."""

    def start(*flags, **options):
        daemon = run("--input", "piano", "--midi-api", "jack", *flags, **options).listening()
        receiver.listen_to("pianobridge:out")
        return daemon

    return start
