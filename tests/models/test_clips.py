import numpy as np
import pytest

from pianobridge_models.data import bleed
from pianobridge_models.data.clips import Clips
from pianobridge_models.data.corpus import load_corpus
from pianobridge_models.data.timing import LEAD_IN, SAMPLES, end_seconds
from pianobridge_models.data.warp import excerpt
from pianobridge_models.metrics import Tally, heard_notes
from pianobridge_models.systems.causal import Causal
from tests.rig.music import SCORES, transcribe


@pytest.fixture(scope="module")
def corpus(tiny_corpus):
    return load_corpus([tiny_corpus])


@pytest.mark.parametrize("semitones, stretch", [(3, None), (-4, 1.0), (0, 1.2), (2, 0.85)])
def test_labels_follow_a_shift_and_a_stretch(semitones, stretch, corpus, model):
    audio, labels = excerpt(
        np.random.default_rng(1), corpus.recordings[0], SAMPLES, semitones, stretch
    )
    truth = labels.notes[
        (labels.notes[:, 0] > 0) & (labels.notes[:, 0] < end_seconds(SAMPLES) - 0.1)
    ]
    heard = heard_notes(transcribe(audio, 16000, mode="studio", model=model))
    heard[:, :3] -= LEAD_IN / 16000
    pairs = Tally().add(truth, heard)
    assert len(pairs) == len(truth) > 8
    assert np.abs(truth[pairs[:, 0], 0] - heard[pairs[:, 1], 0]).max() < 0.015
    assert set(truth[:, 3] - semitones) <= set(SCORES["tune"].notes[:, 3])
    assert np.diff(truth[:, 0]).mean() == pytest.approx(
        0.25 * (stretch or 2 ** (-semitones / 12)), rel=0.03
    )


def test_clips_depend_only_on_seed_and_number_and_their_labels_match_their_sound(corpus, model):
    clips, right, labelled = Clips(corpus, SAMPLES, 0.4, seed=5), 0, 0
    for number in range(12):
        clip = Causal.example(clips[number])
        assert np.array_equal(
            clips[number].audio, Clips(corpus, SAMPLES, 0.4, seed=5)[number].audio
        )
        heard = heard_notes(transcribe(clip["audio"], 16000, mode="studio", model=model))
        frames = heard[:, 0] * 125 - 34
        keys, struck_at = np.nonzero(clip["age"] == 0)
        labelled += len(keys)
        right += sum(
            np.any((heard[:, 3] == k + 21) & (np.abs(frames - f) < 4))
            for k, f in zip(keys, struck_at, strict=True)
        )
    assert right > 0.7 * labelled > 50
    assert not np.array_equal(clips[0].audio, Clips(corpus, SAMPLES, 0.4, seed=6)[0].audio)


def test_the_doubling_synth_plays_the_same_note_a_little_later():
    sound = bleed.doubling_synth(np.random.default_rng(0), SCORES["one note"], SAMPLES)
    assert 0.51 < (np.flatnonzero(sound)[0] - LEAD_IN) / 16000 < 0.6
    harmonic = np.abs(np.fft.rfft(sound)).argmax() * 16000 / len(sound) / 392
    assert harmonic == pytest.approx(round(harmonic), abs=0.01)
