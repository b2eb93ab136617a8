"""From NAME_OR_PATH[,PARAMETER=VALUE...] to a plugin. Call it on the main thread only."""

import difflib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pedalboard

from pianobridge.errors import BridgeError

CONTAINERS = ("Plugin", "PluginContainer", "Chain", "Mix", "Pedalboard", "IIRFilter")
BUILT_IN = {
    name.lower(): kind
    for name, kind in vars(pedalboard).items()
    if isinstance(kind, type) and issubclass(kind, pedalboard.Plugin) and name not in CONTAINERS
    and not name.startswith("_") and not name.endswith("Plugin")
}  # fmt: skip


def nearest(word: str, known: Iterable[str]) -> str:
    return "".join(
        f" Did you mean {match!r}?" for match in difflib.get_close_matches(word, known, 1, 0)
    )


def value_of(text: str) -> Any:
    try:
        return float(text)
    except ValueError:
        return {"true": True, "false": False}.get(text.lower(), text)


def first_line(error: Exception) -> str:
    return (str(error).splitlines() or [type(error).__name__])[0].rstrip(".")


def built_in(name: str, options: dict[str, str]) -> Any:
    kind = BUILT_IN[name.lower()]
    known = re.findall(r"(\w+): ", kind.__init__.__doc__ or "")[1:]
    for parameter in options.keys() - known:
        raise BridgeError(
            f"{kind.__name__} has no parameter {parameter!r}.{nearest(parameter, known)}"
        )
    try:
        return kind(**{parameter: value_of(text) for parameter, text in options.items()})
    except (TypeError, ValueError, RuntimeError) as error:
        problem = (
            "one is missing or not a number" if isinstance(error, TypeError) else first_line(error)
        )
        raise BridgeError(
            f"Check the parameters of {kind.__name__} ({', '.join(known)}): {problem}."
        ) from error


def external(path: Path, options: dict[str, str]) -> Any:
    try:
        plugin: Any = pedalboard.load_plugin(str(path), plugin_name=options.pop("name", None))
    except (ImportError, RuntimeError, ValueError) as error:
        problem = " ".join(str(error).split()).replace(
            'pass a "plugin_name" parameter', "add ,name=NAME"
        )
        raise BridgeError(
            f"Cannot load the plugin {path}. It must be a VST3 or AU for this system. ({problem})"
        ) from error
    if preset := options.pop("preset", None):
        try:
            plugin.load_preset(str(Path(preset).expanduser()))
        except (RuntimeError, AttributeError, OSError) as error:
            raise BridgeError(
                f"Cannot load the preset {preset}. Give a .vstpreset file saved from {plugin.name}."
            ) from error
    for parameter, text in options.items():
        if parameter not in plugin.parameters:
            raise BridgeError(
                f"{plugin.name} has no parameter "
                f"{parameter!r}.{nearest(parameter, plugin.parameters)}"
            )
        try:
            setattr(
                plugin,
                parameter,
                text if plugin.parameters[parameter].type is str else value_of(text),
            )
        except (TypeError, ValueError) as error:
            raise BridgeError(
                f"Correct {parameter} of {plugin.name}: {first_line(error)}."
            ) from error
    return plugin


def load(spec: str, instrument: bool) -> Any:
    name, *pairs = (part.strip() for part in re.split(r",(?=\s*\w+=)", spec))
    options, path = dict(pair.split("=", 1) for pair in pairs), Path(name).expanduser()
    if name.lower() in BUILT_IN:
        plugin = built_in(name, options)
    elif path.exists():
        plugin = external(path.resolve(), options)
    else:
        effects = [kind.__name__ for kind in BUILT_IN.values()]
        cure = " Check the path." if path.suffix or instrument else nearest(name, effects)
        raise BridgeError(f"{name!r} is neither a plugin file nor a built-in effect.{cure}")
    if plugin.is_instrument != instrument:
        kind, flag = ("an effect", "--plugin") if instrument else ("an instrument", "--instrument")
        raise BridgeError(f"{name} is {kind}. Use it with {flag}.")
    return plugin
