"""The port, with the promise that whatever goes down through it comes up again."""

import time

from pianobridge.links import PATCHBAYS, Links
from pianobridge.midi import binding
from pianobridge.midi.ledger import Ledger
from pianobridge.midi.port import Port
from pianobridge.settings import Settings

CONNECTING_SECONDS = 0.1  # JACK makes a connection at the start of a later cycle


class Outlet:
    def __init__(self, settings: Settings) -> None:
        self.api = binding.working_api(settings.midi_api)
        name = settings.port_name
        self._ledger = Ledger(self.api, name, settings.port)
        self._port = Port(self.api, name, settings.port)
        self.name, self._links = self._port.name, None
        if self.api in PATCHBAYS:
            self._patchbay = PATCHBAYS[self.api]()
            self._links = Links(
                self._patchbay, [f"{name}:out"], self._ledger.links(), self._ledger.remember
            )
            self._links.review()
        self.release_left_down()

    def release_left_down(self) -> None:
        if left_down := self._ledger.releases():
            time.sleep(CONNECTING_SECONDS)
            for release in left_down:
                self.send(release)

    def send(self, message: bytes) -> None:
        """Marked before it goes down and after it comes up: a kill between them is safe."""
        if message[2]:
            self._ledger.mark(message)
        self._port.send(message)
        self._ledger.mark(message)

    def review(self) -> None:
        if self._links:
            self._links.review()

    def close(self, forget: bool) -> None:
        """Unless told to forget them, the next engine on this port restores its connections."""
        if forget:
            self._ledger.remember(set())
        self._port.close()
        if self._links:
            self._patchbay.close()
