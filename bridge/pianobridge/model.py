"""A model file: an ONNX graph with its settings inside.

Format 1 is one streaming step of the causal network. Format 2 is a windowed network.
"""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from pianobridge import assets
from pianobridge.errors import BridgeError
from pianobridge.spectra import BINS, SPECTRA
from pianobridge.stream import Stream
from pianobridge.windowed.mel import BANDS
from pianobridge.windowed.settings import WindowSettings

METADATA_KEY = "pianobridge"
ABOUT_KEY = "pianobridge.about"  # how it was made; not needed to run it
FRAMES_AXIS = "frames"
MAX_BYTES = 256 * 2**20


@dataclass(frozen=True)
class ModelSettings:
    """Stored in the file, so that a model always runs with the values it was tuned for."""

    delays: tuple[int, ...]  # frames after which each state output comes back as an input
    hindsight: int  # frames by which the SOUNDED output looks back
    live_early: float = 0.95  # certainty needed to send a note in the frame it was struck
    live_late: float = 0.81  # and once it has had time to show itself
    studio: float = 0.53
    format: int = 1


class Model:
    """Holds no audio, so any number of streams can share one."""

    def __init__(self, path: Path | str | None = None) -> None:
        path = (
            assets.SMALL_MODEL if str(path) == "small" else Path(path or assets.MODEL).expanduser()
        )
        cure = "Give a file made by `pianobridge-models export`, or leave --model out."
        if not path.is_file():
            raise BridgeError(f"There is no model file at {path}. {cure}")
        if path.stat().st_size > MAX_BYTES:
            raise BridgeError(f"{path} is over {MAX_BYTES >> 20} MB, too large for a model. {cure}")
        self._graph = path.read_bytes()
        self._sessions: dict[int, onnxruntime.InferenceSession] = {}
        try:
            stored = json.loads(self.session(1).get_modelmeta().custom_metadata_map[METADATA_KEY])
            if stored["format"] > WindowSettings.format:
                raise BridgeError(f"{path} was made by a newer pianobridge. Upgrade to use it.")
            self.settings = self._tried(stored)
        except BridgeError:
            raise
        except Exception as error:  # ONNX Runtime's errors have no common base of their own
            raise BridgeError(
                f"{path} is not a pianobridge model, or is damaged. {cure}"
            ) from error

    def _tried(self, stored: dict[str, Any]) -> ModelSettings | WindowSettings:
        if stored["format"] == WindowSettings.format:
            self.session(1).run(["onset"], {"mel": np.zeros((2, BANDS), np.float32)})
            return WindowSettings(**stored)
        delays = tuple(stored["delays"])
        if not set(delays) <= {2**power for power in range(9)}:
            raise ValueError("delays are powers of two")
        self._silence = Stream(
            self.session(1), delays, np.zeros((SPECTRA, BINS), np.float32)
        ).silence
        stored["delays"] = delays
        return ModelSettings(**stored)

    @property
    def windowed(self) -> bool:
        return isinstance(self.settings, WindowSettings)

    def mode_for(self, asked: str) -> str:
        """A windowed model has only studio mode."""
        return "studio" if self.windowed else asked

    def session(self, frames: int) -> onnxruntime.InferenceSession:
        if frames not in self._sessions:
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = options.inter_op_num_threads = 1
            options.log_severity_level = 4
            options.add_free_dimension_override_by_name(FRAMES_AXIS, frames)
            onnxruntime.disable_telemetry_events()
            self._sessions[frames] = onnxruntime.InferenceSession(
                self._graph, options, ["CPUExecutionProvider"], enable_fallback=False
            )
        return self._sessions[frames]

    @property
    def takes_many_frames(self) -> bool:
        """A float graph has no axis of frames."""
        return len(self.session(1).get_inputs()[0].shape) == 3

    def stream(self, spectra: np.ndarray) -> Stream:
        assert isinstance(self.settings, ModelSettings)
        return Stream(
            self.session(math.prod(spectra.shape[:-2])),
            self.settings.delays,
            spectra,
            self._silence,
        )
