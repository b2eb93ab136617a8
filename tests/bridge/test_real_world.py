"""A DAW, a synth, PipeWire and the ALSA sequencer."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from pianobridge import NoteOff, NoteOn
from pianobridge.midi.file import MidiTrack
from pianobridge_models.notes import read_midi
from tests.rig import qemu
from tests.rig.daemon import COMMAND, saved_take, until
from tests.rig.jack import fluidsynth
from tests.rig.music import TUNE, audio

pytestmark = pytest.mark.slow
RIG = Path(__file__).parents[1] / "rig"


def ardour(script, *arguments):
    command = [next(Path("/usr/bin").glob("ardour*-lua")), RIG / script, *map(str, arguments)]
    return subprocess.Popen(
        command,
        env=os.environ | {"HOME": os.getcwd()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def test_ardour_records_our_port_and_reads_three_hours_without_drift(bridged, piano, tmp_path):
    bridged("--mode", "studio")
    recording = ardour(
        "record.lua", tmp_path / "session", "pianobridge:out", tmp_path / "rolling", 5
    )
    until((tmp_path / "rolling").exists, 60)
    piano.play(audio("tune"))
    recording.communicate(timeout=60)
    notes = np.concatenate(
        [read_midi(path).notes for path in tmp_path.glob("session/interchange/*/midifiles/*.mid")]
    )
    assert notes[:, 3].tolist() == TUNE
    assert np.median(np.abs(np.diff(notes[:, 0]) - 0.25)) < 0.008

    times, track = np.arange(0.5, 3 * 3600, 12.345), MidiTrack()
    track.add(event for t in times for event in (NoteOn(60, 80, t, t), NoteOff(60, t + 0.5, t)))
    for source in tmp_path.glob("session/interchange/*/midifiles/*.mid"):
        source.write_bytes(track.contents())
    said = ardour("notes.lua", tmp_path / "session").communicate(timeout=120)[0]
    samples = [int(line.split()[1]) for line in said.splitlines() if line.startswith("sample")]
    assert np.array(samples) / 48000 == pytest.approx(times, abs=0.001), said


def test_fluidsynth_sounds_from_our_port(bridged, piano, receiver):
    bridged()
    with fluidsynth("pianobridge:out", receiver.ear.name):
        assert receiver.loudest < 1e-4
        piano.play(audio("tune"))
        assert receiver.loudest > 0.005
        until(lambda: receiver.peak < 1e-4, 3)


def play_into(device, path):
    subprocess.run(["paplay", "--latency-msec=100", f"--device={device}", path], check=True)
    time.sleep(0.3)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_pipewire_virtual_device_feeds_the_daemon_and_is_removed(
    ending, pipewire, run, tune_file
):
    defaults = pipewire.pactl("get-default-sink"), pipewire.pactl("get-default-source")
    daemon = run("--virtual-input", "--no-port").listening()
    play_into("pianobridge", tune_file)
    assert (pipewire.pactl("get-default-sink"), pipewire.pactl("get-default-source")) == defaults
    daemon.stop(ending)
    assert daemon.notes() == TUNE
    assert "pianobridge" not in pipewire.pactl("list", "short", "sinks")
    assert "speakers" in pipewire.pactl("list", "short", "sinks")


def test_when_pipewire_dies_and_returns_notes_flow_again(pipewire, run, tune_file):
    daemon = run("--virtual-input", "--no-port").listening()
    pipewire.stop(signal.SIGKILL)
    until(lambda: "PipeWire or PulseAudio" in daemon.said, 3)
    pipewire.start()
    until(lambda: "running again" in daemon.said, 3)
    play_into("speakers", tune_file)
    play_into("pianobridge", tune_file)
    daemon.stop()
    assert daemon.notes() == saved_take().notes[:, 3].tolist() == TUNE


def test_pipewires_jack_carries_audio_in_and_notes_out(pipewire, run, tune_file):
    def start():
        return subprocess.Popen(
            ["pw-jack", "jack_midi_dump"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )

    monitor = start()
    try:
        until(
            lambda: (
                "midi-monitor"
                in subprocess.run(["pw-link", "-i"], capture_output=True, text=True).stdout
            )
        )
        daemon = run(
            "--input",
            "speakers",
            "--midi-api",
            "jack",
            "--port",
            "midi-monitor",
            command=("pw-jack", *COMMAND),
        ).listening()
        play_into("speakers", tune_file)
        daemon.stop()
    finally:
        monitor.send_signal(signal.SIGINT)
    lines = monitor.communicate(timeout=10)[0].splitlines()
    assert [int(line.split()[2], 16) for line in lines if "note on" in line] == TUNE


def test_notes_cross_a_real_alsa_port_which_is_restored_after_a_kill(pytestconfig, tmp_path):
    audio("one note", 16000)[7200:9600].tofile(tmp_path / "strike.f32")
    said = qemu.run_in_guest(RIG / "alsa_guest.py", tmp_path, pytestconfig.cache.mkdir("kernel"))
    assert f"GUEST messages {[(0x90, 67), (0x80, 67)] * 2}" in said, said
    assert "GUEST heard Loopback" in said, said
