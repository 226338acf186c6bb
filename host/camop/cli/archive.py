"""Commands on the video index."""

import gc
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from camop.archive.export.times import clock
from camop.cli import groups
from camop.cli.common import Json, counted, report, say
from camop.cli.photos import MethodName
from camop.errors import CamopError

if TYPE_CHECKING:
    from camop.archive.query import Appearance
    from camop.archive.types import Outcome

app = typer.Typer()
app.add_typer(groups.app, name="groups")
QUIET_PROGRESS = 10.0  # seconds between its lines, where there is no terminal for a bar


class DetectorName(StrEnum):
    neural = "neural"
    cascade = "cascade"


@app.command()
def index(
    paths: Annotated[list[str] | None, typer.Argument(metavar="PATH...")] = None,
    detector: DetectorName = DetectorName.neural,
    method: MethodName = MethodName.neural,
    prune: Annotated[bool, typer.Option("--prune", help="Remove the files that are missing.")] = False,
    afresh: Annotated[bool, typer.Option("--afresh", help="Scan unchanged files too.")] = False,
    speakers: Annotated[bool, typer.Option("--speakers", help="Also find who speaks when. Slow.")] = False,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Scan on a Dask cluster.")] = None,
    threads: Annotated[
        int | None, typer.Option(min=1, max=1024, metavar="N", help="Cores to use.  [default: all]")
    ] = None,
    as_json: Json = False,
) -> None:
    """Index who is in videos, photos and folders of them."""
    if not (paths or prune):
        raise typer.BadParameter("name some videos, photos or folders.", param_hint="PATH")
    from camop.archive import indexing

    states, videos = Counter[str](), []
    with _progress() as progress:
        outcomes = indexing.index(
            paths or (),
            detector=detector.value,
            method=method.value,
            afresh=afresh,
            prune=prune,
            threads=threads,
            fork=True,
            scheduler=scheduler,
            note=say,
            progress=progress,
        )
        with closing(outcomes):
            for outcome in outcomes:
                states[outcome.state] += 1
                videos += [outcome.file] * (
                    outcome.seconds > 0 and outcome.state not in ("offline", "pruned")
                )
                _tell(outcome, as_json)
    unheard = speakers and not _find_speakers(videos)
    say(", ".join(f"{count} {state}" for state, count in states.items()) + "." if states else "No files.")
    if states["offline"]:
        say("Offline files stay in the index. If they are gone for good, add --prune.")
    if states["failed"] or unheard:
        raise typer.Exit(1)


def _tell(outcome: "Outcome", as_json: bool) -> None:
    if outcome.fault:
        say(outcome.fault)
    if outcome.state == "failed":
        return
    if as_json:
        record = {"file": outcome.file, "state": outcome.state, "seconds": round(outcome.seconds, 3)}
        report(True, record | {"tracks": outcome.tracks}, "")
    elif outcome.state not in ("indexed", "unchanged"):
        report(False, None, f"{outcome.file}: {outcome.state}")
    elif outcome.state == "indexed" and outcome.seconds:
        report(
            False, None, f"{outcome.file}: {clock(outcome.seconds, 0)}, {counted(outcome.tracks, 'track')}"
        )


def _find_speakers(videos: Sequence[str]) -> bool:
    from camop.archive.speech import store_speech
    from camop.signals.speech.segments import read_speakers

    heard = 0
    for video in videos:
        say(f"Listening to {video}.")
        try:
            heard += store_speech(Path(video), list(read_speakers(video, note=say)))
        except CamopError as error:
            say(str(error))
    return heard == len(videos)


@contextmanager
def _progress() -> Iterator[Callable[[float], object]]:
    """Gives a function that takes the share done."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        # It has no thread of its own, since the workers are forked from this process.
        console, shared = Console(stderr=True, soft_wrap=True), sys.stdout.isatty()
        with Progress(console=console, transient=True, auto_refresh=False, redirect_stdout=shared) as bar:
            task = bar.add_task("Indexing", total=1)
            yield lambda share: bar.update(task, completed=share, refresh=True)
        return
    due = time.monotonic() + QUIET_PROGRESS

    def line(share: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + QUIET_PROGRESS
            say(f"Indexing: {share:.0%}")

    yield line


@app.command()
def find(
    people: Annotated[
        list[str],
        typer.Argument(metavar="NAME|IMAGE...", help="Or group:N. Several: when they are together."),
    ],
    speaking: Annotated[bool, typer.Option("--speaking", help="Only while the first one speaks.")] = False,
    top: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the best so many.")] = None,
    min_score: Annotated[
        float | None, typer.Option(min=0.2, max=1, metavar="S", help="[default: 0.4 or more]")
    ] = None,
    gap: Annotated[float, typer.Option(min=0, metavar="S", help="Join appearances this close.")] = 0.5,
    export: Annotated[
        list[Path] | None, typer.Option(metavar="OUT", help="Write an .html, .csv, .vtt, .edl or .otio file.")
    ] = None,
    clips: Annotated[Path | None, typer.Option(metavar="DIR", help="Cut each appearance out.")] = None,
    detector: Annotated[DetectorName | None, typer.Option(help="For IMAGE.  [default: neural]")] = None,
    method: Annotated[MethodName | None, typer.Option(help="[default: the index's]")] = None,
    threads: Annotated[int, typer.Option(min=1, hidden=True)] = 1,  # one face needs no more than one
    as_json: Json = False,
) -> None:
    """Find when someone is on screen, in all that is indexed."""
    gc.disable()  # a search makes many rows and no cycles, and collecting would take a fifth of its time
    from camop.archive.export import export as exporting
    from camop.archive.query import finder

    if any(target.suffix.lower() not in exporting.SUFFIXES for target in export or ()):
        raise typer.BadParameter(f"end its name in {', '.join(exporting.SUFFIXES)}.", param_hint="--export")
    with finder(method and method.value, detector and detector.value, say) as search:
        search.min_score = min_score
        found = search.find(people, gap, speaking)[:top]
        _list(found, as_json)
        if speaking and not found:
            say("Speech is known only for videos that `camop speakers` or `index --speakers` has heard.")
        for target in export or ():
            for path in exporting.export(search.db, " and ".join(people), found, target):
                say(f"Wrote {path}.")
    gc.freeze()
    gc.enable()
    if clips and not _cut(found, clips):
        raise typer.Exit(1)


def _list(found: Sequence["Appearance"], as_json: bool) -> None:
    online = {number: file.online for number, file in {it.file.id: it.file for it in found}.items()}
    for file, start, end, score, _ in found:
        if as_json:
            record = {
                "file": file.given,
                "start": round(start, 3),
                "end": round(end, 3),
                "score": round(score, 3),
            }
            report(True, record | {"path": file.place, "offline": not online[file.id]}, "")
        else:
            when = f"{clock(start)} to {clock(end)}" if file.rate else "photo"
            report(
                False, None, f"{score:.2f}  {when:24}  {file.given}{'' if online[file.id] else ' (offline)'}"
            )
    seconds = clock(sum(it.end - it.start for it in found))
    say(f"{counted(len(found), 'appearance')} in {counted(len(online), 'file')}, {seconds} on screen.")


def _cut(found: Sequence["Appearance"], folder: Path) -> bool:
    from camop.archive.export.clips import clip_name, cut_clip

    folder.mkdir(parents=True, exist_ok=True)
    wanted, made = [it for it in found if it.file.rate], 0
    for it in wanted:
        try:
            cut_clip(it.file.path, it.start, it.end, folder / clip_name(it))
            made += 1
        except CamopError as error:
            say(str(error))
    say(f"Wrote {counted(made, 'clip')} to {folder}.")
    return made == len(wanted)


@app.command()
def screen_time(
    people: Annotated[list[str] | None, typer.Argument(metavar="[NAME|IMAGE]...")] = None,
    as_json: Json = False,
) -> None:
    """Say for how long each person is on screen."""
    from camop.archive.query import finder

    with finder(note=say) as search:
        for it in search.screen_time(people or ()):
            text = f"{clock(it.seconds)}  {it.name}: {counted(it.appearances, 'appearance')}"
            record = it._asdict() | {"seconds": round(it.seconds, 2)}
            report(as_json, record, f"{text} in {counted(it.files, 'file')}")
