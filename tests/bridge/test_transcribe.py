import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

import av
import numpy as np
import onnx
import psutil
import pytest
import soundfile
from scipy.signal import resample_poly

from pianobridge import BridgeError, Model, assets
from pianobridge.batch import Job
from pianobridge.bulk import BulkListener
from pianobridge.job import done
from pianobridge.levels.formats import Notation
from pianobridge.settings import Settings
from pianobridge_models.notes import read_midi
from tests.rig.daemon import COMMAND, cli, note_ons, refusal, running, until
from tests.rig.music import TUNE, audio, struck, transcribe


def transcribe_file(path, settings):
    return done(Job(path, [], settings, Notation()))


def encoded(codec, **options):
    def write(path):
        with av.open(str(path), "w", options=options) as file:
            stream = file.add_stream(codec, 48000, layout="mono")
            frame = av.AudioFrame.from_ndarray(audio("tune")[None], "flt", "mono")
            frame.rate, frame.pts = 48000, 0
            file.mux([*stream.encode(frame), *stream.encode(None)])

    return write


def written(subtype=None, form=None, rate=48000, gains=(1,)):
    return lambda path: soundfile.write(
        path, resample_poly(audio("tune"), rate, 48000)[:, None] * gains, rate, subtype, format=form
    )


def unfinished(size, riff=0):
    def write(path):
        written("PCM_16")(path)
        data = bytearray(path.read_bytes())
        data[4:8], data[40:44] = (n.to_bytes(4, "little") for n in (riff or size, size))
        path.write_bytes(data)

    return write


def with_latin_1_title(path):
    with soundfile.SoundFile(path, "w", 48000, 1) as file:
        file.title = "Xtude"
        file.write(audio("tune"))
    path.write_bytes(path.read_bytes().replace(b"Xtude", "Étude".encode("latin-1")))


FILES = {
    "titled.wav": with_latin_1_title,
    **{f"{subtype}.wav": written(subtype) for subtype in ("PCM_16", "PCM_32", "FLOAT", "DOUBLE")},
    **{f"{rate}.flac": written(rate=rate) for rate in (8000, 44100, 192000)},
    "PCM_U8.wav": written("PCM_U8", gains=(8,)),  # near full scale, or soft notes are one step high
    "extensible.wav": written("PCM_24", "WAVEX"),
    "large.wav": written(form="RF64"),
    "broadcast.wav": encoded("pcm_s24le", write_bext="1"),
    "unfinished.wav": unfinished(0),
    "behind.wav": unfinished(96000, 96036),
    "streamed.wav": unfinished(2**32 - 1),
    "a.aiff": written(),
    "a.ogg": written(),
    "a.opus": written("OPUS", "OGG"),
    "a.mp3": encoded("libmp3lame"),
    "phone.m4a": encoded("aac"),
    "Étude n° 1: très vite.WAV": written(form="WAV"),
    "dead left.wav": written(gains=(0, 1)),
    "inverted.wav": written(gains=(1, -1)),
    "eight.wav": written(gains=(0, 0, 1, -1, 0, 0, 0, 0)),
    "six.flac": written(gains=(1, 1, 0, 1, -1, 1)),
}


@pytest.mark.parametrize("name", FILES)
def test_files_as_people_save_them_give_the_clean_files_notes(name, tmp_path, model):
    FILES[name](tmp_path / name)
    clean, notes = (
        struck(transcribe(audio("tune"), mode="studio", model=model)),
        struck(transcribe_file(Path(name), Settings(mode="studio")).events),
    )
    assert [note.note for note in notes] == TUNE
    assert [note.time for note in notes] == pytest.approx([note.time for note in clean], abs=0.006)


@pytest.mark.parametrize(
    "name",
    ["PCM_16.wav", "large.wav", "a.aiff", "44100.flac", "a.ogg", "a.opus", "a.mp3", "phone.m4a"],
)
def test_a_cut_off_file_is_an_error(name, tmp_path):
    path = tmp_path / name
    FILES[name](path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert "cut off" in transcribe_file(path, Settings()).problems[0]


def test_the_command_gives_the_apis_notes_and_never_overwrites_unasked(tune_file, tmp_path, model):
    shutil.copy(tune_file, "tune.wav")
    assert cli("transcribe", "tune.wav").stdout == "tune.mid: 10 notes\n"
    expected = struck(transcribe(soundfile.read("tune.wav")[0], mode="studio", model=model))
    assert read_midi(tmp_path / "tune.mid").notes[:, [0, 3, 4]] == pytest.approx(
        np.array([(n.time, n.note, n.velocity) for n in expected]), abs=0.001
    )
    Path("tune.mid").write_text("edited")
    assert "--force" in refusal("transcribe", "tune.wav")
    assert "tune.wav" in refusal("transcribe", "tune.wav", "-o", "tune.wav", "--force")
    assert "tune.wav" in refusal("transcribe", "tune.wav", "--events", "tune.wav", "--force")
    assert (
        Path("tune.mid").read_text() == "edited"
        and Path("tune.wav").read_bytes() == tune_file.read_bytes()
    )
    done = cli(
        *[
            "transcribe",
            "tune.wav",
            "-o",
            "tune.mid",
            "--force",
            "--mode",
            "live",
            "--transpose",
            "1",
            "--events",
            "-",
        ]
    )
    assert [event["note"] - 1 for event in note_ons(done.stdout)] == TUNE
    assert read_midi(tmp_path / "tune.mid").notes[:, 3].tolist() == [key + 1 for key in TUNE]


def test_in_a_batch_bad_files_are_named_and_the_others_finish(tune_file):
    Path("in/deeper").mkdir(parents=True)
    for name in ("a.wav", "a.flac", "deeper/z.wav"):
        shutil.copy(tune_file, f"in/{name}")
    Path("in/empty.wav").touch()
    Path("in/words.mp3").write_text("not audio\n" * 500)
    Path("in/list.m4a").write_text("ffconcat version 1.0\nfile a.wav\n")
    done = cli("transcribe", "in", "missing.wav", "-o", "out", "--events", "-")
    assert done.returncode == 1
    for cause in (
        "empty.wav is empty",
        "words.mp3 is not audio",
        "list.m4a is not audio",
        "Cannot open missing.wav",
        "would both become",
    ):
        assert cause in done.stderr
    assert sorted(map(str, Path("out").rglob("*.*"))) == ["out/a.mid", "out/deeper/z.mid"]
    assert [
        e["source"] for e in map(json.loads, done.stdout.splitlines()) if e["type"] == "start"
    ] == ["in/a.flac", "in/deeper/z.wav"]


def test_onnx_runtime_makes_no_identifier_for_telemetry(tune_file, tmp_path):
    (tmp_path / "home").mkdir()
    cli("transcribe", tune_file, "-o", "x.mid", env={"HOME": str(tmp_path / "home")})
    assert (tmp_path / "x.mid").exists() and not list((tmp_path / "home").iterdir())


def test_a_terminal_gets_a_progress_bar(tune_file):
    ours, theirs = pty.openpty()
    subprocess.run(
        [*COMMAND, "transcribe", tune_file, "-o", "x.mid"],
        stderr=theirs,
        env=os.environ | {"TERM": "xterm"},
        check=True,
    )
    assert b"Transcribing" in os.read(ours, 65536)


def test_a_wrong_model_file_is_explained(tune_file, tmp_path):
    graph = onnx.load(assets.MODEL)
    stored = graph.metadata_props[0]
    stored.value = json.dumps(json.loads(stored.value) | {"format": 99})
    onnx.save(graph, "newer.onnx")
    del graph.metadata_props[:]
    onnx.save(graph, "foreign.onnx")
    Path("cut.onnx").write_bytes(assets.MODEL.read_bytes()[:9999])
    for name, cause in {
        "newer.onnx": "Upgrade",
        "foreign.onnx": "not a pianobridge",
        "cut.onnx": "damaged",
        "none.onnx": "no model file",
    }.items():
        with pytest.raises(BridgeError, match=cause):
            Model(name)
    assert "export" in refusal("transcribe", tune_file, "-o", "x.mid", "--model", tune_file)
    assert "export" in refusal("run", "--input-file", tune_file, "--no-port", "--model", "cut.onnx")


def test_a_worker_that_is_killed_costs_only_its_own_file(tune_file):
    os.mkfifo("a.wav")  # whoever opens it waits for ever
    for name in "bcd":
        shutil.copy(tune_file, f"{name}.wav")
    command = [*COMMAND, "transcribe", "a.wav", "b.wav", "c.wav", "d.wav"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        until(Path("d.mid").exists, 60)
        family = psutil.Process(process.pid).children()
        for child in family:
            if Path(f"/proc/{child.pid}/wchan").read_text() in ("wait_for_partner", "fifo_open"):
                child.kill()
        said = process.communicate(timeout=30)[1]
    assert process.returncode == 1 and "a.wav" in said and "killed" in said
    assert sorted(path.stem for path in Path().glob("*.mid")) == ["b", "c", "d"]
    until(lambda: not any(map(running, family)))


def test_the_small_model_hears_the_same_tune(tune_file):
    notes = note_ons(cli("transcribe", tune_file, "--model", "small", "--events", "-").stdout)
    assert [note["note"] for note in notes] == TUNE


def test_threads_that_take_turns_at_a_file_give_the_very_same_frames(model):
    sound = np.resize(audio("long tune", 16000), 16000 * 27)
    one, three = (BulkListener(16000, model, threads=n).listen([sound]) for n in (1, 3))
    for number, (alone, shared) in enumerate(zip(one, three, strict=True), 1):
        assert alone.number == shared.number == number
        assert np.array_equal(alone.logits, shared.logits)
    assert number == 27 * 125
