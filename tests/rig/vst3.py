"""Real VST3 plugins. Debian 12 has none, so Debian 13's are unpacked into pytest's cache."""

import subprocess
import sys
from pathlib import Path

PACKAGES = ("zam-plugins", "dragonfly-reverb-vst3", "vst3sdk-plugins", "libc6", "libstdc++6")
SOURCE = (
    "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian "
    "trixie main\n"
)


def unpacked(folder: Path):
    if not (folder / "done").exists():
        (folder / "state/lists/partial").mkdir(parents=True, exist_ok=True)
        (folder / "sources.list").write_text(SOURCE)
        options = {
            "Etc::SourceList": folder / "sources.list",
            "Etc::SourceParts": "-",
            "State": folder / "state",
            "State::status": "/dev/null",
            "Cache": folder,
        }
        apt = ["apt-get", "-qq", *(f"-oDir::{name}={value}" for name, value in options.items())]
        subprocess.run([*apt, "update"], check=True)
        subprocess.run([*apt, "download", *PACKAGES], cwd=folder, check=True)
        for package in folder.glob("*.deb"):
            subprocess.run(["dpkg-deb", "-x", package, folder], check=True)
        (folder / "done").touch()
    return folder


def command_on_new_glibc(folder: Path):
    """`pianobridge`, with its children started on the C library that the instruments need."""
    (loader,) = folder.glob("usr/lib/*/ld-linux*")
    python = folder / "python"
    python.write_text(
        f'#!/bin/sh\nexec "{loader}" --library-path "{loader.parent}" "{sys.executable}" "$@"\n'
    )
    python.chmod(0o755)
    start = (
        "import multiprocessing, sys; from pianobridge.cli import main; "
        f"multiprocessing.set_executable({str(python)!r}); sys.exit(main())"
    )
    return sys.executable, "-c", start
