from dataclasses import fields
from pathlib import Path

import pytest

from pianobridge import BridgeError
from pianobridge.cli import parser
from pianobridge.commands.options import settings_from
from pianobridge.folders import settings_file
from pianobridge.settings import Settings
from pianobridge.settings_file import SettingsFile
from tests.rig.daemon import refusal

TEXT = """# My piano
transpose = 2
key_range = ["C2", "C6"]
input_channels = [3, 4]

[presets.stage]
mode = "studio"  # for the band
transpose = -1
plugin = ["Gain,gain_db=3"]
"""


def write(content):
    settings_file().parent.mkdir(parents=True, exist_ok=True)
    settings_file().write_bytes(content if isinstance(content, bytes) else content.encode())


def read(*flags):
    return settings_from(parser().parse_args(["run", *flags]))


def test_flags_win_over_the_preset_and_that_over_the_top():
    write(TEXT)
    assert read() == Settings(transpose=2, key_range=(36, 84), input_channels=(3, 4))
    stage = read("--preset", "stage", "--mode", "live")
    assert (stage.transpose, stage.mode, stage.plugin, stage.key_range) == (
        -1,
        "live",
        ("Gain,gain_db=3",),
        (36, 84),
    )


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("key_range", "key-range").encode(),
    ],
)
def test_a_file_saved_another_way_means_the_same(saved):
    write(TEXT)
    clean = read("--preset", "stage")
    write(saved)
    assert read("--preset", "stage") == clean


@pytest.mark.parametrize(
    "old, new, message",
    [
        (
            "transpose = -1",
            "transpoze = -1",
            "line 8: there is no setting 'transpoze'. Did you mean 'transpose'",
        ),
        (
            "transpose = -1",
            "transpose = 1.5",
            "line 8: for transpose, '1.5' is not a whole number from -48 to 48",
        ),
        ('"studio"', "studio", "line 7"),
        ('"C2", "C6"', '"C6", "C2"', "line 3: .* not a range"),
        ("[presets.", "[preset.", "line 6: .* Did you mean 'presets'"),
        ("# My piano", "format = 2", "line 1: .* Upgrade"),
    ],
)
def test_a_mistake_is_named_with_its_line(old, new, message):
    write(TEXT.replace(old, new))
    with pytest.raises(BridgeError, match=message):
        read()


def test_wrong_flags_and_presets_are_refused():
    write(TEXT)
    assert "It has: stage" in refusal("run", "--preset", "stag")
    assert "from 0 to 1" in refusal("run", "--sensitivity", "nan")
    assert "no settings file" in refusal("run", "--settings", "missing.toml")


def test_storing_a_preset_keeps_everything_else():
    write(TEXT)
    SettingsFile().store("stage", {"tuning": 442.0})
    SettingsFile().store('my "grand"', {"played_range": [30, 90]})
    assert settings_file().read_text().startswith(TEXT)
    assert read("--preset", "stage").tuning == 442
    assert read("--preset", 'my "grand"').played_range == (30, 90)


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[2] / "docs/settings.md").read_text()
    assert [field.name for field in fields(Settings) if f"`{field.name}`" not in manual] == []
