"""Install MicroPython's unix port from conda-forge into the virtual environment."""

import asyncio

import rattler

from camop.sim.board import MICROPYTHON


async def install() -> None:
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], ["micropython==1.29.0"], virtual_packages=machine)
    await rattler.install(records, target_prefix=MICROPYTHON.parents[1], show_progress=False)


if __name__ == "__main__":
    asyncio.run(install())
