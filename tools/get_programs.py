"""Install a program from conda-forge into the virtual environment.

Give NAME, NAME==VERSION or NAME>=VERSION, then any other packages that it should have beside it.
"""

import asyncio
import re
import sys
from pathlib import Path

import rattler


async def install(wanted: str, *beside: str) -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [wanted, *beside], virtual_packages=machine)
    folder = Path(sys.prefix, re.split("[>=]", wanted)[0])
    await rattler.install(records, target_prefix=folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*sys.argv[1:]))
