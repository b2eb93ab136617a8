"""Boots Debian's kernel under emulation, on this machine's own files, read-only."""

import shutil
import subprocess
import sys
from pathlib import Path

MODULES = ("virtio_pci", "9pnet_virtio", "9p", "snd-seq", "snd-aloop")
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
for module in /modules/*; do insmod $module; done
mount -t 9p -o trans=virtio,ro,cache=loose,msize=512000 root /host
mount -t devtmpfs none /host/dev; mount -t proc none /host/proc
mkdir /host/dev/shm; mount -t tmpfs none /host/dev/shm
HOME=/dev/shm TMPDIR=/dev/shm PATH=/usr/sbin:/usr/bin:/sbin:/bin /bin/chroot /host {command}
poweroff -f
"""


def output(*command, **options):
    return subprocess.run(command, capture_output=True, check=True, **options).stdout


def unpack_kernel(folder):
    if not (folder / "done").exists():
        package = (
            output("apt-cache", "depends", "linux-image-amd64", text=True)
            .split("Depends: ")[1]
            .split()[0]
        )
        output("apt-get", "download", package, cwd=folder)
        output("dpkg-deb", "-x", next(folder.glob("*.deb")), folder)
        output("depmod", "-b", folder, next(folder.glob("lib/modules/*")).name)
        (folder / "done").touch()
    return next(folder.glob("lib/modules/*")).name


def run_in_guest(script, scratch, cache):
    version, root = unpack_kernel(cache), scratch / "initrd"
    for name in ("bin", "modules", "host"):
        (root / name).mkdir(parents=True)
    shutil.copy("/bin/busybox", root / "bin")
    needed = output(
        "modprobe", "-d", cache, "-S", version, "-a", "--show-depends", *MODULES, text=True
    )
    for number, module in enumerate(
        dict.fromkeys(line.split()[1] for line in needed.splitlines() if line.startswith("insmod"))
    ):
        shutil.copy(module, root / f"modules/{number:02}-{Path(module).name}")
    (root / "init").write_text(INIT.format(command=f"{sys.executable} -P -u {script} {scratch}"))
    (root / "init").chmod(0o755)
    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    (scratch / "initrd.cpio").write_bytes(
        output("cpio", "-o", "-H", "newc", input=names.encode(), cwd=root)
    )
    return output(
        *[
            "qemu-system-x86_64",
            "-accel",
            "tcg",
            "-cpu",
            "max",
            "-m",
            "1024",
            "-nic",
            "none",
            "-nographic",
            "-no-reboot",
        ],
        *("-kernel", cache / f"boot/vmlinuz-{version}", "-initrd", scratch / "initrd.cpio"),
        *("-append", "console=ttyS0 quiet panic=-1"),
        *("-virtfs", "local,path=/,mount_tag=root,security_model=none,readonly=on,multidevs=remap"),
        stdin=subprocess.DEVNULL,
        timeout=300,
    ).decode(errors="replace")
