"""A causal CNN whose weights all keys share. Activations are [keys, ..., channels]."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pianobridge.heads import AGES, HELD, KEYS, OUTPUTS, SOUNDED, SOUNDING
from pianobridge.spectra import BINS, SPECTRA

INTERVALS = (-12, -1, 0, 1, 12, 19, 24, 28, 31, 34, 36, 38, 40, 42, 43, 44)  # semitones
SEMITONES = BINS // 3
PROFILES = 4  # ways in which a key hears the others
HINDSIGHT = 12  # frames by which the SOUNDED output is trained to look back


@dataclass(frozen=True)
class Shape:
    width: int = 80
    dilations: tuple[int, ...] = (1, 2, 4, 8, 16, 32, 64, 4, 8, 4)
    local: int = 32  # channels that describe one semitone of the spectra
    hindsight: int = HINDSIGHT


def norm(x: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:])


def delayed(x: Tensor, frames: int) -> Tensor:
    """[keys, batch, frames, channels], with zeros before the start."""
    return F.pad(x[:, :, : max(0, x.shape[2] - frames)], (0, 0, min(frames, x.shape[2]), 0))


def semitone_grid(spectra: Tensor) -> Tensor:
    """[..., SPECTRA, BINS] log powers to [SEMITONES, ..., 3 * SPECTRA], near unit scale."""
    grid = spectra.transpose(-1, -2).reshape(*spectra.shape[:-2], SEMITONES, -1)
    return (grid.movedim(-2, 0) + 16) / 4


class Harmonics(torch.autograd.Function):
    """Lays each key's harmonics side by side.

    Autograd's own backward pass would fill a whole tensor with zeros for each of the slices.
    """

    BELOW, ABOVE = 11, 33
    STARTS = tuple(12 + interval for interval in INTERVALS)

    @staticmethod
    def forward(ctx: object, padded: Tensor) -> Tensor:
        if padded.dim() == 2:  # one frame, for export: a single operator instead of seventeen
            return F.embedding(
                torch.arange(KEYS)[:, None] + torch.tensor(Harmonics.STARTS), padded
            ).flatten(1)
        return torch.cat([padded[i : i + KEYS] for i in Harmonics.STARTS], -1)

    @staticmethod
    def backward(ctx: object, *grads: Tensor) -> Tensor:
        parts = grads[0].chunk(len(INTERVALS), -1)
        total = parts[0].new_zeros(
            Harmonics.BELOW + SEMITONES + Harmonics.ABOVE, *parts[0].shape[1:]
        )
        for i, part in zip(Harmonics.STARTS, parts, strict=True):
            total[i : i + KEYS] += part
        return total


def pad_keys(x: Tensor, below: int, above: int) -> Tensor:
    return F.pad(x, (0, 0) * (x.dim() - 1) + (below, above))


class Stem(nn.Module):
    """Finds partials on a semitone grid, then gives each key the ones at its harmonics."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.local = nn.Sequential(
            nn.Linear(9 * 2 * SPECTRA + 4, 96), nn.ReLU(), nn.Linear(96, shape.local), nn.ReLU()
        )
        self.gather = nn.Linear(len(INTERVALS) * shape.local, shape.width)
        self.key = nn.Parameter(torch.zeros(KEYS, 1, 1, shape.width))
        place = torch.linspace(-1, 1, SEMITONES)[:, None, None, None]
        self.place = nn.Parameter(place.repeat(1, 1, 1, 4))

    def forward(self, now: Tensor, before: Tensor) -> Tensor:
        """The semitone grids of a frame and of the one before it."""
        between = (1,) * (now.dim() - 2)
        x = pad_keys(torch.cat([now, 3 * (now - before)], -1), 1, 1)
        place = self.place.view(SEMITONES, *between, -1).expand(*now.shape[:-1], -1)
        x = self.local(torch.cat([x[:-2], x[1:-1], x[2:], place], -1))
        x = self.gather(Harmonics.apply(pad_keys(x, Harmonics.BELOW, Harmonics.ABOVE)))
        return x + self.key.view(KEYS, *between, -1).to(x.dtype)


class Block(nn.Module):
    """Mixes a key's present with one earlier frame, and with the other keys by interval."""

    def __init__(self, width: int) -> None:
        super().__init__()
        profiles = 0.05 * torch.randn(PROFILES, 2 * KEYS - 1)
        for row, interval in enumerate((-12, -19, 1, -1)):
            profiles[row, KEYS - 1 + interval] += 0.5
        self.profiles = nn.Parameter(profiles)
        self.up = nn.Linear(3 * width, 2 * width)
        self.down = nn.Linear(2 * width, width)
        nn.init.zeros_(self.down.weight)

    def mixing(self) -> Tensor:
        """[KEYS * PROFILES, KEYS]: how much each key hears of each other one."""
        keys = torch.arange(KEYS, device=self.profiles.device)
        by_key = self.profiles[:, keys[None] - keys[:, None] + KEYS - 1]
        return by_key.transpose(0, 1).reshape(KEYS * PROFILES, KEYS)

    def forward(self, now: Tensor, before: Tensor, mixing: Tensor) -> Tensor:
        heard = mixing @ now[..., : now.shape[-1] // PROFILES].reshape(KEYS, -1)
        if now.dim() > 2:
            heard = heard.view(KEYS, PROFILES, *now.shape[1:-1], -1).movedim(1, -2)
        mixed = torch.cat([now, before, heard.reshape(now.shape)], -1)
        return self.down(self.up(mixed).relu())


class Network(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.stem = Stem(shape)
        self.blocks = nn.ModuleList(Block(shape.width) for _ in shape.dilations)
        self.head = nn.Linear(shape.width, OUTPUTS)
        with torch.no_grad():
            self.head.weight *= 0.1
            self.head.bias[AGES] = 7
            self.head.bias[[SOUNDING, HELD, SOUNDED]] = -3

    def layers(self) -> list[tuple[Block, int]]:
        blocks = [block for block in self.blocks if isinstance(block, Block)]
        return list(zip(blocks, self.shape.dilations, strict=True))

    def forward(self, spectra: Tensor, stride: int = 1) -> Tensor:
        """[batch, frames, SPECTRA, BINS] to logits [KEYS, batch, frames // stride, OUTPUTS].

        With a stride, only the last frame of each `stride` comes out, and each block computes only
        the frames that those depend on. Neighbouring frames teach nearly the same thing, so
        training that way covers about three times the audio for its cost.
        """
        grid = semitone_grid(spectra)
        x, spacing = self.stem(grid, delayed(grid, 1)), 1
        for index, (block, dilation) in enumerate(self.layers()):
            thinning = math.gcd(stride, *self.shape.dilations[index + 1 :]) // spacing
            kept = slice(thinning - 1, None, thinning)
            h = norm(x).to(x.dtype)
            before = delayed(h, dilation // spacing)
            if thinning > 1:
                x, h, before = x[:, :, kept], h[:, :, kept], before[:, :, kept]
            x, spacing = x + block(h, before, block.mixing()), spacing * thinning
        return self.head(norm(x))
