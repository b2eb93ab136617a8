import asyncio
import http.client
import signal
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
import numpy as np
import psutil
import pytest
from playwright.sync_api import expect
from scipy.signal import resample_poly

from pianobridge.folders import settings_file, state_folder, takes_folder
from pianobridge.settings_file import SettingsFile
from pianobridge_models.notes import read_midi
from tests.rig.browser import address, chromium
from tests.rig.daemon import until
from tests.rig.jack import Piano, Receiver
from tests.rig.music import CHORD, TUNE, audio

PANEL = ("--panel", "--no-browser")


@pytest.fixture
def page():
    with chromium() as opened:
        yield opened


@pytest.fixture
def daemon(bridged, page):
    started = bridged(*PANEL)
    page.goto(address(started))
    expect(page.locator("#route")).to_contain_text("pianobridge:out")
    return started


def lit(page):
    return [int(key.get_attribute("data-note")) for key in page.locator("#keys .down").all()]


@pytest.mark.slow
def test_keys_light_and_a_transpose_while_they_are_held_strands_nothing(
    daemon, page, piano, receiver
):
    piano.start(audio("held"))
    until(lambda: lit(page) == CHORD)
    page.get_by_label("Transpose").fill("5")
    page.keyboard.press("Enter")
    page.get_by_label("Mode").select_option("studio")
    expect(page.locator("#delay")).to_contain_text("11")
    piano.play(np.zeros(9600, np.float32))
    piano.play(audio("tune"))
    assert receiver.notes[3:] == [key + 5 for key in TUNE]
    assert not receiver.down and not lit(page)


@pytest.mark.slow
def test_panic_and_mute_release_everything_and_the_take_has_what_was_played(
    daemon, page, piano, receiver
):
    piano.start(audio("held"))
    until(lambda: len(receiver.down) == 3)
    page.keyboard.press("Escape")
    until(lambda: not receiver.down and not lit(page), 1)
    page.keyboard.press("m")
    expect(page.get_by_role("alert")).to_contain_text("Muted")
    piano.play(audio("tune"))
    assert len(receiver.notes) == 3
    expect(page.locator("#takes")).to_contain_text("13 notes")
    with page.expect_download() as download:
        page.locator("#takes a").click()
    assert read_midi(Path(download.value.path())).notes[3:, 3].tolist() == TUNE


@pytest.mark.slow
def test_the_page_says_when_the_daemon_is_gone_and_recovers(daemon, bridged, page, piano):
    daemon.stop(signal.SIGKILL)
    expect(page.get_by_role("alert")).to_contain_text("not running")
    bridged(*PANEL)
    expect(page.get_by_role("alert")).to_be_hidden()
    piano.start(audio("held"))
    until(lambda: lit(page) == CHORD)


@pytest.mark.slow
def test_pickers_and_presets_work_while_playing_and_names_stay_text(daemon, page, piano):
    name = "<img src=x onerror=f>"
    with Piano(name, 2) as other, Receiver("synth") as synth:
        page.get_by_text("Look for devices").click()
        page.get_by_label("MIDI out").select_option(label="synth:in")
        expect(page.locator("#route")).to_contain_text("synth:in")
        page.locator("#input").select_option(label=f"{name} (JACK)")
        expect(page.locator("#route")).to_contain_text(name)
        page.get_by_label("Channels").select_option(label="2")
        until(lambda: [port.number_of_connections for port in other.ports] == [1, 1])
        page.get_by_label("Split at").select_option(label="C4")
        page.get_by_label("Name of the preset").fill(name)
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("alert")).to_contain_text(name)
        page.get_by_label("Transpose").fill("99")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("from -48 to 48")
        page.wait_for_timeout(1500)
        other.play(np.c_[audio("held")[: len(audio("tune"))], audio("tune")])
        assert [(m[0], m[1]) for m in synth.messages if m[2]] == [
            (0x90 + (k < 60), k) for k in TUNE
        ]
    assert not page.locator("img").count()
    assert (
        SettingsFile().values(name).items()
        >= {"split": 60, "input_channels": (2,), "input": name}.items()
    )


@pytest.mark.slow
def test_guided_calibration_stores_and_applies_the_tuning(daemon, page, piano):
    page.get_by_role("button", name="Calibrate").click()
    expect(page.get_by_role("alert")).to_contain_text("A above middle C")
    piano.play(resample_poly(audio("long tune"), 440, 446))
    expect(page.get_by_role("alert")).to_contain_text(
        "Stored in the preset 'piano'", timeout=45_000
    )
    assert SettingsFile().values("piano")["tuning"] == pytest.approx(446, abs=1.5)
    expect(page.locator("#tuning-reading")).to_contain_text(
        str(SettingsFile().values("piano")["tuning"]).removesuffix(".0")
    )


def test_only_its_own_page_with_the_token_gets_in(bridged, tmp_path):
    daemon = bridged(*PANEL)
    url = urlsplit(address(daemon))
    takes_folder().mkdir(parents=True)
    (takes_folder() / "real.mid").write_text("take")
    (takes_folder() / "link.mid").symlink_to(state_folder() / "panel.json")

    def status(path, **headers):
        connection = http.client.HTTPConnection(url.netloc)
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status

    assert [status(url.path + name) for name in ("", "app.js", "takes", "takes/real.mid")] == [
        200
    ] * 4
    assert {
        status(path) for path in ("/", "/app.js", "/wrong/", "/wrong/live", "/%C3%A9/takes")
    } == {403}
    assert (
        status(url.path, Host="example.org")
        == status(url.path + "live", Origin="http://example.org")
        == 403
    )
    for name in (
        "..%2Fserver.py",
        "takes/..%2F..%2F..%2Fstate%2Fpianobridge%2Fpanel.json",
        "takes/link.mid",
    ):
        assert status(url.path + name) == 404
    assert {c.laddr.ip for c in psutil.Process(daemon.process.pid).net_connections()} == {
        "127.0.0.1"
    }
    assert (state_folder() / "panel.json").stat().st_mode & 0o077 == 0


def test_the_page_cannot_name_a_plugin_or_a_model_and_a_stalled_tab_changes_nothing(
    bridged, piano, receiver
):
    settings_file().parent.mkdir(parents=True)
    settings_file().write_text("[presets.up]\ntranspose = 1")
    daemon = bridged(*PANEL)
    refused = [
        {"set": {"plugin": "Gain"}},
        {"set": {"model": "x"}},
        {"set": {"instrument": "x"}},
        {"set": {"mode": 1}},
        {"preset": "none"},
        [1],
    ]

    async def misbehave():
        async with (
            aiohttp.ClientSession() as session,
            session.ws_connect(address(daemon) + "live") as tab,
        ):
            await tab.send_str("not JSON")
            for request in refused:
                await tab.send_json(request)
                while "warning" not in await tab.receive_json(timeout=5):
                    pass
            await tab.send_json({"preset": "up"})
            while (await tab.receive_json(timeout=5)).get("state", {}).get("preset") != "up":
                pass
            piano.play(audio("tune"))  # which blocks, so the tab reads nothing

    asyncio.run(misbehave())
    assert receiver.notes == [key + 1 for key in TUNE] and not receiver.down
