"""Keeps a JACK or ALSA port's connections, which die with the process or the server."""

from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from pianobridge.errors import BridgeError

Link = tuple[int, str]  # which of our ports, and the name of the other end


class Patchbay(Protocol):
    def ports(self) -> list[str]: ...
    def peers(self, own: str) -> list[str]: ...
    def connect(self, own: str, peer: str) -> None: ...
    def close(self) -> None: ...


class JackPatchbay:
    def __init__(self) -> None:
        import jack

        jack.set_error_function(lambda message: None)
        self._error, self._gone = jack.JackError, False
        try:
            self._client = jack.Client("patchbay-watch", no_start_server=True)
        except jack.JackError as error:
            raise BridgeError("The JACK server has stopped. Start it again.") from error
        self._client.set_shutdown_callback(lambda *_: setattr(self, "_gone", True))

    def ports(self) -> list[str]:
        if self._gone:
            raise BridgeError("The JACK server has stopped. Start it again.")
        return [port.name for port in self._client.get_ports()]

    def peers(self, own: str) -> list[str]:
        try:
            return [port.name for port in self._client.get_all_connections(own)]
        except self._error:
            return []

    def connect(self, own: str, peer: str) -> None:
        with suppress(self._error):
            ends = (own, peer) if self._client.get_port_by_name(own).is_output else (peer, own)
            self._client.connect(*ends)

    def rewire(self, own: list[str], device: str) -> None:
        """Undoes PortAudio's connections to other clients whose names end as the device's does."""
        with suppress(self._error):
            inward = self._client.get_port_by_name(own[0]).is_input
            ports = self._client.get_ports(is_audio=True, is_output=inward, is_input=not inward)
            right = [port.name for port in ports if port.name.startswith(f"{device}:")]
            for index, name in enumerate(own):
                for peer in set(self.peers(name)) - set(right[index : index + 1]):
                    self._client.disconnect(*((peer, name) if inward else (name, peer)))
                if index < len(right):
                    self.connect(name, right[index])

    def close(self) -> None:
        self._client.close()


class AlsaPatchbay:
    def __init__(self) -> None:
        import alsa_midi

        self._alsa, self._client = alsa_midi, alsa_midi.SequencerClient("patchbay-watch")
        self._addresses: dict[str, tuple[int, int]] = {}

    def ports(self) -> list[str]:
        found = self._client.list_ports(type=self._alsa.PortType.ANY)
        self._addresses = {f"{p.client_name}:{p.name}": (p.client_id, p.port_id) for p in found}
        return list(self._addresses)

    def peers(self, own: str) -> list[str]:
        readers = self._client.list_port_subscribers(
            self._addresses[own], self._alsa.SubscriptionQueryType.READ
        )
        return [
            name
            for name, address in self._addresses.items()
            if any(tuple(r.addr) == address for r in readers)
        ]

    def connect(self, own: str, peer: str) -> None:
        with suppress(self._alsa.ALSAError):
            self._client.subscribe_port(self._addresses[own], self._addresses[peer])

    def close(self) -> None:
        self._client.close()


PATCHBAYS: dict[str, Callable[[], Patchbay]] = {"jack": JackPatchbay, "alsa": AlsaPatchbay}


class Links:
    """A connection whose other end is away is made again when it returns.

    One that is undone while both ends are there was undone on purpose, and is forgotten.
    """

    def __init__(
        self,
        patchbay: Patchbay,
        own: list[str],
        wanted: set[Link],
        changed: Callable[[set[Link]], None],
    ):
        self._patchbay, self._own, self._changed = patchbay, own, changed
        self._known = {link for link in wanted if link[0] < len(own)}
        self._waiting, self._undone = set(self._known), set[Link]()

    def review(self) -> None:
        """Raises BridgeError once the server is gone."""
        present = set(self._patchbay.ports())
        for index, peer in self._waiting:
            if peer in present:
                self._patchbay.connect(self._own[index], peer)
        made = {(i, peer) for i, own in enumerate(self._own) for peer in self._patchbay.peers(own)}
        self._waiting = (
            self._waiting | {link for link in self._known if link[1] not in present}
        ) - made
        # A client that is closing disconnects first and vanishes after, so look twice.
        undone = self._known - made - self._waiting
        known, self._undone = made | self._waiting | (undone - self._undone), undone
        if known != self._known:
            self._known = known
            self._changed(known)

    @property
    def absent(self) -> list[str]:
        """The other ends that we are waiting for."""
        return [peer for _, peer in self._waiting]
