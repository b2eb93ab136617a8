import os
import resource
import signal
import stat
import subprocess
import time

import numpy as np
import pretty_midi
import pytest
import soundfile

from pianobridge import NoteOff, NoteOn
from pianobridge.folders import takes_folder
from pianobridge.midi.file import MidiTrack, in_time_order
from pianobridge.takes.folder import all_takes, reserve
from pianobridge_models.notes import read_midi
from tests.rig.daemon import COMMAND, cli, refusal, saved_take, until
from tests.rig.music import TUNE, audio, struck, transcribe

FAST = ("run", "--input", "-", "--raw-format", "f32", "--no-port")


def test_a_live_run_keeps_studio_modes_notes_and_aligned_audio_privately(model):
    assert cli(*FAST, "--record-audio", input=audio("tune").tobytes()).returncode == 0
    best = struck(transcribe(audio("tune"), mode="studio", model=model))
    assert saved_take().notes[:, [0, 3, 4]] == pytest.approx(
        np.array([(n.time, n.note, n.velocity) for n in best]), abs=0.001
    )
    midi, wave = all_takes()[0].files
    assert soundfile.read(wave)[0] == pytest.approx(audio("tune"), abs=1e-6)
    assert [stat.S_IMODE(path.stat().st_mode) for path in (midi, wave, takes_folder())] == [
        0o600,
        0o600,
        0o700,
    ]


def test_there_is_no_take_of_silence_or_when_switched_off():
    assert cli(*FAST, "--record-audio", input=bytes(400_000)).returncode == 0
    assert cli(*FAST, "--no-takes", input=audio("tune").tobytes()).returncode == 0
    assert not all_takes()


def test_kill_9_loses_at_most_two_seconds(run):
    soundfile.write("long.wav", audio("long tune"), 48000)
    daemon = run("--input-file", "long.wav", "--no-port", "--record-audio").listening()
    until(lambda: len(daemon.notes()) >= 14)
    for process in daemon.family():
        process.kill()
    assert saved_take().notes[:6, 3].tolist() == TUNE[:6]
    assert soundfile.info(all_takes()[0].files[1]).duration > 1.75


def test_takes_begun_in_the_same_second_get_names_of_their_own():
    first = reserve("same", ".mid")
    first.write_text("mine")
    audio_of_second = reserve("same", ".wav")
    assert reserve("same", ".mid").stem == "same_3"
    assert reserve(audio_of_second.stem, ".mid", audio_of_second).stem == "same_2"
    assert first.read_text() == "mine"


def test_takes_are_listed_and_deleted_by_name():
    cli(*FAST, "--record-audio", input=audio("tune").tobytes())
    name = all_takes()[0].name
    assert f"{name}  0:03, 10 notes, audio" in cli("takes").stdout
    assert "nothing was deleted" in refusal("takes", "delete", name, "../other")
    assert "Name the takes" in refusal("takes", "delete")
    assert cli("takes", "delete", name).returncode == 0
    assert not list(takes_folder().iterdir())


def test_a_disk_that_refuses_stops_the_saving_loudly_and_not_the_music(piano, receiver, run):
    daemon = run(
        *[
            "--input",
            "piano",
            "--midi-api",
            "jack",
            "--port",
            "daw",
            "--record-audio",
            "--events",
            "/dev/null",
        ],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    until(lambda: all_takes())
    allowed = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (10, allowed[1]))
    piano.play(audio("tune"))
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, allowed)
    time.sleep(0.5)
    assert daemon.stop(signal.SIGTERM) == 1
    said = daemon.process.stderr.read().decode()
    assert (
        "TAKE IS NOT BEING SAVED" in said and "AUDIO IS NO LONGER" in said and "saved again" in said
    )
    assert receiver.notes == saved_take().notes[:, 3].tolist() == TUNE


@pytest.mark.skipif(os.geteuid() != 0, reason="mounts a tiny disk")
def test_a_full_disk_is_reported_and_leaves_no_broken_file(tmp_path, monkeypatch):
    for kind in ("DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / "disk"))
    (tmp_path / "disk").mkdir()
    script = (
        'mount -t tmpfs -o size=4k none disk; head -c 4096 /dev/zero > disk/x; "$@"; echo $?; '
        'find disk -name "*.mid*"'
    )
    done = cli(
        *FAST,
        "--events",
        "-",
        command=("unshare", "-m", "sh", "-c", script, "sh", *COMMAND),
        input=audio("tune").tobytes(),
    )
    assert done.stdout.count("note_on") == 10 and done.stdout.endswith("}\n1\n")
    assert "No space left" in done.stderr and "THE TAKE WAS NOT SAVED" in done.stderr


def test_three_hours_of_notes_do_not_drift(tmp_path):
    times, track = np.arange(0, 3 * 3600, 1.2345), MidiTrack()
    track.add(event for t in times for event in (NoteOn(60, 80, t, t), NoteOff(60, t + 0.5, t)))
    (tmp_path / "long.mid").write_bytes(track.contents())
    assert read_midi(tmp_path / "long.mid").notes[:, 0] == pytest.approx(times, abs=0.001)
    notes = pretty_midi.PrettyMIDI(str(tmp_path / "long.mid")).instruments[0].notes
    assert [note.start for note in notes] == pytest.approx(times, abs=0.001)


def test_a_note_never_outlasts_the_next_strike_of_its_key(tmp_path):
    track = MidiTrack()
    track.add(
        in_time_order(
            [
                NoteOn(60, 80, 1, 1),
                NoteOff(60, 2.05, 2.1),
                NoteOn(60, 90, 2, 2.11),
                NoteOff(60, 3, 3),
            ]
        )
    )
    (tmp_path / "two.mid").write_bytes(track.contents())
    assert read_midi(tmp_path / "two.mid").notes[:, :2].tolist() == [[1, 2], [2, 3]]
