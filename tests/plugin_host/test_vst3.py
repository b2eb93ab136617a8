import platform
import subprocess
from pathlib import Path

import numpy as np
import pytest

from pianobridge import BridgeError
from pianobridge_models.sound import write_midi
from pianobridge_plugins.effects import Effects
from pianobridge_plugins.loading import load
from tests.rig import vst3
from tests.rig.daemon import refusal, until
from tests.rig.music import SCORES, TUNE, audio

pytestmark = pytest.mark.slow


@pytest.fixture(scope="session")
def debian(pytestconfig):
    return vst3.unpacked(pytestconfig.cache.mkdir("vst3"))


@pytest.fixture
def plugins(debian):
    return debian / "usr/lib/vst3"


@pytest.fixture
def hosting(run, debian):
    return lambda *flags: run(*flags, command=vst3.command_on_new_glibc(debian)).listening()


def test_a_plugins_latency_is_reported_and_taken_out_of_the_times(run, tune_file, plugins):
    source = ("--input-file", tune_file, "--no-port")
    plain = run(*source)
    limited = run(
        *source, "--plugin", plugins / "ZamComp.vst3", "--plugin", plugins / "ZaMaximX2.vst3"
    )
    assert plain.wait() == limited.wait() == 0
    assert "plugins 10.0" in limited.said
    assert limited.notes() == TUNE
    before, after = (
        np.array([(e["time"], e["sent"]) for e in each.events("note_on")])
        for each in (plain, limited)
    )
    assert np.median(after - before, 0) == pytest.approx([0, 0.010], abs=0.002)


def test_parameters_and_presets_reach_a_plugin(plugins, tmp_path):
    room = plugins / "DragonflyRoomReverb.vst3"
    dry = f"{room},dry_level=50,early_level=0,late_level=0"
    assert Effects([dry], 48000).process(audio("tune")) == pytest.approx(
        0.5 * audio("tune"), abs=1e-3
    )
    edited = load(dry, False)
    edited(np.zeros((2, 4800), np.float32), 48000)  # a plugin takes up changes as it processes
    (tmp_path / "dry.vstpreset").write_bytes(edited.preset_data)
    assert Effects([f"{room},preset=dry.vstpreset"], 48000).process(audio("tune")) == pytest.approx(
        0.5 * audio("tune"), abs=1e-3
    )
    for options, message in (
        ("dry_levl=1", "Did you mean 'dry_level'"),
        ("dry_level=900", "out of range"),
        ("preset=none", "Cannot load the preset"),
    ):
        with pytest.raises(BridgeError, match=message):
            load(f"{room},{options}", False)


def test_a_plugin_that_crashes_as_it_loads_is_named(tune_file):
    library = Path(f"crash.vst3/Contents/{platform.machine()}-linux/crash.so")
    library.parent.mkdir(parents=True)
    code = "__attribute__((constructor)) void load(void) { *(volatile int *)0 = 1; }"
    subprocess.run(["gcc", "-shared", "-xc", "-o", library, "-"], input=code, text=True, check=True)
    assert "A plugin crashed (SIGSEGV): crash.vst3" in refusal(
        "run", "--input-file", tune_file, "--no-port", "--plugin", "crash.vst3"
    )


def test_an_instrument_played_from_a_file_is_the_source(hosting, plugins, tmp_path):
    write_midi(SCORES["tune"], tmp_path / "tune.mid")
    daemon = hosting(
        "--input-instrument",
        f"{plugins}/mda-vst3.vst3,name=mda Piano",
        "--input-midi",
        "tune.mid",
        "--no-port",
        "--mode",
        "studio",
    )
    assert daemon.wait() == 0
    assert daemon.notes() == TUNE
    assert [event["time"] for event in daemon.events("note_on")] == pytest.approx(
        SCORES["tune"].notes[:, 0], abs=0.02
    )


def test_an_instrument_played_from_a_port_is_the_source(hosting, run, plugins, jackd, piano):
    run("--input", "piano", "--midi-api", "jack", "--port-name", "keyboard").listening()
    daemon = hosting(
        "--input-instrument",
        f"{plugins}/mda-vst3.vst3,name=mda Piano",
        "--input-midi",
        "keyboard",
        "--midi-api",
        "jack",
        "--mode",
        "studio",
    )
    piano.play(audio("tune"))
    assert daemon.notes() == TUNE


def test_our_notes_play_an_instrument_with_no_daw(hosting, plugins, piano, receiver):
    daemon = hosting(
        "--input",
        "piano",
        "--no-port",
        "--instrument",
        f"{plugins}/mda-vst3.vst3,name=mda Piano",
        "--output",
        "daw",
    )
    assert "Instrument: mda Piano, out of daw" in daemon.said
    assert receiver.loudest < 1e-4
    piano.play(audio("tune"))
    assert receiver.loudest > 0.02
    until(lambda: receiver.peak < 1e-3, 3)
