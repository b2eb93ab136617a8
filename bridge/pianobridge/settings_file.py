"""The settings file: TOML, with settings at the top and named sets of them under [presets.NAME]."""

import difflib
import re
import tomllib
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from pianobridge import folders
from pianobridge.errors import BridgeError
from pianobridge.files import replacing
from pianobridge.settings import Settings

FORMAT = 1
DEFAULT_PRESET = "piano"
MAX_BYTES = 2**20
FIELDS = {field.name: field for field in fields(Settings)}


class SettingsFile:
    def __init__(self, path: Path | None = None) -> None:
        self.path = path or folders.settings_file()
        try:
            if self.path.exists() and self.path.stat().st_size > MAX_BYTES:
                raise BridgeError(
                    f"{self.path} is over 1 MB, too large for settings. Check the path."
                )
            self._text = self.path.read_text("utf-8-sig") if self.path.exists() else ""
            table = tomllib.loads(self._text)
        except UnicodeDecodeError as error:
            raise BridgeError(f"{self.path} is not UTF-8 text. Save it again as UTF-8.") from error
        except tomllib.TOMLDecodeError as error:
            raise BridgeError(
                f'{self.path} is not valid TOML: {error}. Write lines such as mode = "studio".'
            ) from error
        if table.pop("format", FORMAT) != FORMAT:
            raise self._error("format", None, f"only format {FORMAT} is known. Upgrade pianobridge")
        presets = table.pop("presets", {})
        if not isinstance(presets, dict) or not all(isinstance(p, dict) for p in presets.values()):
            raise self._error(
                "presets", None, "begin each preset with a line such as [presets.stage]"
            )
        self._top = self._checked(table, None)
        self.presets = {name: self._checked(preset, name) for name, preset in presets.items()}

    def values(self, preset: str | None) -> dict[str, Any]:
        if preset is not None and preset not in self.presets:
            known = (
                f"It has: {', '.join(self.presets)}"
                if self.presets
                else "Make one with `pianobridge calibrate`"
            )
            raise BridgeError(f"{self.path} has no preset {preset!r}. {known}.")
        return self._top | ({} if preset is None else self.presets[preset])

    def store(self, preset: str, values: Mapping[str, Any]) -> None:
        """Leaves the rest of the file, comments included, as the user wrote it. None unsets."""
        import tomlkit

        document = tomlkit.parse(self._text)
        presets = document.setdefault("presets", tomlkit.table(is_super_table=True))
        presets.setdefault(preset, {})
        spelled = {key.replace("-", "_"): key for key in presets[preset]}
        for key, value in values.items():
            if value is None:
                presets[preset].pop(spelled.get(key, key), None)
            else:
                presets[preset][spelled.get(key, key)] = value
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path.resolve()) as file:
            file.write(tomlkit.dumps(document).encode())

    def _checked(self, table: dict[str, Any], preset: str | None) -> dict[str, Any]:
        values = {}
        for key, value in table.items():
            name = key.replace("-", "_")
            if name not in FIELDS:
                nearest = difflib.get_close_matches(name.lower(), [*FIELDS, "presets"], 1, 0)[0]
                raise self._error(
                    key, preset, f"there is no setting {key!r}. Did you mean {nearest!r}?"
                )
            parts = [str(part) for part in (value if isinstance(value, list) else [value])]
            try:
                values[name] = (
                    tuple(parts)
                    if name == "plugin"
                    else FIELDS[name].metadata["parse"](",".join(parts))
                )
            except ValueError as error:
                raise self._error(key, preset, f"for {key}, {error}.") from error
        return values

    def _error(self, key: str, preset: str | None, problem: str) -> BridgeError:
        section = (
            re.search(rf"^\s*\[.*\b{re.escape(preset)}[\"' ]*\]", self._text, re.M)
            if preset
            else None
        )
        place = re.compile(rf"^[^#=\n]*?(?<![\w-]){re.escape(key)}[\"' \t]*[=\].]", re.M)
        found = place.search(self._text, section.end() if section else 0)
        line = self._text.count("\n", 0, found.start()) + 1 if found else None
        return BridgeError(f"{self.path}{f', line {line}' if line else ''}: {problem}")
