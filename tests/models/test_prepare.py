import csv
from pathlib import Path

import numpy as np
import pytest
import soundfile

from pianobridge_models import datasets
from pianobridge_models.cli import main
from pianobridge_models.data.corpus import load_corpus
from pianobridge_models.prepare.sfz import struck_notes
from pianobridge_models.prepare.writer import read_sources
from pianobridge_models.sound import write_midi
from tests.models.conftest import write_pair
from tests.rig.music import SCORES, TUNE, audio

SFZ = """// a comment
#define $KEY 67
<control> default_path=samples\\
<global> ampeg_release=1
<group> lovel=1 hivel=63
<region> sample=soft note.wav lokey=c4 hikey=d4 pitch_keycenter=c#4
#include "loud.sfzh"
<group> trigger=release
<region> sample=thump.wav key=61
"""


def maestro_folder(folder):
    rows = [
        ("Bach", "Prelude, BWV 846", "train"),
        ("Chopin", "Étude No. 1", "train"),
        ("Chopin", "Etude no.1", "test"),
        ("Liszt", "Sonata", "validation"),
    ]
    folder.mkdir()
    with open(folder / "maestro-v3.0.0.csv", "w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(
            [
                "canonical_composer",
                "canonical_title",
                "split",
                "year",
                "midi_filename",
                "audio_filename",
                "duration",
            ]
        )
        for i, row in enumerate(rows):
            write_pair(folder / f"2018/MIDI-{i}.wav", "long tune", ".midi")
            table.writerow([*row, 2018, f"2018/MIDI-{i}.midi", f"2018/MIDI-{i}.wav", 8.0])
    return folder


def test_a_corpus_holds_every_kind_of_source_with_its_credit(tiny_corpus):
    corpus = load_corpus([tiny_corpus])
    assert [
        len(kind)
        for kind in (corpus.banks, corpus.pieces, corpus.recordings, corpus.noises, corpus.rooms)
    ] == [1] * 5
    assert corpus.pieces[0].performance.notes[:, [0, 1, 3, 4]] == pytest.approx(
        SCORES["long tune"].notes[:, [0, 1, 3, 4]], abs=0.002
    )
    assert [row[3:] for row in read_sources(tiny_corpus)] == [["the tests", "CC0"]] * 5


def test_sfz_files_and_folders_of_notes_become_banks(tmp_path):
    Path("piano/samples").mkdir(parents=True)
    Path("piano/piano.sfz").write_text(SFZ)
    Path("piano/loud.sfzh").write_text("<group> lovel=64\n<region> key=$KEY sample=G4v12.wav")
    for name in ("soft note", "G4v12", "Piano.pp.Bb3"):
        soundfile.write(f"piano/samples/{name}.wav", audio("one note"), 48000)
    assert [(p, v, f.name) for p, v, f in struck_notes(Path("piano/piano.sfz"))] == [
        (61, 32, "soft note.wav"),
        (67, 95, "G4v12.wav"),
    ]
    assert (
        main(["prepare", "corpus", "--piano", "piano/piano.sfz", "--piano", "piano/samples"]) == 0
    )
    sfz, folder = load_corpus([tmp_path / "corpus"]).banks
    assert (sfz.pitch.tolist(), folder.pitch.tolist(), folder.velocity.tolist()) == (
        [61, 67],
        [67, 58],
        [92, 32],
    )
    assert (
        140 < np.argmax(np.abs(sfz.samples[0]) > 0.05) < 180
    )  # the half second of silence is gone


def test_maestro_keeps_its_splits_and_no_composition_crosses_them(tmp_path, capsys):
    folder = maestro_folder(tmp_path / "maestro")
    assert main(["prepare", "corpus", "--maestro", str(folder)]) == 0
    assert "Left out MIDI-1.wav (train): its composition is in test" in capsys.readouterr().out
    corpus = load_corpus([tmp_path / "corpus"])
    assert [r.path.name[:6] for r in corpus.recordings + corpus.validation] == ["MIDI_0", "MIDI_3"]
    assert {row[4] for row in read_sources(tmp_path / "corpus")} == {"CC BY-NC-SA 4.0"}
    assert [pair.audio.name for pair in datasets.test_pairs(folder)] == ["MIDI-2.wav"]


def test_maps_keeps_its_real_pianos_and_their_pieces_for_testing(tmp_path):
    for piano, piece in (("ENSTDkCl", "alb_se2"), ("AkPnBcht", "alb_se2"), ("AkPnBcht", "chpn-p1")):
        write_pair(tmp_path / f"MAPS/{piano}/MUS/MAPS_MUS-{piece}_{piano}.wav")
    write_pair(tmp_path / "MAPS/ENSTDkCl/ISOL/NO/MAPS_ISOL_NO_F_S0_M60_ENSTDkCl.wav")
    assert main(["prepare", "corpus", "--maps", "MAPS"]) == 0
    (recording,) = load_corpus([tmp_path / "corpus"]).recordings
    assert "chpn_p1_AkPnBcht" in recording.path.name
    assert [pair.audio.stem for pair in datasets.test_pairs(tmp_path / "MAPS")] == [
        "MAPS_MUS-alb_se2_ENSTDkCl"
    ]


def test_giantmidi_is_read_for_rendering_past_a_broken_file(tmp_path, tiny_corpus, capsys):
    Path("Giant/midis").mkdir(parents=True)
    write_midi(SCORES["tune"], Path("Giant/midis/Bach, Johann Sebastian, Prelude, abcDEF_1234.mid"))
    Path("Giant/midis/Broken, File, x.mid").write_bytes(b"MThd")
    assert main(["prepare", "corpus", "--giantmidi", "Giant"]) == 0
    assert "Left out" in capsys.readouterr().out
    assert (
        load_corpus([tmp_path / "corpus", tiny_corpus]).pieces[0].performance.notes[:, 3].tolist()
        == TUNE
    )


@pytest.mark.parametrize(
    "flag", ["--piano", "--midi", "--noise", "--rooms", "--recordings", "--maestro", "--maps"]
)
def test_an_empty_folder_is_refused(flag, tmp_path, capsys):
    Path("empty").mkdir()
    assert main(["prepare", "corpus", flag, "empty"]) == 1
    assert "empty" in capsys.readouterr().err


@pytest.mark.slow
def test_a_recording_without_midi_is_labelled_by_the_teacher(tmp_path, tune_file):
    assert main(["prepare", "corpus", "--recordings", str(tune_file)]) == 0
    notes = load_corpus([tmp_path / "corpus"]).recordings[0].performance.notes
    assert notes[:, [0, 3]] == pytest.approx(SCORES["tune"].notes[:, [0, 3]], abs=0.03)
    assert "model-labelled by Transkun" in read_sources(tmp_path / "corpus")[0][1]


@pytest.mark.slow
def test_the_default_corpus_builds_from_packages(tmp_path):
    assert main(["prepare", "corpus"]) == 0
    corpus = load_corpus([tmp_path / "corpus"])
    assert len(corpus.banks) == 3 and len(corpus.pieces) > 30 and len(corpus.noises) == 6
    assert all(len(set(bank.pitch)) >= 29 and len(set(bank.velocity)) >= 3 for bank in corpus.banks)
    assert not any(
        "not stated" in row or "-NC" in row[4] for row in read_sources(tmp_path / "corpus")
    )
