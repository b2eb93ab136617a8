"""What the daemon's processes tell each other."""

from dataclasses import dataclass

from pianobridge.events import Event
from pianobridge.links import Link
from pianobridge.settings import Settings


@dataclass(frozen=True)
class InputOpen:
    name: str
    rate: int
    block_seconds: float
    plugin_seconds: float
    pinned: dict[str, str]  # settings that find this same input again


@dataclass(frozen=True)
class PortOpen:
    name: str | None
    api: str | None
    studio_seconds: float
    only_studio: bool  # the model is a windowed one


@dataclass(frozen=True)
class InstrumentOpen:
    name: str


@dataclass(frozen=True)
class Listening:
    """Every process is ready, and audio flows."""

    input: InputOpen
    port: PortOpen
    instrument: InstrumentOpen | None = None

    def mode(self, settings: Settings) -> str:
        return "studio" if self.port.only_studio else settings.mode


@dataclass(frozen=True)
class Linked:
    links: set[Link]


@dataclass(frozen=True)
class Heard:
    sent: list[Event]
    for_take: list[Event]


@dataclass(frozen=True)
class Meter:
    """Since the one before."""

    seconds: float  # on the audio clock
    peak: float
    hops: int
    late_hops: int  # finished over one hop after their audio arrived
    busy_seconds: float


@dataclass(frozen=True)
class Notice:
    text: str
    each_time: bool = False  # even if the same was said a moment ago


@dataclass(frozen=True)
class Failed:
    text: str
    final: bool = False  # trying again cannot help


class Alive:
    """Sent by a process that has nothing else to say."""


class Finished:
    """The input has ended, and all of it has been heard."""


class Go:
    """The engine is ready, so the input may flow."""


class Stop:
    """Release everything and exit."""


class Panic:
    """Release everything, and go on."""


@dataclass(frozen=True)
class Change:
    settings: Settings
    muted: bool
