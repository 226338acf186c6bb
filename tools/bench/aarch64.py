"""The Pi's own wheels under emulation. It needs mmdebstrap and qemu-user-static, and checks no speed."""

import os
import subprocess
import sys
from pathlib import Path

from camop.sim.actors import PRESENTER
from tools.dataset import dataset

ROOT = Path(__file__).parents[2]
# Python, glibc, and the processor that is emulated with its part number: a Pi 4's, then a Pi 5's.
RELEASES = {
    "bookworm": ("3.11", "2_36", "cortex-a72", "0xd08"),
    "trixie": ("3.13", "2_40", "cortex-a76", "0xd0b"),
}
CORE = "processor : {}\nCPU implementer : 0x41\nCPU architecture: 8\nCPU part : {}\n\n"


def aarch64(scratch: Path) -> None:
    """Each compiled library at work, on Debian's arm64 Python and NumPy with each release's lock."""
    clip = min(dataset("grid/s26").glob("*.mpg"))
    for release, (python, glibc, processor, part) in RELEASES.items():
        system, wheels = scratch / release, scratch / f"{release}-wheels"
        unpack = "mmdebstrap -q --variant=extract --arch=arm64 --include=python3,python3-numpy,libstdc++6"
        subprocess.run([*unpack.split(), release, system], check=True)
        if not (system / "lib").exists():
            (system / "lib").symlink_to("usr/lib")
        # XNNPACK reads this file, and crashes on the host's.
        (system / "proc").mkdir(exist_ok=True)
        (system / "proc/cpuinfo").write_text(
            "".join(CORE.format(n, part) for n in range(os.cpu_count() or 1))
        )
        target = (
            f"--python-version={python}",
            f"--python-platform=aarch64-manylinux_{glibc}",
            f"--target={wheels}",
        )
        lock = ROOT / f"requirements/{release}.lock"
        subprocess.run(
            [sys.executable, "-m", "uv", "pip", "install", "-q", "--no-deps", *target, "-r", lock], check=True
        )
        libraries = (f"{system}/usr/lib/aarch64-linux-gnu/{name}" for name in ("", "blas", "lapack"))
        environment = os.environ | {
            "PYTHONPATH": f"{ROOT}/host:{wheels}",
            "CAMOP_HOME": str(scratch / f"{release}-home"),
            "LD_LIBRARY_PATH": ":".join(libraries),
        }
        camop = [
            "qemu-aarch64-static",
            "-cpu",
            processor,
            "-L",
            str(system),
            f"{system}/usr/bin/python{python}",
            "-m",
            "camop",
        ]
        print(release, flush=True)
        for words in (
            ("self-test",),
            ("detect", PRESENTER),
            ("detect", PRESENTER, "--detector", "cascade"),
            ("index", clip),
            ("speakers", clip),
            ("find", "group:1", "--export", scratch / "found.edl"),
            ("pulse", dataset("pulse/mit_face.mp4")),
        ):
            subprocess.run([*camop, *map(str, words)], env=environment, check=True)
