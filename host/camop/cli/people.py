"""Commands that change who and what camop knows."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from camop.cli.common import CORES, Json, Pick, Threads, counted, report, say, spot_of
from camop.cli.photos import Cropped

if TYPE_CHECKING:
    from camop.people.enrolment import Outcome

app = typer.Typer()
Paths = Annotated[list[Path], typer.Argument(metavar="PATH...")]


def _enrolled(outcome: "Outcome") -> tuple[dict[str, object], str]:
    return (
        {"name": outcome.name, "added": outcome.added, "faces": outcome.faces},
        f"{outcome.name}: {counted(outcome.added, 'face')} added, {outcome.faces} in all.",
    )


@app.command()
def enroll(
    name: str,
    paths: Paths,
    pick: Pick = None,
    cropped: Cropped = False,
    threads: Threads = CORES,
    as_json: Json = False,
) -> None:
    """Teach camop a person, from photos, folders or videos."""
    from camop.people.enrolment import enrol
    from camop.people.gallery import Gallery
    from camop.vision.engine import FaceEngine

    if spot := spot_of(pick):
        from camop.follow.picked_faces import enrol_picked

        if cropped or len(paths) > 1 or paths[0].is_dir():
            raise typer.BadParameter("it takes one photo or video, and no --cropped.", param_hint="--pick")
        outcome = enrol_picked(Gallery(), name, paths[0], spot, FaceEngine(threads, note=say), say)
    else:
        outcome = enrol(Gallery(), name, paths, FaceEngine(threads, cropped, note=say), say)
    if outcome.faces:
        report(as_json, *_enrolled(outcome))
    raise typer.Exit(outcome.failed)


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
    """Erase a person from the gallery and the index."""
    from camop.core.paths import home
    from camop.service.forget import forget_person

    gone = forget_person(name, home())
    for path in gone.damaged:
        say(f"The damaged file {path} may still hold their face. Delete it.")
    lines = [f"{gone.name} is forgotten."]
    if gone.recordings:
        lines += ["These may show them, and were left alone:", *(f"  {path}" for path in gone.recordings)]
    record = {"name": gone.name, "forgotten": True, "recordings": list(map(str, gone.recordings))}
    report(as_json, record, "\n".join(lines))


@app.command()
def export(
    file: Path,
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...")] = None,
    as_json: Json = False,
) -> None:
    """Write everyone, or those named, to a file."""
    from camop.people.gallery import Gallery
    from camop.people.transfer import export_people

    for name, faces in export_people(Gallery(), names or (), file).items():
        report(as_json, {"name": name, "faces": faces}, f"{name}: {counted(faces, 'face')} exported.")


@app.command("import")
def import_(file: Path, as_json: Json = False) -> None:
    """Add the people of an exported file."""
    from camop.people.gallery import Gallery
    from camop.people.transfer import import_people

    for name, added in import_people(Gallery(), file).items():
        report(as_json, {"name": name, "added": added}, f"{name}: {counted(added, 'face')} added.")


@app.command()
def train_presenter(
    name: str,
    paths: Paths,
    guest: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="Photos or videos of usual guests. Repeat it.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="OUT.tflite", help="Save a copy of the head.")] = None,
    threads: Threads = CORES,
    as_json: Json = False,
) -> None:
    """Enrol a presenter from a video, and train their head."""
    from camop.core.storage import write_whole
    from camop.people.gallery import Gallery
    from camop.people.training.train_presenter import coach
    from camop.vision.engine import FaceEngine

    coached = coach(Gallery(), name, paths, guest or (), FaceEngine(threads, note=say), say)
    record, text = _enrolled(coached.enrolment)
    for key, errors in (("gallery", coached.gallery), ("head", coached.head)):
        record[key] = errors._asdict()
        text += "\nThe {} missed {} of {} held-out views, and let in {} of {} guests.".format(key, *errors)
    verdict = "The head is adopted." if coached.adopted else "The head is no better, so it is not adopted."
    report(as_json, record | {"adopted": coached.adopted}, f"{text}\n{verdict}")
    if out:
        write_whole(out, coached.network)
    raise typer.Exit(coached.enrolment.failed)


@app.command()
def train_categories(
    folder: Path,
    out: Annotated[Path, typer.Argument(metavar="OUT.tflite")],
    cropped: Cropped = False,
    threads: Threads = CORES,
    as_json: Json = False,
) -> None:
    """Train a categoriser from folders named by class."""
    from camop.core.storage import replacing
    from camop.people.training.categories import teach
    from camop.vision.engine import FaceEngine

    with replacing(out) as draft:  # first, so that a wrong path is known before the training
        taught = teach(folder, FaceEngine(threads, cropped, note=say), say)
        draft.write_bytes(taught.network)
    score = (
        "There were too few people to hold some out, so it is untested."
        if taught.accuracy is None
        else f"It gets {taught.accuracy:.0%} of {counted(taught.held_out, 'held-out face')} right."
    )
    record = {
        "file": str(out),
        "classes": taught.photos,
        "held_out": taught.held_out,
        "accuracy": taught.accuracy,
    }
    report(as_json, record, f"{out} knows {', '.join(taught.photos)}. {score}")
    raise typer.Exit(taught.failed)
