"""The trainings, from prepared samples to a float network and the history of its losses."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from torch import Tensor, nn

from camop.core.geometry import Array
from camop.errors import CamopError
from tools.train.networks import Detector, Recognizer
from tools.train.neural.body_crops import BodyCrops
from tools.train.neural.crops import Crops
from tools.train.neural.detection import detection_losses, forgetting
from tools.train.neural.identity import first_centres
from tools.train.neural.imagenet import load_trunk
from tools.train.neural.loop import History, Losses, train
from tools.train.neural.person_detection import person_losses
from tools.train.neural.portraits import Portraits
from tools.train.neural.recognition import LENGTH, identity_losses, imitation_loss, load_teacher
from tools.train.neural.reidentification import appearance_losses
from tools.train.neural.run import Run
from tools.train.person_networks import Appearance, Person

REMEMBERING_FACES, REMEMBERING_PEOPLE = 40.0, 10.0  # the weights of staying like the first network


@dataclass(frozen=True)
class Rehearsal:
    """Each sample is a marked crop of the room and an unmarked one of an ordinary photo."""

    room: Crops
    ordinary: Crops

    def __getitem__(self, number: int) -> tuple[Array, Array, Array]:
        return *self.room[number], self.ordinary[number][0]


def teach_detector(run: Run, crops: Crops) -> tuple[Detector, History]:
    detector = run.first(Detector)
    return detector, train(detector, partial(detection_losses, detector), crops, run.plan, run.folder)


def teach_room(run: Run, samples: Rehearsal) -> tuple[Detector, History]:
    detector, original = run.first(Detector), run.first(Detector).to(run.plan.device)

    def losses(images: Tensor, marks: Tensor, ordinary: Tensor) -> Losses:
        strayed = REMEMBERING_FACES * forgetting(detector, original, ordinary)
        return detection_losses(detector, images, marks) | {"forgetting": strayed}

    return detector, train(detector, losses, samples, run.plan, run.folder)


def teach_by_teacher(run: Run, portraits: Portraits, teacher_file: Path) -> tuple[Recognizer, History]:
    recognizer, teacher = run.first(Recognizer), load_teacher(teacher_file, run.plan.batch, run.plan.device)

    def losses(faces: Tensor, _: Tensor, others: Tensor) -> Losses:
        return {"imitation": imitation_loss(recognizer, teacher, faces, others)}

    return recognizer, train(recognizer, losses, portraits, run.plan, run.folder)


def teach_by_name(run: Run, portraits: Portraits) -> tuple[Recognizer, History]:
    if not portraits.comparable:
        raise CamopError(
            "These are not several faces each of several people. Sort them, or give a --teacher."
        )
    plan = run.plan
    recognizer, original = run.first(Recognizer), run.first(Recognizer).to(plan.device)
    learner = nn.ModuleDict({"recognizer": recognizer})
    learner.centres = first_centres(original, portraits, LENGTH, plan.fresh)

    def losses(faces: Tensor, people: Tensor, others: Tensor) -> Losses:
        terms = identity_losses(recognizer, learner.centres, faces, people)
        if not plan.fresh:  # or it would learn these people at the cost of everyone else
            terms["forgetting"] = REMEMBERING_PEOPLE * imitation_loss(recognizer, original, faces, others)
        return terms

    return recognizer, train(learner, losses, portraits, plan, run.folder)


def teach_person(run: Run, crops: BodyCrops, imagenet: Path | None = None) -> tuple[Person, History]:
    network = run.first(Person)
    if imagenet:
        load_trunk(network.stages, imagenet)
    return network, train(network, partial(person_losses, network), crops, run.plan, run.folder)


def teach_appearance(run: Run, bodies: Portraits, imagenet: Path | None = None) -> tuple[Appearance, History]:
    network, plan = run.first(Appearance).to(run.plan.device), run.plan
    if imagenet:
        load_trunk(network.stages, imagenet)
    learner = nn.ModuleDict({"appearance": network})
    learner.centres = first_centres(network, bodies, network.project.conv.out_channels, plan.fresh)
    losses = partial(appearance_losses, network, learner.centres)
    return network, train(learner, losses, bodies, plan, run.folder)
