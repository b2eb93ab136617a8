import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import resample_poly

from pianobridge import BridgeError, NoteOff, Pedal, Transcriber
from pianobridge.decoder import Decoder
from pianobridge.resampler import Resampler, input_samples
from pianobridge.running import decoded
from pianobridge_models.passages import FAST, UNSEEN_FONT, in_turn
from pianobridge_models.sound import synthesised
from tests.rig.music import (
    CHORD,
    SCORES,
    TUNE,
    VELOCITIES,
    assert_balanced,
    audio,
    chords,
    keys,
    struck,
    transcribe,
)

both_modes = pytest.mark.parametrize("mode", ["live", "studio"])
modes, rates = (
    st.sampled_from(["live", "studio"]),
    st.sampled_from([8000, 16000, 22050, 44100, 48000]),
)


@both_modes
def test_a_tune_comes_out_with_its_keys_times_and_lengths(mode, model):
    events, truth = transcribe(audio("tune"), mode=mode, model=model), SCORES["tune"].notes
    assert [note.note for note in struck(events)] == TUNE
    assert [note.time for note in struck(events)] == pytest.approx(truth[:, 0], abs=0.015)
    ends = {event.note: event.time for event in events if isinstance(event, NoteOff)}
    assert np.median(np.abs([ends[key] for key in TUNE] - truth[:, 2])) < 0.1
    assert [event.sent for event in events] == sorted(event.sent for event in events)
    assert_balanced(events)


def test_live_notes_leave_early_and_studio_events_all_equally_late(model):
    live = struck(transcribe(audio("tune"), mode="live", model=model))
    assert np.median([note.sent for note in live] - SCORES["tune"].notes[:, 0]) < 0.025
    for event in transcribe(audio("tune"), mode="studio", model=model):
        assert event.sent - event.time == pytest.approx(0.104)


@settings(max_examples=8)
@given(
    modes,
    rates,
    st.lists(
        st.sampled_from([1, 2, 127, 128, 384]) | st.integers(1, 30000), min_size=1, max_size=6
    ),
)
def test_block_sizes_do_not_change_the_events(model, mode, rate, sizes):
    samples = audio("tune", rate)[: rate * 3 // 2]
    transcriber, events = Transcriber(rate, mode, model=model), []
    edges = np.cumsum(np.resize(sizes, len(samples)))
    for block in np.split(samples, edges[edges < len(samples)]):
        events += transcriber.process(block)
    assert events + transcriber.finish() == transcribe(samples, rate, mode=mode, model=model)
    assert struck(events)


@both_modes
@pytest.mark.parametrize("rate", [16000, 44100])
def test_many_frames_at_a_time_give_exactly_the_same_events(mode, rate, model):
    samples = audio("long tune", rate) + np.random.default_rng(0).normal(
        0, 0.003, len(audio("long tune", rate))
    )
    (events,) = decoded([samples], rate, model, [Decoder(model.settings, mode)])
    assert len(events) >= 60
    assert events == transcribe(samples, rate, mode=mode, model=model)


def test_one_stereo_sample_at_a_time_gives_the_same_events(model):
    samples = audio("tune", 44100)[:44100, None] * np.float32([1, -0.5])
    transcriber = Transcriber(44100, model=model)
    events = [event for sample in samples for event in transcriber.process(sample[None])]
    assert struck(events)
    assert events + transcriber.finish() == transcribe(samples, 44100, model=model)


@settings(max_examples=12)
@given(modes, rates, st.floats(0.7, 1.6), st.integers(0, 99))
def test_future_samples_never_change_a_past_event(model, mode, rate, seconds, seed):
    samples, cut = audio("tune", rate)[: 2 * rate], round(seconds * rate)
    changed = np.r_[samples[:cut], np.random.default_rng(seed).uniform(-1, 1, rate // 4)]
    before, after = (
        [e for e in transcribe(s, rate, mode=mode, model=model) if e.sent <= cut / rate]
        for s in (samples, changed)
    )
    assert before
    assert before == after


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 44101, 96000, 192000])
def test_the_resampler_keeps_the_band_removes_the_rest_and_barely_delays(rate):
    def through(signal):
        resampler = Resampler(rate)
        edges = [input_samples(hop, rate) for hop in range(41)]
        return np.concatenate(
            [resampler.step(signal[edges[h] : edges[h + 1]], h) for h in range(40)]
        )[512:]

    def tone(hertz):
        out = through(np.sin(2 * np.pi * hertz * np.arange(rate) / rate).astype(np.float32))
        return out, 2j * np.mean(
            out * np.exp(-2j * np.pi * hertz * (512 + np.arange(len(out))) / 16000)
        )

    out, response = tone(500)
    assert abs(response) == pytest.approx(1, abs=0.01)
    assert out.std() == pytest.approx(
        abs(response) / math.sqrt(2), rel=1e-4
    )  # nothing but the tone
    assert 0 < -np.angle(response) / (2 * np.pi * 500) < 0.0003
    if rate > 24000:
        assert np.abs(tone(10000)[0]).max() < 10 ** (-60 / 20)


@both_modes
@pytest.mark.parametrize("decibels", [-30, 6])
def test_input_level_changes_no_note_and_once_calibrated_no_velocity(mode, decibels, model):
    usual = struck(transcribe(audio("tune"), mode=mode, model=model))
    samples = audio("tune") * 10 ** (decibels / 20)
    assert [note.note for note in struck(transcribe(samples, mode=mode, model=model))] == TUNE
    other = struck(transcribe(samples, mode=mode, level=decibels, model=model))
    assert [n.velocity for n in other] == pytest.approx([n.velocity for n in usual], abs=8)


def test_a_very_quiet_input_keeps_its_dynamics(model):
    notes = struck(transcribe(audio("long tune") * 10**-1.5, mode="studio", model=model))
    heard = [note.velocity for note in notes[10:]]
    assert (
        np.corrcoef(heard, VELOCITIES * 2)[0, 1] > 0.85 and min(heard) > 10 and np.ptp(heard) > 30
    )


@both_modes
def test_velocities_follow_the_player(mode, model):
    heard = [note.velocity for note in struck(transcribe(audio("tune"), mode=mode, model=model))]
    assert np.corrcoef(heard, VELOCITIES)[0, 1] > 0.85


def test_a_pianissimo_opening_is_soft_and_a_long_one_does_not_swell(model):
    played = [30] * 20 + [105] * 20 + [30] * 60
    samples = synthesised(in_turn([60, 64, 67, 72] * 25, 4, played), UNSEEN_FONT, 16000)
    heard = np.array([note.velocity for note in struck(transcribe(samples, 16000, model=model))])
    assert len(heard) == len(played)
    assert heard[:8].mean() < 55 and heard[20:40].mean() > heard[:8].mean() + 30
    assert abs(heard[-12:].mean() - heard[40:52].mean()) < 6


@both_modes
@pytest.mark.parametrize("passage", FAST)
def test_repeats_trills_and_glissandi_come_out_whole(mode, passage, model):
    notes = struck(transcribe(audio(passage, 16000), 16000, mode=mode, model=model))
    assert sorted(note.note for note in notes) == sorted(keys(passage))


@both_modes
def test_silence_hum_noise_and_dc_are_not_notes(mode, model):
    seconds, rng = np.arange(32000) / 16000, np.random.default_rng(0)
    hum = sum(0.03 / n * np.sin(2 * np.pi * 60 * n * seconds) for n in range(1, 6))
    for sound in (
        0 * seconds,
        hum,
        rng.normal(0, 1e-4, 32000),
        rng.normal(0, 0.1, 32000),
        0 * seconds + 0.5,
    ):
        assert transcribe(sound, 16000, mode=mode, model=model) == []


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e30, 1.0])
def test_one_bad_block_does_not_spoil_what_follows(bad, model):
    block = np.full(4800, bad) * np.resize([1] * 7 + [-1] * 9, 4800)
    events = transcribe(np.r_[block, np.zeros(19200), audio("tune")], model=model)
    assert [note.note for note in struck(events) if note.time > 0.6] == TUNE
    assert_balanced(events)


def test_an_offset_integers_and_odd_channels_give_the_same_notes(model):
    tune = audio("tune")
    for samples in (
        tune + 0.3,
        (tune * 32767).astype(np.int16),
        np.c_[tune, -tune],
        np.c_[0 * tune, tune],
    ):
        assert [note.note for note in struck(transcribe(samples, model=model))] == TUNE


def test_sensitivity_trades_missed_notes_for_false_ones(model):
    buried = audio("long tune") + np.random.default_rng(0).normal(0, 0.05, len(audio("long tune")))
    counts = [len(struck(transcribe(buried, sensitivity=s, model=model))) for s in (0, 0.5, 1)]
    assert counts == sorted(counts) and counts[0] < counts[2]


@pytest.mark.parametrize("hertz", [415, 428, 466])
def test_a_piano_at_another_pitch_gives_its_own_keys(hertz, model):
    samples = resample_poly(audio("tune"), 440, hertz)
    assert [note.note for note in struck(transcribe(samples, tuning=hertz, model=model))] == TUNE


@both_modes
def test_notes_last_under_the_pedal_or_end_with_it_sent_separately(mode, model):
    samples = synthesised(chords([0.3], 0.3, pedal=(0.2, 1.6)), UNSEEN_FONT)
    ringing = transcribe(samples, 16000, mode=mode, model=model)
    assert sorted(note.note for note in struck(ringing)) == CHORD
    assert np.median([e.time for e in ringing if isinstance(e, NoteOff)]) == pytest.approx(
        1.6, abs=0.25
    )
    assert not any(isinstance(event, Pedal) for event in ringing)
    assert_balanced(transcribe(samples, 16000, mode=mode, pedal="cc64", model=model))


def test_finishing_ends_what_still_rings_and_keeps_the_last_note(model):
    events = transcribe(audio("held")[: 48 * 360], mode="studio", model=model)
    assert sorted(note.note for note in struck(events)) == CHORD
    assert_balanced(events)


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"sample_rate": 0}, "sample rate"),
        ({"mode": "fast"}, "live or studio"),
        ({"sensitivity": 2}, "between 0 and 1"),
        ({"tuning": 44}, "410 to 470"),
    ],
)
def test_wrong_arguments_say_what_would_be_right(options, cause, model):
    with pytest.raises(BridgeError, match=cause):
        Transcriber(**{"sample_rate": 48000} | options, model=model)


def test_channels_first_audio_is_refused(model):
    with pytest.raises(BridgeError, match=r"\[samples, channels\]"):
        Transcriber(48000, model=model).process(np.zeros((2, 1000)))
