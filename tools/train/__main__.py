"""Train camop's networks on your own pictures. See docs/training.md."""

import random
import sys
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from camop.core.geometry import Image
from camop.core.paths import shipped
from camop.errors import CamopError, explained
from camop.vision.neural_detector import NeuralDetector
from camop.vision.recognizer import NeuralRecognizer
from tools.train.balance import balanced
from tools.train.calibration import relit
from tools.train.networks import Detector
from tools.train.neural import bodies, evaluate, portraits, scenes, tasks
from tools.train.neural.body_crops import BodyCrops
from tools.train.neural.crops import Crops
from tools.train.neural.equalize import spread_channels
from tools.train.neural.options import (
    Batch,
    Boxed,
    Empty,
    Fresh,
    ImageNet,
    Out,
    Rate,
    Start,
    Steps,
    plan,
    trunk_plan,
)
from tools.train.neural.room import photo_scenes, room_scenes
from tools.train.neural.run import Run
from tools.train.person_networks import Person
from tools.train.publish import amend
from tools.train.quantise import appearance_graph, detector_graph, quantise, recognizer_graph

CALIBRATION, SPREADING = 200, 600  # pictures
SHIPPED = shipped("models")  # they label and align, whichever models are in use

app = Typer(help=__doc__, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.command()
def detector(
    folders: Boxed,
    out: Out,
    empty: Empty = None,
    steps: Steps = 2000,
    batch: Batch = 16,
    rate: Rate = None,
    start: Start = None,
    fresh: Fresh = False,
) -> None:
    """Train the face detector on pictures whose faces are boxed."""
    run = Run(out, "detector", plan(steps, batch, rate, 1e-4, fresh), start, {"in": folders, "empty": empty})
    labeller = NeuralDetector(folder=SHIPPED)
    marked = [scenes.listed(folder, labeller) for folder in folders]
    marked += [scenes.faceless(source, labeller) for source in empty or ()]
    groups, held = evaluate.split(scenes.each_kept(marked, run.folder))
    crops = Crops([list(chain(*groups))])
    network, _ = tasks.teach_detector(run, crops)
    with run.trial(network, _int8_detector(network, crops)) as models:
        evaluate.compare("Pictures", models, held)


@app.command()
def room(
    out: Out,
    photos: Annotated[list[Path], Option(exists=True, help="Varied photos of people, against forgetting.")],
    empty: Empty = None,
    in_use: Annotated[list[Path] | None, Option(exists=True, help="A video of the room with people.")] = None,
    steps: Steps = 200,
    batch: Batch = 8,
    rate: Rate = None,
    start: Start = None,
) -> None:
    """Fine-tune the face detector on videos of your room. It needs no labels."""
    if not (empty or in_use):
        raise CamopError("There is no room to learn. Give a video with --empty, --in-use or both.")
    data = {"photos": photos, "empty": empty, "in use": in_use}
    run = Run(out, "room", plan(steps, batch, rate, 1e-4), start, data)
    labeller, recognizer = NeuralDetector(folder=SHIPPED), NeuralRecognizer(folder=SHIPPED)
    ordinary, held_photos = evaluate.split(photo_scenes(photos, labeller, run.folder))
    evaluate.require_faces(held_photos)
    (bare, held_bare), (used, held_used) = map(
        evaluate.split, room_scenes(empty or (), in_use or (), labeller, recognizer, run.folder)
    )
    network, _ = tasks.teach_room(run, tasks.Rehearsal(Crops(bare + used), Crops(ordinary, tiled=True)))
    with run.trial(network, _int8_detector(network, Crops(bare + used + ordinary, tiled=True))) as models:
        evaluate.compare("The empty room", models, held_bare)
        evaluate.require_no_worse(
            *evaluate.compare("The room in use", models, held_used), "the room's people"
        )
        evaluate.require_no_worse(*evaluate.compare("Photos", models, held_photos), "ordinary faces")


@app.command()
def recognizer(
    folders: Annotated[list[Path], Argument(exists=True, help="Each with a subfolder for each person.")],
    out: Out,
    strangers: Annotated[
        Path, Option(exists=True, help="Other people, on whom the thresholds are measured.")
    ],
    teacher: Annotated[
        Path | None, Option(exists=True, help="A network to imitate (.pt2). Faces then need no subfolders.")
    ] = None,
    steps: Steps = 2000,
    batch: Batch = 16,
    rate: Rate = None,
    start: Start = None,
    fresh: Fresh = False,
) -> None:
    """Train the recognizer on folders named by person, or to imitate a teacher."""
    taught, unseen = portraits.owners(folders), portraits.owners([strangers])
    if both := set(taught.values()) & set(unseen.values()):
        raise CamopError(f"{min(both)} is both trained on and among the --strangers. Take them out of one.")
    data = {"in": folders, "strangers": strangers, "teacher": teacher}
    run = Run(out, "recognizer", plan(steps, batch, rate, 2e-5, fresh), start, data)
    finder = NeuralDetector(folder=SHIPPED)
    others = portraits.aligned(unseen, finder, run.folder / "strangers")
    evaluate.require_strangers(others)
    faces = portraits.aligned(taught, finder, run.folder / "people")
    network, _ = tasks.teach_by_teacher(run, faces, teacher) if teacher else tasks.teach_by_name(run, faces)
    sample = _sample(faces, SPREADING)
    spread_channels(network, sample)
    int8 = quantise(network, partial(recognizer_graph, network), sample[:CALIBRATION])
    with run.trial(network, int8) as models:
        amend("recognizer", models, thresholds=evaluate.thresholds(models, others))


@app.command()
def person(
    folders: Boxed,
    out: Out,
    steps: Steps = 2000,
    batch: Batch = 16,
    rate: Rate = None,
    start: Start = None,
    fresh: Fresh = False,
    imagenet: ImageNet = None,
) -> None:
    """Train the person detector on pictures whose bodies are boxed."""
    planned = trunk_plan(steps, batch, rate, fresh, start, imagenet)
    run = Run(out, "person", planned, start, {"in": folders, "imagenet": imagenet})
    labeller = NeuralDetector(folder=SHIPPED)
    groups, held = evaluate.split(
        scenes.each_kept((bodies.listed(it, labeller) for it in folders), run.folder)
    )
    taught = list(chain(*groups))
    network, _ = tasks.teach_person(run, BodyCrops(taught, batch), imagenet)
    with run.trial(network, _int8_detector(network, BodyCrops(taught, CALIBRATION))) as models:
        evaluate.compare("Pictures", models, held, evaluate.BODIES)


@app.command()
def appearance(
    folders: Annotated[
        list[Path],
        Argument(exists=True, file_okay=False, help="Each with a subfolder of body crops for each person."),
    ],
    out: Out,
    steps: Steps = 2000,
    batch: Batch = 32,
    rate: Rate = None,
    start: Start = None,
    fresh: Fresh = False,
    imagenet: ImageNet = None,
) -> None:
    """Train the appearance network on crops of bodies, sorted by person."""
    planned = trunk_plan(steps, batch, rate, fresh, start, imagenet)
    run = Run(out, "appearance", planned, start, {"in": folders, "imagenet": imagenet})
    taught, held = bodies.cropped(bodies.owners(folders), run.folder)
    network, _ = tasks.teach_appearance(run, taught, imagenet)
    ready = balanced(network, sample := _sample(taught, CALIBRATION))
    int8 = quantise(ready, partial(appearance_graph, ready), sample)
    with run.trial(network, int8) as models:
        evaluate.compare_appearance(models, held)


def _sample(crops: portraits.Portraits, count: int) -> list[Image]:
    rng = random.Random(0)
    return [relit(crops[number][0], rng) for number in range(count)]


def _int8_detector(network: Detector | Person, crops: Crops | BodyCrops) -> bytes:
    return quantise(network, partial(detector_graph, network), [crops[i][0] for i in range(CALIBRATION)])


if __name__ == "__main__":
    try:
        app(prog_name="python -m tools.train")
    except (CamopError, OSError) as error:
        sys.exit(explained(error))
