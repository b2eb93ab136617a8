"""The bridge's spectra for whole clips, in torch."""

from functools import cache

import torch
from torch import Tensor

from pianobridge.spectra import CONTEXT, HOP, NOTCH_LAG, Spectra

LANES = 16  # a clip is followed as this many streams side by side


@cache
def spectra_for(clips: int, device: torch.device) -> Spectra:
    return Spectra((clips, LANES), torch, device)


def clip_spectra(audio: Tensor, gain_db: Tensor) -> Tensor:
    """[clips, frames, SPECTRA, BINS]. The audio has NOTCH_LAG frames more, ahead of the first."""
    gains = 10 ** (torch.cat([gain_db[:, :NOTCH_LAG], gain_db], 1)[..., None] / 20)
    return spectra_for(len(audio), audio.device).side_by_side(audio.unfold(1, CONTEXT, HOP) * gains)
