"""The training loop. Started by torchrun or `accelerate launch`, it runs as several processes."""

import copy
import csv
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor
from torch.utils.data import DataLoader

from pianobridge.errors import BridgeError
from pianobridge.files import replacing
from pianobridge_models.data.clips import Clips
from pianobridge_models.data.corpus import Corpus, load_corpus
from pianobridge_models.datasets import maestro_table
from pianobridge_models.features import clip_spectra
from pianobridge_models.losses import NAMES, losses
from pianobridge_models.machine import has_bfloat16, keep_freed_memory
from pianobridge_models.network import Network, Shape
from pianobridge_models.prepare.sources import add_sources
from pianobridge_models.prepare.writer import read_sources, write_sources
from pianobridge_models.recipe import Recipe
from pianobridge_models.weights import grown, load_weights, save_weights

VALIDATION_CLIPS = 48


class Trainer:
    def __init__(self, network: Network, recipe: Recipe, accelerator: Accelerator) -> None:
        self.recipe, self.accelerator, self.step = recipe, accelerator, 0
        self.network = network.to(accelerator.device)
        self.average = copy.deepcopy(self.network)
        self.shared = accelerator.prepare(self.network)
        named = dict(network.named_parameters())
        matrices = [
            named.pop(n)
            for n in list(named)
            if n.endswith(("up.weight", "down.weight", "gather.weight"))
        ]
        self.muon = torch.optim.Muon(matrices, weight_decay=0.03, adjust_lr_fn="match_rms_adamw")
        self.adam = torch.optim.AdamW(named.values(), betas=(0.9, 0.98), weight_decay=0, fused=True)

    def losses(self, network: torch.nn.Module, clips: dict[str, Tensor]) -> Tensor:
        device = self.accelerator.device
        clips = {name: value.to(device, non_blocking=True) for name, value in clips.items()}
        spectra = clip_spectra(clips.pop("audio"), clips["gain_db"])
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device.type)):
            logits = network(spectra, self.recipe.stride)
        return losses(logits, clips, self.recipe.stride)

    def learn(self, clips: dict[str, Tensor]) -> Tensor:
        parts = self.losses(self.shared, clips)
        self.accelerator.backward(parts.sum())
        if torch.nn.utils.clip_grad_norm_(self.network.parameters(), 5.0).isfinite():
            for optimiser, share in ((self.muon, 1.0), (self.adam, 0.6)):
                optimiser.param_groups[0]["lr"] = share * self.recipe.rate_at(self.step)
                optimiser.step()
        self.network.zero_grad()
        self.step += 1
        with torch.no_grad():
            for mean, value in zip(
                self.average.parameters(), self.network.parameters(), strict=True
            ):
                mean.lerp_(value, max(0.003, 10 / (self.step + 10)))
        return parts.detach()

    @torch.no_grad()
    def validate(self, batches: list[dict[str, Tensor]]) -> Tensor:
        mine = batches[self.accelerator.process_index :: self.accelerator.num_processes]
        total = torch.stack([self.losses(self.average, batch) for batch in mine]).sum(0)
        return self.accelerator.reduce(total, "sum") / len(batches)

    def parts(self) -> dict[str, Any]:
        return {
            "network": self.network,
            "average": self.average,
            "muon": self.muon,
            "adam": self.adam,
        }


def starting_network(recipe: Recipe, weights: Path | None, checkpoint: dict[str, Any]) -> Network:
    torch.manual_seed(recipe.seed)
    if checkpoint:
        return Network(Shape(**checkpoint["shape"]))
    if weights is None:
        return Network(Shape(recipe.width or Shape.width))
    start = load_weights(weights)
    shape = Shape(recipe.width or start.shape.width)
    return start if shape == start.shape else grown(start, shape)


def read_checkpoint(path: Path, recipe: Recipe) -> dict[str, Any]:
    if not path.exists():
        return {}
    checkpoint = torch.load(path, map_location="cpu")
    changed = [
        f"--{k} {v}" if v is not None else f"no --{k}"
        for k, v in checkpoint["recipe"].items()
        if asdict(recipe)[k] != v
    ]
    if changed:
        raise BridgeError(
            f"{path.parent} holds a run begun with {' '.join(changed)}. "
            "Repeat those options to resume it, or choose another folder."
        )
    return checkpoint


def validation_batches(corpus: Corpus, count: int) -> list[dict[str, Tensor]]:
    """Held-out recordings where the corpus has some, and otherwise clips never trained on."""
    source = Corpus(recordings=corpus.validation) if corpus.validation else corpus
    return list(DataLoader(Clips(source, 0.3, seed=2**31), sampler=range(count)))


def prepared(folder: Path, out: Path) -> Path:
    """MAESTRO as it unpacks is made into a corpus inside the run's folder."""
    if maestro_table(folder) is None:
        return folder
    add_sources(out / "corpus", [("maestro", folder)])
    return out / "corpus"


def record_sources(corpora: list[Path], out: Path) -> None:
    rows = [row for folder in corpora for row in read_sources(folder)]
    out.mkdir(parents=True, exist_ok=True)
    write_sources(out, rows)
    if any("-NC" in row[-1].upper() for row in rows):
        print("The corpus has non-commercial data, so these weights are non-commercial too.")


def train(
    corpora: list[Path], out: Path, recipe: Recipe, weights: Path | None, workers: int, every: int
) -> None:
    """Trains to `recipe.steps`, from the checkpoint in `out` if there is one."""
    keep_freed_memory()
    torch.set_flush_denormal(True)
    accelerator = Accelerator(cpu=not torch.cuda.is_available())
    rank, processes = accelerator.process_index, accelerator.num_processes
    if recipe.batch % processes:
        raise BridgeError(f"--batch must be a multiple of the {processes} processes.")
    checkpoint = read_checkpoint(out / "checkpoint.pt", recipe)
    with accelerator.main_process_first():
        corpora = [prepared(folder, out) for folder in corpora]
    corpus = load_corpus(corpora)
    trainer = Trainer(starting_network(recipe, weights, checkpoint), recipe, accelerator)
    history: list[dict[str, float]] = checkpoint.get("history", [])
    if checkpoint:
        trainer.step = int(history[-1]["step"])
        for name, part in trainer.parts().items():
            part.load_state_dict(checkpoint[name])
        accelerator.print(f"Resuming at step {trainer.step}.", flush=True)
    if accelerator.is_main_process:
        record_sources(corpora, out)
    numbers = range(trainer.step * recipe.batch + rank, recipe.steps * recipe.batch, processes)
    clips = Clips(corpus, recipe.recorded, recipe.seed)
    loader = DataLoader(clips, recipe.batch // processes, sampler=numbers, num_workers=workers)
    checks = max(processes, min(VALIDATION_CLIPS, 2 + every // 4))  # so they never outweigh the run
    validation, recent, since = validation_batches(corpus, checks), [], time.monotonic()
    for batch in loader:
        recent.append(trainer.learn(batch))
        if trainer.step % every and trainer.step < recipe.steps:
            continue
        checked = trainer.validate(validation)
        loss = accelerator.reduce(torch.stack(recent).mean(0).sum(), "mean")
        took = time.monotonic() - since
        history.append(
            {
                "step": trainer.step,
                "seconds": took,
                "loss": float(loss),
                "validation": float(checked.sum()),
            }
            | dict(zip(NAMES, checked.tolist(), strict=True))
        )
        if accelerator.is_main_process:
            save(trainer, history, out)
            minutes = (recipe.steps - trainer.step) * took / len(recent) / 60
            print(
                f"step {trainer.step}/{recipe.steps}  loss {loss:.3f}  "
                f"validation {checked.sum():.3f}  {minutes:.0f} min left",
                flush=True,
            )
        recent, since = [], time.monotonic()
    accelerator.end_training()


def save(trainer: Trainer, history: list[dict[str, float]], out: Path) -> None:
    """The checkpoint goes last: a run that it shows as finished has all its other files."""
    save_weights(trainer.average, out / "weights.safetensors")
    with open(out / "curves.csv", "w", newline="") as table:
        writer = csv.DictWriter(table, history[0])
        writer.writeheader()
        writer.writerows(history)
    plot_curves(history, out / "curves.png")
    about = {
        "recipe": asdict(trainer.recipe),
        "shape": asdict(trainer.network.shape),
        "history": history,
    }
    with replacing(out / "checkpoint.pt") as file:
        torch.save(
            about | {name: part.state_dict() for name, part in trainer.parts().items()}, file
        )


def plot_curves(history: list[dict[str, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((7, 4), layout="constrained")
    axes = figure.subplots()
    for name, label in (("loss", "training"), ("validation", "validation, averaged weights")):
        axes.plot(
            [row["step"] for row in history], [row[name] for row in history], ".-", label=label
        )
    axes.set(xlabel="step", ylabel="loss")
    axes.legend()
    figure.savefig(path)
