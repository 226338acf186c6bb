"""Commands that look at photos."""

import re
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from camop.cli.common import CORES, Json, Threads, counted, report, rounded, say
from camop.errors import CamopError

if TYPE_CHECKING:
    from camop.vision.body import Body
    from camop.vision.face import Face

app = typer.Typer()
Images = Annotated[list[str], typer.Argument(metavar="IMAGE...")]
Cropped = Annotated[bool, typer.Option("--cropped", help="Each image is already one face.")]
Describe = Annotated[bool, typer.Option("--describe", help="Add guesses at age, gender and smile.")]
Rate = Annotated[
    float,
    typer.Option(
        "--false-accepts", min=1e-9, max=0.1, metavar="RATE", help="The share of strangers let through."
    ),
]
Result = TypeVar("Result")
Found = Sequence[tuple[dict[str, object], str]]  # each as JSON, and in words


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
    eigenfaces = "eigenfaces"


class Gender(StrEnum):
    female = "female"
    male = "male"


def _photos_in(paths: Sequence[str]) -> Iterator[str]:
    """A folder stands for its photos. One with none is passed on, to fail like any other bad path."""
    from camop.media.stills import files_in, is_still

    for path in paths:
        inside = filter(is_still, files_in(Path(path))) if Path(path).is_dir() else ()
        yield from [str(file) for file in inside] or [path]


def _each(files: Sequence[str], work: Callable[[str], Result], threads: int) -> Iterator[tuple[str, Result]]:
    """Results in order, several files at a time. A failure is reported, and makes the exit status 1."""
    from collections import deque
    from concurrent.futures import ThreadPoolExecutor

    failed = False
    with ThreadPoolExecutor(threads) as pool:
        jobs = ((file, pool.submit(work, file)) for file in _photos_in(files))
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


def _threads_each(images: Sequence[str], threads: int) -> int:
    """Many photos share the threads better than one network does."""
    return threads if len(images) == 1 and not Path(images[0]).is_dir() else 1


def _place(face: "Face | Body") -> str:
    return "{:.0f},{:.0f} {:.0f}x{:.0f}".format(*face.box)


def _person(body: "Body") -> tuple[dict[str, object], str]:
    record: dict[str, object] = {
        "body": rounded(body.box),
        "head": rounded(body.head),
        "score": round(body.score, 4),
    }
    return record, f"person {_place(body)}  score {body.score:.2f}"


def _report_faces(as_json: bool, file: str, faces: Found, people: Found | None = None) -> None:
    lines = [f"{file}: {counted(len(faces), 'face')}", *(line for _, line in (*faces, *(people or ())))]
    record = {"file": file, "faces": [face for face, _ in faces]}
    if people is not None:
        record["people"] = [person for person, _ in people]
    report(as_json, record, "\n  ".join(lines))


@app.command()
def detect(
    images: Images,
    detector: Annotated[
        DetectorName | None, typer.Option(help="[default: neural, or if that fails cascade]")
    ] = None,
    min_score: Annotated[float | None, typer.Option(min=0, max=1, metavar="S", help="[default: 0.5]")] = None,
    people: Annotated[bool, typer.Option("--people", help="Add each person's body and head.")] = False,
    embed: Annotated[bool, typer.Option("--embed", help="Add each face's embedding.")] = False,
    describe: Describe = False,
    categoriser: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Apply one that `train-categories` made.")
    ] = None,
    draw: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save copies with the faces marked.")
    ] = None,
    cropped: Cropped = False,
    threads: Threads = CORES,
    as_json: Json = False,
) -> None:
    """Find the faces in photos."""
    from camop.core.geometry import Box
    from camop.vision.attributes import Categoriser
    from camop.vision.body import people_in
    from camop.vision.engine import FaceEngine
    from camop.vision.registry import detector_called

    each = _threads_each(images, threads)
    photos = FaceEngine(
        each, cropped, min_score, say, detector_called(detector.value, each) if detector else None
    )
    categorisers = {
        path.stem: Categoriser(photos.opened, path.read_bytes(), path) for path in categoriser or ()
    }
    describer = photos.describer if describe else None
    recognizer = photos.recognizer if embed or describe or categorisers else None

    bodies = photos.bodies if people else None

    def work(file: str) -> tuple[Found, Found | None]:
        image, faces = photos.faces(file)
        everyone = people_in(bodies.detect(image, min_score), faces, Box.of(image)) if bodies else []
        if draw:
            from camop.media.drawing import save_marked

            marks = [(it.box, f"{it.score:.2f}") for it in faces] + [(it.box, "") for it in everyone]
            save_marked(image, marks, draw, Path(file).stem)
        found = []
        for face in faces:
            record: dict[str, object] = {
                "box": rounded(face.box),
                "score": round(face.score, 4),
                "landmarks": [rounded(point) for point in face.landmarks],
                "roll": round(face.roll, 1),
            }
            words = [_place(face), f"score {face.score:.2f}"]
            if recognizer:
                portrait = recognizer.portrait(image, face)
                record["quality"] = round(portrait.quality, 3)
            if embed:
                record["embedding"] = portrait.embedding.astype(float).round(5).tolist()
            if describer:
                record |= (look := describer(portrait)).record
                words.append(str(look))
            if categorisers:
                classes = {name: categorise(portrait) for name, categorise in categorisers.items()}
                record["categories"] = {name: category._asdict() for name, category in classes.items()}
                words += [category.label for category in classes.values()]
            found.append((record, "  ".join(words)))
        return found, list(map(_person, everyone)) if people else None

    for file, found in _each(images, work, threads):
        _report_faces(as_json, file, *found)


@app.command()
def verify(
    images: Annotated[list[str], typer.Argument(metavar="A [B]")],
    name: Annotated[str | None, typer.Option(help="Compare A with this enrolled person.")] = None,
    rate: Rate = 1e-4,
    cropped: Cropped = False,
    threads: Threads = 1,
    as_json: Json = False,
) -> None:
    """Compare two photos, or a photo and a name."""
    if len(images) != (2 if name is None else 1):
        raise typer.BadParameter("give two photos, or --name and one photo.")
    from camop.people.gallery import Gallery
    from camop.people.verification import verify_claim, verify_pair
    from camop.vision.engine import FaceEngine

    photos = FaceEngine(threads, cropped, note=say)
    first, last = (portraits := [photos.subject(file) for file in images])[0], portraits[-1]
    if name is None:
        verdict = verify_pair(photos.recognizer, first, last, rate)
    else:
        verdict = verify_claim(photos.recognizer, first, Gallery(), name, rate)
    words = "The same person" if verdict.same else "Different people" if verdict.clear else "Can't tell"
    record = verdict._asdict() | {"score": round(verdict.score, 4), "threshold": round(verdict.threshold, 4)}
    report(as_json, record, f"{words} (score {verdict.score:.2f}).")


@app.command()
def identify(
    images: Images,
    method: Annotated[MethodName, typer.Option(help="Which recognizer.")] = MethodName.neural,
    strict: Annotated[
        bool, typer.Option("--strict", help="Let eigenfaces answer that it is nobody.")
    ] = False,
    rate: Rate = 1e-4,
    cropped: Cropped = False,
    threads: Threads = CORES,
    as_json: Json = False,
) -> None:
    """Name the enrolled people in photos."""
    from camop.people.gallery import Gallery
    from camop.people.matcher import Matcher
    from camop.vision.engine import FaceEngine

    photos, gallery = FaceEngine(_threads_each(images, threads), cropped, note=say), Gallery()
    if not (enrolled := gallery.people()):
        say("Nobody is enrolled, so everyone is a stranger. Use `camop enroll NAME PHOTO`.")
    if method is MethodName.eigenfaces and enrolled:
        from camop.people.eigen_matcher import EigenMatcher

        match_of = EigenMatcher(gallery, cropped, strict, rate).match
    else:
        match_of = Matcher.load(gallery, photos.recognizer, rate).match

    def work(file: str) -> list[tuple[dict[str, object], str]]:
        image, faces = photos.faces(file)
        found = []
        for face in faces:
            name, score, clear = match_of(image, face)
            who = name or ("nobody we know" if clear else "can't tell")
            record = {"box": rounded(face.box), "name": name, "score": round(score, 4), "clear": clear}
            found.append((dict[str, object](record), f"{_place(face)}  {who}  score {score:.2f}"))
        return found

    for file, found in _each(images, work, threads):
        _report_faces(as_json, file, found)


@app.command()
def search(
    image: Annotated[str | None, typer.Argument(metavar="[IMAGE]")] = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many matches.")] = 10,
    gender: Annotated[Gender | None, typer.Option(case_sensitive=False)] = None,
    age: Annotated[str | None, typer.Option(metavar="A-B")] = None,
    smile: Annotated[bool, typer.Option("--smile", help="Only smiling faces.")] = False,
    remember: Annotated[
        bool, typer.Option("--remember", help="Store the descriptions, to make later searches quick.")
    ] = False,
    cropped: Cropped = False,
    threads: Threads = CORES,
    as_json: Json = False,
) -> None:
    """Search the enrolled faces by likeness or description."""
    ages = None if age is None else re.fullmatch(r"(\d{1,3})-(\d{1,3})", age)
    if age is not None and not (ages and int(ages[1]) <= int(ages[2])):
        raise typer.BadParameter("give --age as two ages, the lower first, such as 30-45.")
    if not (image or gender or ages or smile):
        raise typer.BadParameter("give a photo, or --gender, --age or --smile.")
    from camop.people.gallery import Gallery
    from camop.people.search import Search, Wanted
    from camop.vision.engine import FaceEngine

    photos, wanted = (
        FaceEngine(threads, cropped, note=say),
        Wanted(gender, ages and (int(ages[1]), int(ages[2])), smile),
    )
    describer = photos.describer if any(wanted) or remember else None
    portrait = photos.subject(image) if image else None
    if portrait and not photos.recognizer.usable(portrait):
        raise CamopError(f"{image}: too poor a face to search by. Use a sharp, well-lit picture.")
    searching = Search(Gallery(), photos.recognizer, describer)
    if remember:
        searching.remember()
    hits = list(islice(searching.like(portrait, wanted) if portrait else searching.fitting(wanted), top))
    for name, file, score, look in hits:
        record = {"name": name, "file": file, "score": round(score, 4), **(look.record if look else {})}
        report(as_json, record, f"{score:.2f}  {name}  {file}  {look or ''}".rstrip())
    if not hits:
        say("No enrolled face matches. See `camop people`.")
