"""What comes out of the transcriber. Both clocks are seconds of input audio."""

import json
from dataclasses import dataclass
from typing import Any, ClassVar

FORMAT = 1


@dataclass(frozen=True, slots=True)
class NoteOn:
    type: ClassVar[str] = "note_on"
    note: int
    velocity: int
    time: float  # our estimate of when it happened
    sent: float  # when it is due to leave; it depends on no later audio
    channel: int = 1


@dataclass(frozen=True, slots=True)
class NoteOff:
    type: ClassVar[str] = "note_off"
    note: int
    time: float
    sent: float
    channel: int = 1


@dataclass(frozen=True, slots=True)
class Pedal:
    type: ClassVar[str] = "pedal"
    down: bool
    time: float
    sent: float
    channel: int = 1


@dataclass(frozen=True, slots=True)
class Gap:
    """The audio from `time` to `sent` was lost."""

    type: ClassVar[str] = "gap"
    time: float
    sent: float


Event = NoteOn | NoteOff | Pedal | Gap


def midi_bytes(event: NoteOn | NoteOff | Pedal) -> bytes:
    if isinstance(event, NoteOn):
        return bytes((0x8F + event.channel, event.note, event.velocity))
    if isinstance(event, NoteOff):
        return bytes((0x7F + event.channel, event.note, 0))
    return bytes((0xAF + event.channel, 64, 127 * event.down))


def release_of(message: bytes) -> bytes:
    """The message that lets go of the note, or the pedal, that `message` is about."""
    return bytes((message[0] & 0xEF if message[0] < 0xA0 else message[0], message[1], 0))


def as_dict(event: Event) -> dict[str, Any]:
    fields = {name: getattr(event, name) for name in event.__slots__}
    if fields.get("channel") == 1:
        del fields["channel"]
    clocks = {"time": round(event.time, 5), "sent": round(event.sent, 5)}
    return {"type": event.type} | fields | clocks


def start_line(source: str, port: str | None, **more: Any) -> str:
    about = {"type": "start", "format": FORMAT, "source": source, "port": port}
    return json.dumps(about | more | {"time": 0.0, "sent": 0.0}) + "\n"
