"""Commands on photos and the gallery."""

from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from camop.cli.common import CORES, Json, Threads, counted, report, rounded, say
from camop.errors import CamopError

if TYPE_CHECKING:
    from camop.faces.face import Face

app = typer.Typer()
Images = Annotated[list[str], typer.Argument(metavar="IMAGE...")]
Cropped = Annotated[bool, typer.Option("--cropped", help="Each image is already one face.")]
Result = TypeVar("Result")


class DetectorName(StrEnum):
    neural = "neural"
    cascade = "cascade"
    average = "average"
    rules = "rules"
    ellipse = "ellipse"
    mlp = "mlp"
    combined = "combined"


class MethodName(StrEnum):
    neural = "neural"


def _each(files: Sequence[str], work: Callable[[str], Result], threads: int) -> Iterator[tuple[str, Result]]:
    """Results in order, several files at a time. A failure is reported, and makes the exit status 1."""
    from collections import deque
    from concurrent.futures import ThreadPoolExecutor
    from itertools import islice

    failed = False
    with ThreadPoolExecutor(threads) as pool:
        jobs = ((file, pool.submit(work, file)) for file in files)
        running = deque(islice(jobs, 4 * threads))
        while running:
            file, job = running.popleft()
            running.extend(islice(jobs, 1))
            try:
                yield file, job.result()
            except CamopError as error:
                say(str(error))
                failed = True
    if failed:
        raise typer.Exit(1)


def _place(face: "Face") -> str:
    return "{:.0f},{:.0f} {:.0f}x{:.0f}".format(*face.box)


@app.command()
def detect(
    images: Images,
    detector: Annotated[
        DetectorName | None, typer.Option(help="[default: neural, or if that fails cascade]")
    ] = None,
    min_score: Annotated[float | None, typer.Option(min=0, max=1, metavar="S", help="[default: 0.5]")] = None,
    embed: Annotated[bool, typer.Option("--embed", help="Add each face's embedding.")] = False,
    draw: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save copies with the faces marked.")
    ] = None,
    cropped: Cropped = False,
    threads: Threads = CORES,
    as_json: Json = False,
) -> None:
    """Find the faces in photos."""
    from camop.detectors import detector_called
    from camop.faces.photos import Photos

    each = threads if len(images) == 1 else 1
    photos = Photos(
        each, cropped, min_score, say, detector_called(detector.value, each) if detector else None
    )
    recognizer = photos.recognizer if embed else None

    def work(file: str) -> list[tuple["Face", dict[str, object]]]:
        image, faces = photos.faces(file)
        if draw:
            from camop.media.drawing import save_marked

            save_marked(image, [(face.box, f"{face.score:.2f}") for face in faces], draw, Path(file).stem)
        records = []
        for face in faces:
            record: dict[str, object] = {
                "box": rounded(face.box),
                "score": round(face.score, 4),
                "landmarks": [rounded(point) for point in face.landmarks],
                "roll": round(face.roll, 1),
            }
            if recognizer:
                portrait = recognizer.portrait(image, face)
                record["embedding"] = portrait.embedding.astype(float).round(5).tolist()
                record["quality"] = round(portrait.quality, 3)
            records.append((face, record))
        return records

    for file, found in _each(images, work, threads):
        lines = [
            f"{file}: {counted(len(found), 'face')}",
            *(f"  {_place(f)}  score {f.score:.2f}" for f, _ in found),
        ]
        report(as_json, {"file": file, "faces": [record for _, record in found]}, "\n".join(lines))


@app.command()
def enroll(
    name: str,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...")],
    cropped: Cropped = False,
    threads: Threads = CORES,
    as_json: Json = False,
) -> None:
    """Teach camop a person, from photos, folders or videos."""
    from camop.faces.photos import Photos
    from camop.people.enrolment import enrol
    from camop.people.gallery import Gallery

    outcome = enrol(Gallery(), name, paths, Photos(threads, cropped, note=say), say)
    if outcome.faces:
        text = f"{outcome.name}: {counted(outcome.added, 'face')} added, {outcome.faces} in all."
        report(as_json, {"name": outcome.name, "added": outcome.added, "faces": outcome.faces}, text)
    if outcome.failed:
        raise typer.Exit(1)


@app.command()
def people(as_json: Json = False) -> None:
    """List who is enrolled."""
    from camop.people.gallery import Gallery

    enrolled = Gallery().people()
    for name, faces in enrolled.items():
        report(as_json, {"name": name, "faces": faces}, f"{name}: {counted(faces, 'face')}")
    if not enrolled:
        say("Nobody is enrolled. Use `camop enroll NAME PHOTO`.")


@app.command()
def forget(name: str, as_json: Json = False) -> None:
    """Erase a person and their faces."""
    from camop.people.gallery import Gallery

    gallery = Gallery()
    name = gallery.forget(name)
    for path in gallery.set_aside():
        say(f"The damaged file {path} may still hold their face. Delete it.")
    report(as_json, {"name": name, "forgotten": True}, f"{name} is forgotten.")


@app.command()
def verify(
    images: Annotated[list[str], typer.Argument(metavar="A [B]")],
    name: Annotated[str | None, typer.Option(help="Compare A with this enrolled person.")] = None,
    cropped: Cropped = False,
    threads: Threads = 1,
    as_json: Json = False,
) -> None:
    """Say whether two photos, or a photo and a name, are one person."""
    if len(images) != (2 if name is None else 1):
        raise typer.BadParameter("give two photos, or --name and one photo.")
    from camop.faces.photos import Photos
    from camop.people.gallery import Gallery
    from camop.people.roster import Roster

    photos = Photos(threads, cropped, note=say)
    recognizer, portraits = photos.recognizer, [photos.subject(file) for file in images]
    if name is None:
        score, threshold = portraits[0].likeness(portraits[1]), recognizer.same
    else:
        gallery = Gallery()
        name = gallery.enrolled(name)
        score, threshold = Roster.load(gallery, recognizer).score(portraits[0], name), recognizer.known
    clear = all(map(recognizer.usable, portraits))
    same = clear and score >= threshold
    verdict = "The same person" if same else "Different people" if clear else "Too poor a face to tell"
    report(
        as_json, {"same": same, "score": round(score, 4), "clear": clear}, f"{verdict} (score {score:.2f})."
    )


@app.command()
def identify(
    images: Images,
    method: Annotated[MethodName, typer.Option(help="Which recognizer.")] = MethodName.neural,
    cropped: Cropped = False,
    threads: Threads = CORES,
    as_json: Json = False,
) -> None:
    """Name the enrolled people in photos."""
    from camop.faces.photos import Photos
    from camop.people.gallery import Gallery
    from camop.people.roster import Match, Roster

    photos = Photos(threads if len(images) == 1 else 1, cropped, note=say)
    roster = Roster.load(Gallery(), photos.recognizer)
    if not roster.names:
        say("Nobody is enrolled, so everyone is a stranger. Use `camop enroll NAME PHOTO`.")

    def work(file: str) -> list[tuple["Face", Match]]:
        image, faces = photos.faces(file)
        return [(face, roster.identify(roster.recognizer.portrait(image, face))) for face in faces]

    for file, found in _each(images, work, threads):
        records = [
            {"box": rounded(face.box), "name": m.name, "score": round(m.score, 4)} for face, m in found
        ]
        lines = [f"  {_place(face)}  {m.name or 'a stranger'}  score {m.score:.2f}" for face, m in found]
        report(
            as_json,
            {"file": file, "faces": records},
            "\n".join([f"{file}: {counted(len(found), 'face')}", *lines]),
        )
