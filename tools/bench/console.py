"""The programme and the console under load."""

import asyncio
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import aiohttp
import numpy as np

from camop.service.output import recordings
from tools.bench.live import LAP, Metered, metered
from tools.bench.shell import heading, row
from tools.rigs.clapper import claps_in, film_claps


def sync(scratch: Path) -> None:
    """A simulated hour of claps, recorded and joined: 2% of frames dropped, each clock 100 ppm off."""
    recording = recordings.new_recording(scratch)
    late = film_claps(recording / "part-0001.ts", 3605, 100e-6)
    flashes, beeps = claps_in(recordings.join(recording) or recording)
    apart = 1000 * (flashes - list(late.values()) - beeps)
    print(f"{len(apart)} claps. The picture is {apart.min():.1f} to {apart.max():.1f} ms after the sound.")
    print(
        f"Means of the first and last ten minutes: {apart[:60].mean():.1f} and {apart[-60:].mean():.1f} ms."
    )


def viewers(scratch: Path) -> None:
    """`camop run` at 1280x720 on one core, while the studio and the viewers have the other."""
    heading(
        "Load",
        "Frames a second",
        "Following",
        "Aim, RMS degrees",
        "Latency, median ms",
        "99th percentile",
        "Cores",
    )
    ours, its = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, {ours})
    with metered(scratch / "home", (1280, 720)) as meter:
        for thread in Path(f"/proc/{meter.box.process.pid}/task").iterdir():
            os.sched_setaffinity(int(thread.name), {its})

        def measure(load: str) -> None:
            it = meter.measure(LAP)
            figures = (it.fps, it.following, it.error, *np.percentile(it.latencies, (50, 99)), it.cores)
            row(load, figures, 2)

        measure("none")
        with _watching(meter.box.link, "console", "console", "programme", "programme", "stalled"):
            measure("five viewers, one stalled")
            delays = [_manual_delay(meter) for _ in range(40)]
        meter.box.call("follow", {"on": True})
        meter.box.call("record", {"on": True})
        meter.measure(8)
        with _watching(meter.box.link, "console"), ExitStack() as hogs:
            measure("recording and one viewer")
            for _ in range(3):
                hog = hogs.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
                hogs.callback(hog.kill)
                os.sched_setaffinity(hog.pid, {its})
            measure("the same, with three busy loops on its core")
    print(f"Manual input, five viewers: median {np.median(delays):.1f} ms, most {max(delays):.1f}.")


def _manual_delay(meter: Metered) -> float:
    meter.box.call("follow", {"on": False})
    time.sleep(0.13)
    meter.bench.cable.carried.clear()
    start = time.monotonic()
    meter.box.call("drive", {"pan": 0.01})
    while b"AIM" not in meter.bench.cable.carried:
        time.sleep(0.0005)
    return 1000 * (time.monotonic() - start)


@contextmanager
def _watching(link: str, *kinds: str) -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-m", __name__, link, *kinds]) as audience:
        time.sleep(3)
        yield
        if audience.poll() is not None:
            raise SystemExit("The viewers have gone.")
        audience.kill()


async def _watch(link: str, kind: str) -> None:
    url = urlsplit(link)
    if kind == "stalled":
        with socket.create_connection(("127.0.0.1", url.port or 80)) as line:
            line.sendall(f"GET /programme.ts?{url.query} HTTP/1.1\r\nHost: box\r\n\r\n".encode())
            await asyncio.Future()
    async with aiohttp.ClientSession() as session:
        if kind == "programme":
            async for _ in (
                await session.get(url._replace(path="/programme.ts").geturl())
            ).content.iter_any():
                pass
        else:
            live = await session.ws_connect(url._replace(path="/api/live").geturl())
            while True:
                await live.send_str("next")
                await live.receive_str()
                await live.receive_bytes()


async def _audience(link: str, *kinds: str) -> None:
    await asyncio.gather(*(_watch(link, kind) for kind in kinds))


if __name__ == "__main__":
    asyncio.run(_audience(*sys.argv[1:]))
