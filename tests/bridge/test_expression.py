import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pianobridge import Gap, NoteOff, NoteOn, Pedal
from pianobridge.daemon.feedback import FeedbackGuard
from pianobridge.daemon.hearing import Hearing
from pianobridge.daemon.sender import Sender
from pianobridge.decoder import Decoder
from pianobridge.listener import Listener
from pianobridge.mapping import Mapper, velocity_table
from pianobridge.settings import Settings
from tests.rig.music import assert_balanced, audio, left_down, struck, transcribe

expressions = st.builds(
    Settings,
    transpose=st.sampled_from([0, 4, 7, -48, 48]),
    split=st.sampled_from([None, 62]),
    hands=st.booleans(),
    midi_channel=st.integers(1, 3),
    key_range=st.sampled_from([(21, 108), (60, 70)]),
    mode=st.sampled_from(["live", "studio"]),
    pedal=st.sampled_from(["ring", "cc64"]),
)


def test_keys_are_limited_split_and_then_transposed():
    mapper = Mapper(
        Settings(key_range=(40, 80), split=60, transpose=12, midi_channel=5, split_channel=9)
    )
    events = mapper.map([*(NoteOn(key, 70, 0, 0) for key in (39, 59, 60, 81)), Pedal(True, 0, 0)])
    assert events == [
        NoteOn(71, 70, 0, 0, 9),
        NoteOn(72, 70, 0, 0, 5),
        Pedal(True, 0, 0, 5),
        Pedal(True, 0, 0, 9),
    ]


def test_velocity_settings():
    assert velocity_table(Settings())[1:] == list(range(1, 128))
    assert velocity_table(Settings(velocity_curve=1))[64] == 90
    assert velocity_table(Settings(velocity_curve=-1))[64] == 32
    assert velocity_table(Settings(played_range=(40, 80), velocity_range=(20, 120)))[30:91:10] == [
        20,
        20,
        45,
        70,
        95,
        120,
        120,
    ]
    assert set(velocity_table(Settings(fixed_velocity=99))) == {99}


def test_a_change_while_notes_are_held_strands_none():
    mapper = Mapper(Settings())
    events = mapper.map([NoteOn(60, 70, 0, 0), NoteOn(64, 70, 0, 0), Pedal(True, 0, 0)])
    mapper.configure(Settings(transpose=2))
    events += mapper.map([NoteOn(62, 70, 1, 1)])
    mapper.configure(Settings(midi_channel=3, key_range=(90, 99)))
    assert_balanced(
        events + mapper.map([*(NoteOff(key, 2, 2) for key in (60, 62, 64)), Pedal(False, 2, 2)])
    )


@settings(max_examples=15)
@given(
    expressions,
    st.lists(
        st.sampled_from(["play", "play", "play", "nan", "noise", "gap", "late", "deaf"])
        | expressions,
        min_size=6,
        max_size=25,
    ),
)
def test_under_any_mix_of_audio_changes_and_faults_each_note_ends_once(model, first, steps):
    sent, logged, position = [], [], 8000
    hearing, sender = Hearing(model, first), Sender([sent.append], lambda text: None)
    music, rng = audio("long tune", 16000), np.random.default_rng(0)
    for step in ["play", *steps, "end"]:
        block = music[position : position + 3000, None]
        if isinstance(step, Settings):
            hearing.configure(step)
        elif step == "end":
            hearing.finish()
        elif step == "deaf":
            hearing.let_go()
            sender.release_all()
        elif step != "gap":
            block = {"nan": block * np.nan, "noise": rng.uniform(-1, 1, block.shape)}.get(
                step, block
            )
            hearing.hear(block, position, 16000)
        position += len(block) * (step in ("play", "nan", "noise", "gap", "late"))
        for event in hearing.collect()[0]:
            logged.append(event)
            sender.schedule(event, event.sent, late=step == "late")
        sender.send_due(hearing.seconds + (step == "end"))
    sender.send_due(np.inf)
    assert_balanced(logged)
    assert not left_down(sent)
    assert isinstance(logged[0], Gap)


@pytest.mark.parametrize("passage", ["long trill", "long repeat", "glissando up"])
def test_a_pianist_never_trips_the_feedback_guard(passage, model):
    guard, notes = FeedbackGuard(), struck(transcribe(audio(passage, 16000), 16000, model=model))
    waits = [guard.hold_back(note) for note in notes]
    assert len(notes) > 25 and None not in waits
    assert np.count_nonzero(waits) <= 4


def test_an_uneven_trill_of_an_hour_never_trips_it():
    guard, times = FeedbackGuard(), np.cumsum(np.random.default_rng(0).normal(0.13, 0.012, 28000))
    assert None not in [guard.hold_back(NoteOn(60, 80, time, time)) for time in times]


@pytest.mark.parametrize("mode, loop_seconds", [("live", 0.06), ("live", 0.12), ("studio", 0.02)])
def test_a_loop_through_a_loudspeaker_trips_it(mode, loop_seconds, model):
    listener, decoder, guard = (
        Listener(16000, model),
        Decoder(model.settings, mode),
        FeedbackGuard(),
    )
    note = audio("one note", 16000)[8000:9000] * np.minimum(1, np.arange(1000)[::-1] / 300)
    room = np.pad(note, (1000, 16000 * 9))
    for start in range(0, 16000 * 8, 128):
        for event in struck(
            event
            for frame in listener.listen(room[start : start + 128])
            for event in decoder.step(frame)
        ):
            if (wait := guard.hold_back(event)) is None:
                assert 3 < event.time < 7
                return
            if event.note == 67:
                room[round(16000 * (event.sent + wait + loop_seconds)) :][:1000] += note
    pytest.fail("the loop ran on")
