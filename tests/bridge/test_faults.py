"""What stages and studios do, done to real processes."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import soundfile

from tests.rig.daemon import saved_take, until
from tests.rig.jack import Piano, Receiver, fluidsynth
from tests.rig.music import CHORD, SCORES, TUNE, audio

pytestmark = pytest.mark.slow


def hold_a_chord(piano, receiver):
    piano.start(audio("held"))
    until(lambda: len(receiver.down) == 3)
    time.sleep(0.6)  # for the connection to be noticed and the take to hear of the chord


def assert_plays_on(daemon, piano, receiver):
    piano.play(np.zeros(9600, np.float32))
    before = len(receiver.notes)
    piano.play(audio("tune"))
    assert daemon.stop() == 0
    assert receiver.notes[before:] == TUNE
    assert not receiver.down
    assert len(daemon.events("note_on")) == len(daemon.events("note_off"))
    take = saved_take().notes[:, 3].tolist()
    assert sorted(take[:3]) == CHORD and take[-10:] == TUNE


@pytest.mark.parametrize("role", ["capture", "engine"])
def test_a_killed_process_is_replaced_and_leaves_nothing_down(role, bridged, piano, receiver):
    daemon = bridged()
    hold_a_chord(piano, receiver)
    daemon.part(role).kill()
    until(lambda: not receiver.down, 3)
    until(lambda: "running again" in daemon.said, 3)
    assert f"The {role} process was killed or crashed (SIGKILL)" in daemon.said
    assert_plays_on(daemon, piano, receiver)
    assert daemon.events("gap")


def test_a_killed_supervisor_leaves_no_note_no_child_and_a_take(bridged, piano, receiver):
    daemon = bridged()
    hold_a_chord(piano, receiver)
    time.sleep(1.4)
    daemon.stop(signal.SIGKILL)
    assert not receiver.down
    assert sorted(saved_take().notes[:, 3]) == CHORD


@pytest.mark.parametrize("port", [(), ("--port", "daw")], ids=["own port", "existing port"])
def test_what_a_crash_of_everything_left_down_is_released_at_the_next_start(
    port, piano, receiver, run
):
    flags = ("--input", "piano", "--midi-api", "jack", *port)
    daemon = run(*flags).listening()
    if not port:
        receiver.listen_to("pianobridge:out")
    hold_a_chord(piano, receiver)
    for process in [daemon.part("engine"), daemon.part("supervisor")]:
        process.kill()
    daemon.wait()
    assert len(receiver.down) == 3
    piano.start(np.zeros(1, np.float32))
    run(*flags).listening()
    until(lambda: not receiver.down, 2)


@pytest.mark.parametrize(
    "roles",
    [["engine"], ["capture"], ["supervisor"], ["supervisor", "engine", "capture"]],
    ids="+".join,
)
def test_after_a_sleep_it_skips_ahead_and_the_take_stays_true(roles, receiver, run, tmp_path):
    soundfile.write("long.wav", audio("long tune"), 48000)
    daemon = run("--input-file", "long.wav", "--midi-api", "jack", "--port", "daw").listening()
    engine = daemon.part("engine")
    parts = {
        "engine": engine,
        "supervisor": daemon.part("supervisor"),
        "capture": daemon.part("file"),
    }
    until(lambda: len(receiver.notes) >= 4)
    for role in roles:
        parts[role].suspend()
    time.sleep(2)
    for role in roles:
        parts[role].resume()
    assert daemon.wait() == 0
    assert not receiver.down
    frames = [frame for frame, message in receiver.timed if message[2]]
    assert np.diff(frames).min() > 48 * 80  # no burst: the notes are 250 ms apart
    take, truth = saved_take().notes, SCORES["long tune"].notes
    assert take[-12:, [0, 3]] == pytest.approx(truth[-12:, [0, 3]], abs=0.02)
    if roles == ["supervisor"]:
        assert receiver.notes == TUNE * 3
    else:
        assert sum(gap["sent"] - gap["time"] for gap in daemon.events("gap")) == pytest.approx(
            2, abs=0.4
        )
        assert "Skipped ahead" in daemon.said


def test_a_device_that_was_stopped_keeps_the_take_on_the_wall_clock(bridged, piano, receiver):
    daemon = bridged()
    piano.start(audio("one note"))
    first = until(lambda: receiver.notes and time.monotonic())
    time.sleep(0.5)
    daemon.part("capture").suspend()
    time.sleep(2)
    daemon.part("capture").resume()
    time.sleep(0.5)
    piano.start(audio("one note"))
    second = until(lambda: len(receiver.notes) == 2 and time.monotonic())
    time.sleep(0.2)
    daemon.stop()
    assert np.diff(saved_take().notes[:, 0]) == pytest.approx([second - first], abs=0.15)


def test_a_starved_engine_never_builds_up_delay(bridged, piano, receiver):
    daemon = bridged()
    threads, core = (
        [thread.id for thread in daemon.part("engine").threads()],
        min(os.sched_getaffinity(0)),
    )
    hogs = [
        subprocess.Popen([sys.executable, "-c", "import os\nos.setpgid(0, 0)\nwhile True: pass"])
        for _ in range(2)
    ]
    try:
        for process in hogs:
            os.sched_setaffinity(process.pid, {core})
        for thread in threads:
            os.sched_setaffinity(thread, {core})
            os.sched_setscheduler(thread, os.SCHED_IDLE, os.sched_param(0))
        engine = daemon.part("engine")
        piano.start(audio("long tune"))
        for _ in range(10):  # a scheduler's groups may still grant a share, so take that too
            engine.suspend()
            time.sleep(0.3)
            engine.resume()
            time.sleep(0.005)
    finally:
        for process in hogs:
            process.kill()
            process.wait()
    until(lambda: len(receiver.notes) and receiver.timed[-1][0] > piano.began + 48 * 7700)
    daemon.stop()
    assert not receiver.down
    assert receiver.notes[-10:] == TUNE
    for frame, (_, key, velocity) in receiver.timed:
        ages = (frame - piano.began) / 48000 - SCORES["long tune"].notes[:, 0][
            np.array(TUNE * 3) == key
        ]
        assert not velocity or not len(ages) or (ages[ages > 0].min(initial=0.5) < 0.55)
    assert "fell behind" in daemon.said or "Skipped ahead" in daemon.said


@pytest.mark.parametrize("reopening", [False, True])
def test_a_device_that_vanishes_and_returns_is_found_again_and_no_other(reopening, receiver, run):
    with Piano("piano") as piano:
        daemon = run("--input", "pian", "--midi-api", "jack").listening()
        receiver.listen_to("pianobridge:out")
        hold_a_chord(piano, receiver)
    until(lambda: not receiver.down, 3)
    until(lambda: "piano" in daemon.said.split("Delay")[1], 3)
    with Piano("piano bar") as other:
        if reopening:  # as when a USB device takes its stream with it
            daemon.part("capture").kill()
        before = receiver.notes
        other.play(audio("chords"))
        assert receiver.notes == before
        with Piano("piano") as piano:
            until(lambda: piano.ports[0].number_of_connections, 3)
            time.sleep(0.3)
            assert_plays_on(daemon, piano, receiver)


@pytest.mark.parametrize("way, rate", [(signal.SIGKILL, 48000), (signal.SIGTERM, 44100)])
def test_when_jackd_dies_and_returns_the_connections_come_back(way, rate, jackd, run):
    daemon = run("--midi-api", "jack").listening()
    with Piano() as piano, Receiver() as before:
        piano.client.connect(piano.ports[0], "PortAudio:in_0")  # made by hand, as in a patchbay
        before.listen_to("pianobridge:out")
        hold_a_chord(piano, before)
        jackd.stop(way)
    until(lambda: "JACK server has stopped" in daemon.said, 5)
    jackd.rate = rate
    with jackd, Piano() as piano, Receiver() as receiver:
        until(
            lambda: piano.ports[0].number_of_connections and receiver.port.number_of_connections, 3
        )
        time.sleep(0.3)
        piano.play(audio("tune", rate))
        assert daemon.stop() == 0
        assert receiver.notes == TUNE
        assert {
            message[1]: message[2] for message in before.messages + receiver.messages
        } == dict.fromkeys(CHORD + TUNE, 0)
    assert saved_take().notes[3:, 3].tolist() == TUNE


def test_a_synth_that_feeds_back_is_silenced(bridged, piano, receiver):
    daemon = bridged("--mode", "studio", "--fixed-velocity", "120")
    with fluidsynth("pianobridge:out", "PortAudio:in_0"):
        piano.start(audio("one note") * 0.2)
        until(lambda: "hears the synth" in daemon.said, 15)
        time.sleep(0.2)
        sent = len(receiver.notes)
        time.sleep(2.5)
        assert len(receiver.notes) == sent > 10
        assert not receiver.down
