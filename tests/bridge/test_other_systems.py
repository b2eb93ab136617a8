"""macOS and Windows, against stand-ins for their libraries: nothing here has met the real ones."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from pianobridge import BridgeError
from pianobridge.audio import portaudio
from pianobridge.midi import binding
from pianobridge.midi.port import Port

SYNTH = "Microsoft GS Wavetable Synth 0"


def midi_system(monkeypatch, ports):
    client = Mock(get_ports=lambda: ports)
    monkeypatch.setattr(binding, "client", lambda *_: client)
    return client


@pytest.mark.parametrize(
    "loopback", ["loopMIDI Port 2", "Default App Loopback (A) 2", "pianobridge 2"]
)
def test_windows_sends_to_a_loopback_port_and_never_to_its_synth(loopback, monkeypatch):
    client = midi_system(monkeypatch, [SYNTH, "Default App Loopback (B) 1", loopback])
    assert Port("winmm", "pianobridge", None).name == loopback
    client.open_port.assert_called_once_with(2, "out")


def test_windows_without_a_loopback_port_says_how_to_make_one(monkeypatch):
    midi_system(monkeypatch, [SYNTH])
    with pytest.raises(BridgeError, match="loopMIDI"):
        Port("winmm", "pianobridge", None)


def test_windows_finds_a_stored_port_after_its_number_has_moved(monkeypatch):
    midi_system(monkeypatch, [SYNTH, "Keys 1", "loopMIDI Port 2", "loopMIDI Port B 3"])
    assert Port("winmm", "pianobridge", "loopMIDI Port 1").name == "loopMIDI Port 2"


def test_a_mac_port_carries_our_name(monkeypatch):
    client = midi_system(monkeypatch, ["IAC Driver Bus 1"])
    assert Port("coremidi", "pianobridge", None).name == "pianobridge"
    client.open_virtual_port.assert_called_once_with("pianobridge")
    with pytest.raises(BridgeError, match="accents"):
        Port("coremidi", "Flügel", None)


def audio_system(monkeypatch, *listed):
    names = list(dict.fromkeys(api for api, _ in listed))
    apis = [
        {"name": name, "default_input_device": [api for api, _ in listed].index(name)}
        for name in names
    ]
    devices = [
        {
            "index": i,
            "name": name,
            "hostapi": names.index(api),
            "max_input_channels": 2,
            "default_samplerate": 48000,
        }
        for i, (api, name) in enumerate(listed)
    ]
    monkeypatch.setattr(
        portaudio,
        "sounddevice",
        lambda _: SimpleNamespace(query_hostapis=lambda: apis, query_devices=lambda: devices),
    )


def test_windows_prefers_wasapi_and_gives_asio_on_request(monkeypatch):
    audio_system(
        monkeypatch, ("MME", "Mic (USB)"), ("ASIO", "USB ASIO"), ("Windows WASAPI", "Mic (USB)")
    )
    assert [
        portaudio.find_device("input", *asked).index
        for asked in ((None, None), ("usb", None), ("Mic (USB)", None), ("usb", "asio"))
    ] == [2, 2, 2, 1]


def test_an_alsa_device_is_found_again_under_a_new_card_number(monkeypatch):
    audio_system(
        monkeypatch, ("ALSA", "Laptop: Mic (hw:0,0)"), ("ALSA", "Stage: USB Audio (hw:1,0)")
    )
    pinned = portaudio.find_device("input", "stage", None).lasting_name
    audio_system(
        monkeypatch, ("ALSA", "Laptop: Mic (hw:0,0)"), ("ALSA", "Stage: USB Audio (hw:3,0)")
    )
    assert portaudio.find_device("input", pinned, "ALSA").index == 1
