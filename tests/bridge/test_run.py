"""The daemon between real JACK clients."""

import json
import os
import pty
import signal
import subprocess
import time

import numpy as np
import pytest

from pianobridge.takes.folder import all_takes
from pianobridge_models.notes import read_midi
from tests.rig.daemon import COMMAND, cli, note_ons, refusal, saved_take, until
from tests.rig.jack import Piano
from tests.rig.music import CHORD, SCORES, TUNE, VELOCITIES, audio, struck, transcribe


def delays_ms(piano, receiver, score):
    frames = np.array([frame for frame, message in receiver.timed if message[0] >> 4 == 9])
    return (frames - piano.began) / 48 - 1000 * SCORES[score].notes[:, 0]


def test_a_piano_played_through_jack_reaches_another_client(bridged, piano, receiver):
    daemon = bridged()
    piano.play(audio("tune"))
    assert daemon.stop() == 0
    assert receiver.notes == daemon.notes() == TUNE
    assert np.corrcoef([m[2] for m in receiver.messages if m[0] == 0x90], VELOCITIES)[0, 1] > 0.85
    assert not receiver.down
    assert 0 < np.median(delays_ms(piano, receiver, "tune")) < 35
    assert "pianobridge:out" in daemon.said and "Delay: about" in daemon.said
    start = daemon.events()[0]
    assert (start["type"], start["format"], start["source"], start["port"]) == (
        "start",
        1,
        "piano",
        "pianobridge:out",
    )


def test_studio_mode_has_the_delay_it_prints_and_chords_stay_together(bridged, piano, receiver):
    daemon = bridged("--mode", "studio")
    piano.play(audio("chords"))
    daemon.stop()
    assert sorted(receiver.notes) == sorted(CHORD * 4)
    printed, delays = (
        float(daemon.said.split("Delay: ")[1].split()[0]),
        delays_ms(piano, receiver, "chords"),
    )
    assert np.median(delays) == pytest.approx(printed, abs=8)
    assert np.median(np.ptp(delays.reshape(4, 3), axis=1)) < 6  # one period is 5.3 ms


def test_with_no_options_it_listens_to_the_system_and_makes_a_port(jackd, piano, run):
    daemon = run("--midi-api", "jack").listening()
    assert daemon.events()[0]["source"] == "system"
    assert "pianobridge:out" in jackd.ports()
    until(lambda: "digital silence" in daemon.said)
    assert daemon.stop() == 0
    assert not all_takes()


def test_chosen_channels_an_existing_port_and_expression(receiver, run):
    with Piano("desk", 4) as desk:
        flags = (
            "--input DES --input-channels 3,4 --host-api jack --buffer 128 --midi-api jack "
            "--port daw"
        )
        daemon = run(
            *flags.split(), *["--transpose", "-12", "--split", "C4", "--fixed-velocity", "99"]
        ).listening()
        tune, chord = audio("tune"), audio("held")[: len(audio("tune"))]
        desk.play(np.c_[chord, chord, tune, -tune])
        daemon.stop()
    assert [m for m in receiver.messages if m[2]] == [
        bytes((0x90 + (k < 60), k - 12, 99)) for k in TUNE
    ]
    assert not receiver.down


@pytest.mark.parametrize("way", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_every_way_out_releases_held_notes(way, bridged, piano, receiver):
    daemon = bridged()
    piano.start(audio("held"))
    until(lambda: len(receiver.down) == 3)
    assert daemon.stop(way) == 0
    assert not receiver.down
    assert sorted(event["note"] for event in daemon.events("note_off")) == CHORD
    assert sorted(saved_take().notes[:, 3]) == CHORD


def test_a_terminal_shows_the_status_and_closing_it_releases_the_notes(
    bridged, piano, receiver, monkeypatch
):
    monkeypatch.setenv("TERM", "xterm")
    ours, theirs = pty.openpty()
    daemon = bridged(
        command=("setsid", "--ctty", *COMMAND), stdin=theirs, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    piano.start(audio("held"))
    shown = b""
    while b"notes 3" not in shown:
        shown += os.read(ours, 4096)
    assert b"level" in shown and b"load" in shown and b"C#5" in shown
    os.close(ours)
    assert daemon.wait() == 0
    assert receiver.notes and not receiver.down
    assert sorted(saved_take().notes[:, 3]) == CHORD


def test_scripts_get_a_ready_file_a_duration_and_the_same_notes_as_the_api(
    run, tune_file, tmp_path, model
):
    ready = tmp_path / "ready"
    daemon = run("--input-file", tune_file, "--no-port", "--duration", 1.4, "--ready-file", ready)
    until(ready.exists)
    assert daemon.wait() == 0
    assert not ready.exists()
    expected = struck(transcribe(audio("tune")[: 48 * 1400], model=model))
    assert [(e["note"], e["sent"]) for e in daemon.events("note_on")] == [
        (n.note, round(n.sent, 5)) for n in expected
    ]
    assert len(expected) == len(daemon.events("note_off")) == 4


def test_raw_samples_are_all_heard_however_fast_they_come():
    samples = (np.repeat(audio("long tune", 44100), 2) * 32767).astype("<i2").tobytes()
    done = cli(
        *[
            "run",
            "--input",
            "-",
            "--raw-rate",
            "44100",
            "--raw-channels",
            "2",
            "--no-port",
            "--events",
            "-",
        ],
        input=samples,
    )
    assert done.returncode == 0
    assert [event["note"] for event in note_ons(done.stdout)] == TUNE * 3


def test_closing_standard_output_ends_the_run_with_nothing_lost(piano, receiver):
    command = [
        *COMMAND,
        *["run", "--input", "piano", "--midi-api", "jack", "--port", "daw", "--events", "-"],
    ]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert json.loads(process.stdout.readline())["type"] == "start"
        process.stdout.close()
        piano.start(audio("held"))
        said = process.stderr.read()
    assert process.returncode == 1
    assert "standard output: it was closed" in said and "Traceback" not in said
    assert receiver.notes and not receiver.down
    assert len(saved_take().notes)


def test_missing_and_ambiguous_names_list_the_choices(piano, receiver):
    with Piano("piano two"):
        assert "'piano', 'piano two'" in refusal("run", "--input", "pian", "--no-port")
    assert "Choose from: 'system', 'piano'" in refusal(
        "run", "--input", "organ", "--host-api", "jack", "--no-port"
    )
    assert "daw:in" in refusal("run", "--input", "piano", "--midi-api", "jack", "--port", "nowhere")
    assert "no channel 2" in refusal(
        "run", "--input", "piano", "--input-channels", "2", "--no-port"
    )
    listed = cli("devices").stdout
    assert "piano  (JACK" in listed and "daw:in" in listed


def test_a_client_whose_name_ends_like_the_inputs_is_not_listened_to(jackd, run):
    with Piano("grand piano") as other, Piano("piano") as piano:
        run("--input", "piano", "--no-port").listening()
        assert [client.ports[0].number_of_connections for client in (other, piano)] == [0, 1]


def test_it_runs_with_every_standard_stream_closed(tune_file):
    script = '"$@" <&- >&- 2>&-'
    done = cli(
        "run",
        "--input-file",
        tune_file,
        "--no-port",
        "--duration",
        1.2,
        command=("sh", "-c", script, "sh", *COMMAND),
    )
    assert done.returncode == 0
    assert saved_take().notes[:, 3].tolist() == TUNE[:3]


def test_with_no_midi_system_the_cure_is_named(tune_file):
    assert "start jackd" in refusal("run", "--input-file", tune_file, "--midi-api", "jack")


def test_a_second_daemon_cannot_take_the_port(bridged, piano, receiver, monkeypatch, tmp_path):
    bridged()
    assert "--port-name" in refusal("run", "--input", "piano", "--midi-api", "jack")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another user"))
    assert "--port-name" in refusal("run", "--input", "piano", "--midi-api", "jack")
    piano.start(audio("held"))
    until(lambda: sorted(receiver.notes) == CHORD)


def test_events_never_replace_some_other_file(tune_file, tmp_path):
    (tmp_path / "song.txt").write_text("words")
    for flag in ("--events", "--ready-file"):
        assert "song.txt" in refusal(
            "run", "--input-file", tune_file, "--no-port", flag, "song.txt"
        )
    assert (tmp_path / "song.txt").read_text() == "words"


def test_the_demo_uses_a_port_of_its_own_and_leaves_a_file_but_no_take(jackd, receiver, tmp_path):
    (tmp_path / "pianobridge-demo.mid").write_text("mine")
    with subprocess.Popen([*COMMAND, "demo"], stdout=subprocess.DEVNULL) as demo:
        port = until(
            lambda: [name for name in jackd.ports() if name.startswith("pianobridge-demo")]
        )
        receiver.listen_to(port[0])
    time.sleep(0.1)
    assert demo.returncode == 0
    assert len(receiver.notes) >= 36
    assert len(read_midi(tmp_path / "pianobridge-demo-2.mid").notes) == 40
    assert (tmp_path / "pianobridge-demo.mid").read_text() == "mine"
    assert not all_takes()
