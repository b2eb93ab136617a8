import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.rig.daemon import until


def address(daemon):
    return until(lambda: re.search(r"Panel: (\S+)", daemon.said))[1]


@contextmanager
def chromium(width=1280, height=800):
    """A page that must raise no error and ask nothing of any other host."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, wrong = browser.new_page(viewport={"width": width, "height": height}), []
        page.on("pageerror", wrong.append)
        page.on(
            "request",
            lambda r: r.url.startswith(("http://127.0.0.1", "data:")) or wrong.append(r.url),
        )
        yield page
        browser.close()
    assert not wrong
