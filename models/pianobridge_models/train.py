"""The training loop. Started by torchrun or `accelerate launch`, it runs as several processes."""

import csv
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

# Imported after the process group is made, this keeps the group for ever as a default argument.
import torch.distributed.nn
from accelerate import Accelerator
from torch.utils.data import DataLoader

from pianobridge.errors import BridgeError
from pianobridge.files import replacing
from pianobridge_models.data.clips import Clips
from pianobridge_models.data.corpus import Corpus, load_corpus
from pianobridge_models.datasets import maestro_table
from pianobridge_models.machine import keep_freed_memory
from pianobridge_models.prepare.sources import add_sources
from pianobridge_models.prepare.writer import read_sources, write_sources
from pianobridge_models.recipe import Recipe
from pianobridge_models.systems.base import System
from pianobridge_models.trainer import Examples, Trainer
from pianobridge_models.weights import SYSTEMS, load_weights, save_weights

VALIDATION_CLIPS = 48


def starting_network(recipe: Recipe, weights: Path | None, checkpoint: dict[str, Any]) -> System:
    torch.manual_seed(recipe.seed)
    system = SYSTEMS[recipe.network]
    if checkpoint:
        network = system.of_shape(checkpoint["shape"])
        network.budget.update(checkpoint.get("budget", {}))
        return network
    earlier = load_weights(weights) if weights else None
    if earlier and not isinstance(earlier, system):
        raise BridgeError(f"{weights} is another network. Add --network {earlier.NAME}.")
    network = system.begun(recipe, earlier)
    network.budget = earlier.budget if earlier else network.budget
    return network


def read_checkpoint(path: Path, recipe: Recipe) -> dict[str, Any]:
    if not path.exists():
        return {}
    checkpoint = torch.load(path, map_location="cpu")
    changed = [
        f"no --{k}" if v is None or v is False else f"--{k} {v}".removesuffix(" True")
        for k, v in asdict(Recipe(**checkpoint["recipe"])).items()
        if asdict(recipe)[k] != v
    ]
    if changed:
        raise BridgeError(
            f"{path.parent} holds a run begun with {' '.join(changed)}. "
            "Repeat those options to resume it, or choose another folder."
        )
    return checkpoint


def validation_clips(system: type[System], corpus: Corpus) -> Clips:
    """Held-out recordings where the corpus has some, and otherwise clips never trained on."""
    source = Corpus(recordings=corpus.validation) if corpus.validation else corpus
    return system.clips(source, 0.3, seed=2**31)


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
    take_steps(accelerator, corpora, out, recipe, weights, workers, every)
    # The group's threads end with its last reference. One that outlives Python aborts the process.
    accelerator.free_memory()
    accelerator.end_training()


def take_steps(
    accelerator: Accelerator,
    corpora: list[Path],
    out: Path,
    recipe: Recipe,
    weights: Path | None,
    workers: int,
    every: int,
) -> None:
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
    system = SYSTEMS[recipe.network]
    examples = Examples(system, system.clips(corpus, recipe.recorded, recipe.seed))
    loader = DataLoader(examples, recipe.batch // processes, sampler=numbers, num_workers=workers)
    checks = max(processes, min(VALIDATION_CLIPS, 2 + every // 4))  # so they never outweigh the run
    held_out = validation_clips(system, corpus)
    validation = list(DataLoader(Examples(system, held_out), sampler=range(checks)))
    on_cpu = accelerator.device.type == "cpu"
    unit, clock = ("core-minutes", time.process_time) if on_cpu else ("GPU-minutes", time.monotonic)
    recent, since, spent = [], time.monotonic(), clock()
    for batch in loader:
        recent.append(trainer.learn(batch))
        if trainer.step % every and trainer.step < recipe.steps:
            continue
        checked = trainer.validate(validation)
        loss = accelerator.reduce(torch.stack(recent).mean(0).sum(), "mean")
        took = time.monotonic() - since
        budget = trainer.average.budget
        budget[unit] = budget.get(unit, 0) + processes * (clock() - spent) / 60
        history.append(
            {
                "step": trainer.step,
                "seconds": took,
                "loss": float(loss),
                "validation": float(checked.sum()),
            }
            | dict(zip(system.LOSSES, checked.tolist(), strict=True))
        )
        if accelerator.is_main_process:
            if trainer.step == recipe.steps:
                trainer.average.tune(held_out[n] for n in range(4 * checks))
            save(trainer, history, out)
            minutes = (recipe.steps - trainer.step) * took / len(recent) / 60
            print(
                f"step {trainer.step}/{recipe.steps}  loss {loss:.3f}  "
                f"validation {checked.sum():.3f}  {minutes:.0f} min left",
                flush=True,
            )
        recent, since, spent = [], time.monotonic(), clock()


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
        "budget": trainer.average.budget,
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
