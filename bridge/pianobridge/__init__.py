"""Listens to an acoustic piano and says what is played."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from pianobridge.errors import BridgeError
from pianobridge.events import Event, Gap, NoteOff, NoteOn, Pedal

if TYPE_CHECKING:
    from pianobridge.model import Model
    from pianobridge.transcriber import Transcriber

# ONNX Runtime reports to its makers unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = ["BridgeError", "Event", "Gap", "Model", "NoteOff", "NoteOn", "Pedal", "Transcriber"]


def __getattr__(name: str) -> Any:
    """Loads ONNX Runtime only for those who need it: most of the daemon's processes do not."""
    if name in ("Model", "Transcriber"):
        return getattr(import_module(f"pianobridge.{name.lower()}"), name)
    raise AttributeError(f"module 'pianobridge' has no attribute {name!r}")
