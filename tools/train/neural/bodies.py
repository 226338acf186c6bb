"""The user's bodies: boxed in scenes for the person detector, and cropped by person for appearance."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from camop.core.geometry import Box
from camop.errors import CamopError
from camop.media.scaling import resized
from camop.vision.appearance import HEIGHT, WIDTH
from camop.vision.body import head_of
from camop.vision.detector import Detector
from tools.train.neural import evaluate, portraits, scenes
from tools.train.neural.portraits import Portraits

HEAD, HEAD_COLUMNS = slice(5, 9), ["head_x", "head_y", "head_w", "head_h"]  # in a mark, and in boxes.csv
LEAST_INSIDE, LEAST_HEAD = 0.7, 0.12  # of a head: its share within its body, and its size over the body's
NUMBERED = re.compile(r"(-?\d+)_")  # Market-1501's names, in which 0 and -1 are no one


def listed(folder: Path, detector: Detector) -> Iterator[scenes.Marked]:
    """A folder's bodies. A head that its boxes.csv lacks is model-labelled, if a face is plainly theirs."""
    for image, marks in scenes.tabled(folder, HEAD_COLUMNS):
        heads = marks[:, HEAD]
        heads[:, :2] += heads[:, 2:] / 2
        lacking = np.flatnonzero(~(np.isfinite(heads).all(1) & (heads[:, 2:] > 0).all(1)))
        heads[lacking] = np.nan
        if len(lacking):
            found = [head_of(face.box) for face in detector.detect(image)]
            for number, head in matched(scenes.boxes(marks), found).items():
                if number in lacking:
                    heads[number] = *head.centre, head.w, head.h
        yield image, marks


def matched(bodies: Sequence[Box], heads: Sequence[Box]) -> dict[int, Box]:
    """Heads by their body's number. A wrong head does more harm than none, so any doubt gives none."""

    def tops(head: Box, body: Box) -> bool:
        fits = head.share_inside(body) > LEAST_INSIDE and head.size > LEAST_HEAD * body.size
        return fits and head.y - body.y < head.h

    pairs = np.array([[tops(head, body) for head in heads] for body in bodies], bool)
    sole = pairs & (pairs.sum(0) == 1) & (pairs.sum(1, keepdims=True) == 1)
    return {body: heads[head] for body, head in np.argwhere(sole).tolist()}


def owners(folders: Sequence[Path]) -> dict[Path, str]:
    """Each crop's person: the subfolder that it is in, or else the number that its name begins with."""
    owner_of = portraits.owners(folders)
    for file in [file for file in owner_of if file.parent in folders]:
        if not (numbered := NUMBERED.match(file.name)):
            raise CamopError(
                f"{file}: is no one's. Put it in a person's subfolder, or name it NUMBER_{file.name}."
            )
        if (number := int(numbered[1])) > 0:
            owner_of[file] = str(number)
        else:
            del owner_of[file]
    return owner_of


def cropped(owner_of: dict[Path, str], folder: Path) -> tuple[Portraits, Portraits]:
    """The people to train on, and those held out. Each picture is stretched to the network's input."""
    (taught,), held = evaluate.split([list(dict.fromkeys(owner_of.values()))])
    stretched = partial(resized, width=WIDTH, height=HEIGHT)

    def kept(names: set[str], title: str) -> Portraits:
        if len(names) > 1:
            theirs = {file: name for file, name in owner_of.items() if name in names}
            crops = portraits.kept(theirs, stretched, (HEIGHT, WIDTH), "body", folder / title)
            if crops.comparable:
                return crops
        raise CamopError(
            "There are too few people or crops to train on and to hold out. Give 10 or more people,"
            " each with a subfolder of several crops."
        )

    unseen = kept(set(held), "held-out")  # first, since it is the one to fall short
    return kept(set(taught), "people"), unseen
