"""The `pianobridge-models` command. Each subcommand imports what it needs when it runs."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

from pianobridge.entry import dispatch, flag
from pianobridge.errors import BridgeError
from pianobridge.parsers import within
from pianobridge_models.recipe import RATES, Recipe


def prepare(args: argparse.Namespace) -> None:
    from pianobridge_models.prepare.sources import KINDS, add_sources

    given = [(kind, path) for kind in KINDS for path in getattr(args, kind)]
    add_sources(args.corpus, given, args.default, args.credit, args.licence)


def train(args: argparse.Namespace) -> None:
    from pianobridge_models.train import train

    for option, network in (("width", "causal"), ("regression", "onsets-frames")):
        if getattr(args, option) and args.network != network:
            raise BridgeError(f"--{option} is only for --network {network}. Leave it out.")
    args.rate = vars(args).get("rate", RATES[args.network])
    recipe = Recipe(**{field.name: getattr(args, field.name) for field in fields(Recipe)})
    train(args.corpora, args.out, recipe, args.weights, args.workers, args.save_every)


def export(args: argparse.Namespace) -> None:
    from pianobridge_models.export import export

    export(args.weights, args.out, int8=not args.float, force=args.force, stages=args.stages)
    print(f"Wrote {args.out}")


def evaluate(args: argparse.Namespace) -> None:
    from pianobridge_models.evaluate import report

    report(
        args.folders,
        args.model,
        args.mode or ["live", "studio"],
        args.sensitivity,
        args.errors,
        args.json,
    )


def compare(args: argparse.Namespace) -> None:
    from pianobridge_models.compare import compare

    compare(args.folder, args.models)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="pianobridge-models", description="Make and measure pianobridge's models."
    )
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    add = commands.add_parser("prepare", help="add sources to a training corpus")
    add.set_defaults(command=prepare)
    add.add_argument(
        "corpus", type=Path, help="the folder to make or add to; with no source, the default corpus"
    )
    add.add_argument(
        "--default",
        nargs="*",
        choices=["pianos", "pieces", "noises"],
        help="the default corpus, or these parts of it",
    )
    for kind, what in (
        ("piano", "an .sfz, a SoundFont, or a folder of single notes"),
        ("midi", "a folder of MIDI files to render"),
        ("noise", "audio that must not become notes"),
        ("rooms", "room impulse responses"),
        (
            "recordings",
            "piano audio; files with no .mid beside them are model-labelled by Transkun",
        ),
        ("maestro", "the MAESTRO folder, with its CSV"),
        ("giantmidi", "the GiantMIDI-Piano folder"),
        ("maps", "the MAPS folder"),
    ):
        add.add_argument(
            f"--{kind}", type=Path, action="append", default=[], metavar="PATH", help=what
        )
    add.add_argument("--credit", default="not stated", help="who made these sources")
    add.add_argument("--licence", default="not stated", help="under which licence")

    add = commands.add_parser(
        "train",
        help="train a network, or resume a run",
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add.set_defaults(command=train)
    add.add_argument(
        "corpora",
        type=Path,
        nargs="+",
        metavar="CORPUS",
        help="prepared folders, or MAESTRO as it unpacks",
    )
    add.add_argument("-o", "--out", type=Path, required=True, help="the run's folder")
    add.add_argument(
        "--network", choices=RATES, default=Recipe.network, help="ours, or one of the paper's"
    )
    add.add_argument(
        "--regression",
        action="store_true",
        help="onsets-frames also learns how far each onset and offset is",
    )
    add.add_argument("--weights", type=Path, help="start from this file, or from `shipped`")
    add.add_argument(
        "--width",
        type=int,
        choices=range(16, 257, 4),
        metavar="N",
        help="channels a key, a multiple of 4; else that of --weights, or 80",
    )
    add.add_argument(
        "--steps", type=flag(within(1, 10**9)), default=Recipe.steps, help="how long to train"
    )
    add.add_argument(
        "--batch",
        type=flag(within(1, 4096)),
        default=Recipe.batch,
        help="clips a step, over all processes",
    )
    add.add_argument(
        "--rate",
        type=flag(within(0.0, 1.0)),
        default=argparse.SUPPRESS,
        help="the peak learning rate (default: the network's own)",
    )
    add.add_argument(
        "--cooling",
        type=flag(within(0.0, 1.0)),
        default=Recipe.cooling,
        help="share of the steps over which the rate falls",
    )
    add.add_argument(
        "--recorded",
        type=flag(within(0.0, 1.0)),
        default=Recipe.recorded,
        help="share of the clips cut from recordings",
    )
    add.add_argument(
        "--stride",
        type=int,
        choices=(1, 2, 4),
        default=Recipe.stride,
        help="learn from one frame in this many",
    )
    add.add_argument(
        "--seed",
        type=flag(within(0, 2**31 - 1)),
        default=Recipe.seed,
        help="decides the clips and the starting weights",
    )
    add.add_argument(
        "--workers",
        type=flag(within(0, 256)),
        default=0,
        help="extra processes that make clips; a GPU needs a dozen",
    )
    add.add_argument(
        "--save-every",
        type=flag(within(1, 10**9)),
        default=200,
        metavar="STEPS",
        help="between checkpoints",
    )

    add = commands.add_parser("export", help="make a model file from weights")
    add.set_defaults(command=export)
    add.add_argument("weights", type=Path)
    add.add_argument("-o", "--out", type=Path, default=Path("model.onnx"))
    add.add_argument("--float", action="store_true", help="do not quantise")
    add.add_argument(
        "--stages",
        type=int,
        choices=(1, 2, 3),
        default=3,
        help="how many of Onsets & Velocities' onset stages to keep",
    )
    add.add_argument("--force", action="store_true", help="overwrite the output")

    add = commands.add_parser("evaluate", help="score a model on recordings with true MIDI")
    add.set_defaults(command=evaluate)
    add.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    add.add_argument("--model", type=Path, help="default: the shipped one")
    add.add_argument("--mode", choices=["live", "studio"], action="append", help="default: both")
    add.add_argument("--sensitivity", type=flag(within(0.0, 1.0)), default=0.5)
    add.add_argument(
        "--errors",
        action="store_true",
        help="also break errors down by register, velocity and kind",
    )
    add.add_argument("--json", action="store_true", help="print JSON instead of tables")

    add = commands.add_parser(
        "compare", help="print the paper's tables for the shipped model and others"
    )
    add.set_defaults(command=compare)
    add.add_argument("folder", type=Path, metavar="FOLDER", help="recordings with true MIDI")
    add.add_argument("models", type=Path, nargs="*", metavar="MODEL", help="files from `export`")
    return top


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return dispatch(parser(), argv)
    except ModuleNotFoundError as error:
        print(
            f"pianobridge-models needs {error.name}. "
            "In pianobridge's folder, run: pip install '.[models]'",
            file=sys.stderr,
        )
        return 1
