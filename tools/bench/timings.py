"""Every command, library call and console route, on small and on large inputs."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from camop.api import Camop
from camop.core.paths import home
from camop.sim.actors import PRESENTER, Actors
from camop.sim.board import VirtualBoard, firmware_settings
from camop.sim.camera import Hardware
from tools.bench import inputs
from tools.bench.casts import celebrities
from tools.bench.shell import camop, camop_alone, heading, row, run
from tools.rigs.box import CAMOP, Bench, standing, until


def _seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    if isinstance(result := action(), Iterator):
        list(result)
    return time.perf_counter() - start


def _sizes(scratch: Path) -> Iterator[tuple[Path, Path, Path]]:
    """A portrait, a photo to look at and a video: small with one person enrolled, then large with 1,000."""
    portrait = celebrities()[0][0]
    os.environ["CAMOP_HOME"] = str(scratch / "small")
    yield portrait, portrait, inputs.talk(scratch / "small.mp4", 360, 12)
    os.environ["CAMOP_HOME"] = str(scratch / "large")
    inputs.crowd(1000, 5)
    huge = inputs.enlarged(portrait, scratch / "48.jpg")
    yield huge, inputs.group_photo(scratch / "200.jpg"), inputs.talk(scratch / "4k.mp4", 2160, 12)


def _print(times: dict[str, list[float]], digits: int) -> None:
    for label, figures in times.items():
        row(f"`{label}`", figures, digits)


def commands(scratch: Path) -> None:
    """Seconds, start-up included. Small: 250 px photos, 12 s of 360p. Large: 48 megapixels, 200 faces, 4K."""
    times: dict[str, list[float]] = {}
    for number, (portrait, photo, video) in enumerate(_sizes(scratch)):
        files = {"PORTRAIT": portrait, "PHOTO": photo, "VIDEO": video, "FILE": scratch / f"{number}.camop"}
        for line in (
            *(
                "detect PORTRAIT",
                "detect PHOTO",
                "detect --describe PHOTO",
                "enroll Ada PORTRAIT",
                "enroll Bo VIDEO",
            ),
            *("people", "verify PORTRAIT PORTRAIT", "verify --name Ada PORTRAIT", "identify PHOTO"),
            *("search PORTRAIT", "search --smile", "export FILE", "import FILE", "train-presenter Bo VIDEO"),
            *("track VIDEO --follow Bo", "pulse VIDEO", "speakers VIDEO", "index VIDEO PHOTO", "find Bo"),
            *("find PORTRAIT", "groups", "screen-time", "forget Ada"),
        ):
            times.setdefault(line, []).append(camop(*(files.get(word, word) for word in line.split())).wall)
    heading("Command", "Small", "Large")
    _print(times, 2)
    print(f"--help: {median(run('sh', '-c', f'{CAMOP} --help >&2').wall for _ in range(5)):.2f}")
    print(f"detect, median of five: {median(camop('detect', PRESENTER).wall for _ in range(5)):.2f}")
    for line in ("link", "doctor", "sim step"):
        print(f"{line}: {camop(*line.split(), tolerant=True).wall:.2f}")


def growth(scratch: Path) -> None:
    """Ten times the input: 1,000 and 10,000 photos; 30 and 300 s of 360p video."""
    albums = [inputs.album(scratch / str(count), count) for count in (1000, 10_000)]
    videos = [[inputs.talk(scratch / f"{seconds}.mp4", 360, seconds)] for seconds in (30, 300)]
    heading("Command", "CPU s", "With ten times", "Ratio", "Peak MB", "With ten times")
    for command, sizes in (
        *(("detect", albums), ("index", [[files[0].parent] for files in albums])),
        *((command, videos) for command in ("track", "pulse", "speakers")),
    ):
        runs = []
        for number, files in enumerate(sizes):
            os.environ["CAMOP_HOME"] = str(scratch / f"{command}{number}")
            runs.append(camop_alone(command, *files))
        once, tenfold = runs
        row(
            f"`{command}`",
            (once.cpu, tenfold.cpu, tenfold.cpu / once.cpu, once.megabytes, tenfold.megabytes),
            1,
        )


def calls(scratch: Path) -> None:
    """Milliseconds for the first call on a new `Camop`, and for the second, on the inputs of `commands`."""
    times: dict[str, list[float]] = {}
    for portrait, photo, video in _sizes(scratch):
        arguments_of: dict[str, list[object]] = {
            **{"detect": [photo], "embed": [portrait], "describe": [portrait], "enroll": ["Ada", portrait]},
            **{"people": [], "verify": [portrait, portrait], "identify": [photo], "track": [video]},
            **{"pulse": [video], "speakers": [video], "index": [video, photo], "find": ["Ada"]},
        }
        for name, arguments in arguments_of.items():
            call = partial(getattr(Camop(threads=2), name), *arguments)
            times.setdefault(name, []).extend(1000 * _seconds(call) for _ in range(2))
    heading("Call", "Small, first", "Again", "Large, first", "Again")
    _print(times, 0)


def routes(scratch: Path) -> None:
    """Milliseconds for a route's first answer and its second, while following, with 1,000 people enrolled."""
    inputs.crowd(1000, 5)
    camop("enroll", "Eileen", PRESENTER)
    camop("index", PRESENTER, inputs.group_photo(scratch / "200.jpg"))
    board = VirtualBoard(firmware_settings("servo", False), micropython=True)
    with closing(Bench(home(), Actors.load(), board, Hardware("servo", 15))) as bench:
        bench.studio.play(standing(0))
        box = bench.calibrated().run("--follow", "Eileen")
        track = until(lambda: box.state()["target"], 60)["track"]
        address, _, key = box.link.partition("?")

        def ask(route: str, body: dict[str, Any] | None) -> None:
            method, path = route.split()
            url = f"{address.rstrip('/')}{path}{'&' if '?' in path else '?'}{key}"
            try:
                with urlopen(
                    Request(url, json.dumps(body).encode() if body else None, method=method)
                ) as answer:
                    answer.read()
            except HTTPError as error:
                raise SystemExit(f"{route}: {error.read().decode()}") from error

        heading("Route", "First", "Again")
        for route, body in {
            **dict.fromkeys(
                ("GET /api/state", "GET /api/picture.jpg", "GET /api/people", "GET /api/recordings")
            ),
            **dict.fromkeys(("GET /api/archive/groups", "GET /api/archive/find?who=Eileen")),
            **dict.fromkeys(
                ("GET /api/archive/groups/1", "GET /api/archive/faces/1", "GET /api/archive/files/1")
            ),
            "POST /api/people": {"name": "Eileen", "track": track},
            "POST /api/pick": {"track": track},
            "POST /api/presets": {"name": "here"},
            "POST /api/recall": {"name": "here"},
            "POST /api/go": {"pan": 1, "tilt": 0},
            "POST /api/drive": {"pan": 0.1, "tilt": 0},
            "POST /api/follow": {"on": True},
            "POST /api/ignore": {"box": [0, 0, 0.1, 0.1]},
            "PATCH /api/settings": {"style": "calm"},
            "POST /api/record": {"on": False},
        }.items():
            row(f"`{route}`", (1000 * _seconds(partial(ask, route, body)) for _ in range(2)), 0)
        forgetting = (partial(ask, "DELETE /api/people", {"name": f"Person {i}"}) for i in range(2))
        row("`DELETE /api/people`", (1000 * _seconds(action) for action in forgetting), 0)
