"""The part of the SFZ format that says which file is which note."""

import re
from collections.abc import Iterator
from pathlib import Path

from pianobridge.errors import BridgeError
from pianobridge.pitch import note_number

LEVELS = ("control", "global", "master", "group", "region")
TOKEN = re.compile(r"<(\w+)>|(\w+)=(.*?)(?=\s+\w+=|\s*<|\s*$)", re.MULTILINE)
DIRECTIVE = re.compile(r'#define\s+(\$\w+)\s+(\S+)|#include\s+"([^"]+)"|(\$\w+)')


def expanded(path: Path, root: Path, defined: dict[str, str]) -> str:
    def replace(match: re.Match[str]) -> str:
        name, value, included, used = match.groups()
        if name:
            defined[name] = defined.get(value, value)
            return ""
        if included:
            return expanded(
                root / DIRECTIVE.sub(replace, included).replace("\\", "/"), root, defined
            )
        known = max((name for name in defined if used.startswith(name)), key=len, default="")
        return defined.get(known, "") + used[len(known) :]

    text = path.read_text("utf-8-sig", errors="replace")
    return DIRECTIVE.sub(replace, re.sub(r"//.*|/\*(?s:.*?)\*/", "", text))


def regions(path: Path) -> Iterator[dict[str, str]]:
    """Each region's opcodes, with those it inherits."""
    scopes: dict[str, dict[str, str]] = {}
    current: dict[str, str] = {}
    for header, opcode, value in TOKEN.findall(expanded(path, path.parent, {}) + "<end>"):
        if not header:
            current[opcode] = value.strip()
            continue
        if "region" in scopes:
            yield {k: v for level in LEVELS for k, v in scopes.get(level, {}).items()}
        current = {}
        for level in LEVELS[LEVELS.index(header) if header in LEVELS[1:] else -1 :]:
            scopes.pop(level, None)
        scopes[header] = current


def struck_notes(path: Path) -> list[tuple[int, int, Path]]:
    """(pitch, velocity, file), leaving out release noises and what a controller triggers."""
    found = []
    try:
        for region in regions(path):
            sample = region.get("sample", "*")
            key = region.get("pitch_keycenter") or region.get("key") or "60"
            if sample[0] == "*" or region.get("trigger", "attack") not in ("attack", "first"):
                continue
            if region.get("hikey") == "-1" or any(opcode.startswith("on_") for opcode in region):
                continue
            velocity = (int(region.get("lovel", 1)) + int(region.get("hivel", 127))) // 2
            file = (region.get("default_path", "") + sample).replace("\\", "/")
            found.append(
                (note_number(key) - int(region.get("transpose", 0)), velocity, path.parent / file)
            )
    except (ValueError, IndexError, RecursionError) as error:
        raise BridgeError(
            f"Cannot read {path} as SFZ: {error}. Correct that and try again."
        ) from error
    return list({file: (pitch, velocity, file) for pitch, velocity, file in found}.values())
