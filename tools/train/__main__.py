"""Train camop's detector or recognizer on your own pictures. See docs/training.md."""

import os
import random
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import torch
from typer import Argument, Option, Typer

from camop.core.paths import shipped
from camop.errors import CamopError, explained
from camop.vision.neural_detector import NeuralDetector
from camop.vision.recognizer import NeuralRecognizer
from tools.train.calibration import relit
from tools.train.networks import Detector
from tools.train.neural import evaluate, portraits, scenes, tasks
from tools.train.neural.crops import Crops
from tools.train.neural.equalize import spread_channels
from tools.train.neural.loop import FRESH_RATE, Plan
from tools.train.neural.room import photo_scenes, room_scenes
from tools.train.neural.run import Run
from tools.train.publish import amend
from tools.train.quantise import detector_graph, quantise, recognizer_graph

CALIBRATION, SPREADING = 200, 600  # pictures
MOST_WORKERS = 16
SHIPPED = shipped("models")  # they label and align, whichever models are in use

app = Typer(help=__doc__, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
Out = Annotated[
    Path, Option(file_okay=False, help="For the work and for models/. Repeat a command to resume.")
]
Steps = Annotated[int, Option(min=1)]
Batch = Annotated[int, Option(min=2, help="Pictures in a step.")]
Rate = Annotated[float | None, Option(min=0, help="The highest learning rate.")]
Start = Annotated[
    Path | None, Option(exists=True, dir_okay=False, help="Weights, instead of the shipped ones.")
]
Fresh = Annotated[bool, Option("--fresh", help="Start from random weights.")]
Empty = Annotated[list[Path] | None, Option(exists=True, help="A video or folder that shows no face.")]


@app.command()
def detector(
    folders: Annotated[list[Path], Argument(exists=True, help="Each with images/ and boxes.csv.")],
    out: Out,
    empty: Empty = None,
    steps: Steps = 2000,
    batch: Batch = 16,
    rate: Rate = None,
    start: Start = None,
    fresh: Fresh = False,
) -> None:
    """Train the detector on pictures whose faces are boxed."""
    run = Run(out, "detector", _plan(steps, batch, rate, 1e-4, fresh), start, {"in": folders, "empty": empty})
    labeller = NeuralDetector(folder=SHIPPED)
    marked = [scenes.listed(folder, labeller) for folder in folders]
    marked += [scenes.faceless(source, labeller) for source in empty or ()]
    groups, held = evaluate.split(
        [scenes.kept(it, run.folder / f"scenes-{i}") for i, it in enumerate(marked)]
    )
    crops = Crops([[scene for group in groups for scene in group]])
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
    """Fine-tune the detector on videos of your room. It needs no labels."""
    if not (empty or in_use):
        raise CamopError("There is no room to learn. Give a video with --empty, --in-use or both.")
    data = {"photos": photos, "empty": empty, "in use": in_use}
    run = Run(out, "room", _plan(steps, batch, rate, 1e-4), start, data)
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
    run = Run(out, "recognizer", _plan(steps, batch, rate, 2e-5, fresh), start, data)
    finder = NeuralDetector(folder=SHIPPED)
    others = portraits.aligned(unseen, finder, run.folder / "strangers")
    evaluate.require_strangers(others)
    faces = portraits.aligned(taught, finder, run.folder / "people")
    network, _ = tasks.teach_by_teacher(run, faces, teacher) if teacher else tasks.teach_by_name(run, faces)
    rng = random.Random(0)
    sample = [relit(faces[number][0], rng) for number in range(SPREADING)]
    spread_channels(network, sample)
    int8 = quantise(network, partial(recognizer_graph, network), sample[:CALIBRATION])
    with run.trial(network, int8) as models:
        amend("recognizer", models, thresholds=evaluate.thresholds(models, others))


def _plan(steps: int, batch: int, rate: float | None, tuning_rate: float, fresh: bool = False) -> Plan:
    gpu = torch.cuda.is_available()
    workers = min(os.cpu_count() or 1, MOST_WORKERS) if gpu else 0  # a CPU is busy with the network
    rate = rate or (FRESH_RATE if fresh else tuning_rate)
    return Plan(steps, batch, rate, fresh, "cuda" if gpu else "cpu", workers)


def _int8_detector(network: Detector, crops: Crops) -> bytes:
    return quantise(network, partial(detector_graph, network), [crops[i][0] for i in range(CALIBRATION)])


if __name__ == "__main__":
    try:
        app(prog_name="python -m tools.train")
    except (CamopError, OSError) as error:
        sys.exit(explained(error))
