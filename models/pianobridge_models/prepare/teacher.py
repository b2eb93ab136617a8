"""Labels recordings with Transkun, a model too slow and too late to play through."""

import sys
import warnings
from functools import cache
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

from pianobridge.errors import BridgeError
from pianobridge_models.machine import has_bfloat16
from pianobridge_models.notes import Performance, sustained
from pianobridge_models.sound import read_mono

NAME = "Transkun 2.0.1"
SUSTAIN_PEDAL = -64  # the pitch that Transkun gives it


@cache
def load() -> Any:
    try:
        import moduleconf

        pretrained = files("transkun") / "pretrained"
    except ModuleNotFoundError as error:
        raise BridgeError(
            "Recordings without a .mid are labelled by Transkun. In pianobridge's folder, run: "
            "pip install '.[teacher]'"
        ) from error
    setup = moduleconf.parseFromFile(str(pretrained / "2.0.conf"))["Model"]
    # Transkun asks torchaudio for one table, which its checkpoint then replaces; and torchaudio
    # often fails to load beside the installed torch.
    tables = SimpleNamespace(
        melscale_fbanks=lambda n_freqs, n_mels, **_: torch.zeros(n_freqs, n_mels)
    )
    with patch.dict(sys.modules, torchaudio=SimpleNamespace(functional=tables)):
        model = setup.module.TransKun(conf=setup.config)
    checkpoint = torch.load(str(pretrained / "2.0.pt"), "cpu")
    model.load_state_dict(checkpoint.get("best_state_dict") or checkpoint["state_dict"])
    if has_bfloat16("cpu"):
        forward = torch.autocast("cpu", torch.bfloat16)(model.backbone.forward)
        model.backbone.forward = lambda *given, **named: forward(*given, **named).float()
    return model.to("cuda" if torch.cuda.is_available() else "cpu").eval()


@torch.no_grad()
def label(path: Path) -> Performance:
    model = load()
    audio = torch.from_numpy(read_mono(path, model.fs))[:, None].to(next(model.parameters()).device)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about gradients
        found = model.transcribe(audio, discardSecondHalf=False)
    notes = [(n.start, n.end, 0, n.pitch, n.velocity) for n in found if n.pitch > 0]
    pedal = [(n.start, n.end) for n in found if n.pitch == SUSTAIN_PEDAL]
    return sustained(np.reshape(notes, (-1, 5)), np.reshape(pedal, (-1, 2)))
