import pytest
import soundfile

from pianobridge_models.passages import UNSEEN_FONT
from pianobridge_models.prepare.sources import add_sources
from pianobridge_models.sound import write_midi
from tests.rig.music import SCORES, audio


def write_pair(path, name="tune", midi_suffix=".mid"):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, audio(name, 44100)[:, None] * [1, 1], 44100)
    write_midi(SCORES[name], path.with_suffix(midi_suffix))


@pytest.fixture(scope="session")
def tiny_corpus(tmp_path_factory):
    """For networks that the tests throw away, so it may use the tests' own piano."""
    folder = tmp_path_factory.mktemp("sources")
    write_pair(folder / "played/long.wav", "long tune")
    soundfile.write(folder / "hum.wav", audio("held")[::-1], 48000)
    given = [
        ("piano", UNSEEN_FONT),
        ("midi", folder),
        ("recordings", folder / "played"),
        ("noise", folder / "hum.wav"),
        ("rooms", folder / "hum.wav"),
    ]
    add_sources(folder / "corpus", given, credit="the tests", licence="CC0")
    return folder / "corpus"
