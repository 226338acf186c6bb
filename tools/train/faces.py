"""The labelled faces of UTKFace and GENKI-4K, aligned, and split by person."""

import csv
import zlib
from collections.abc import Callable, Iterable
from math import nan
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from camop.vision.engine import FaceEngine
from camop.vision.recognizer import AlignedFace
from tools.dataset import dataset

ONE_PERSON = 0.6  # the sets carry no names, so faces this alike are taken for one person
FOLDS = 5


class Labelled(NamedTuple):
    file: Path
    portrait: AlignedFace
    person: int  # model-labelled
    fold: int  # 0 is for scoring alone, and 1 chose the settings
    age: float = nan
    female: float = nan
    smile: float = nan
    group: float = nan  # UTKFace's ethnic group. It serves only to measure fairness.


def utkface() -> list[Labelled]:
    def labels(file: Path) -> dict[str, float]:
        return dict(zip(("age", "female", "group"), map(float, file.name.split("_")[:3]), strict=True))

    return _labelled(dataset("utkface").glob("*.jpg"), FaceEngine(cropped=True), labels)


def genki() -> list[Labelled]:
    rows = csv.DictReader(dataset("genki/labels.csv").read_text().splitlines())
    smiles = {Path(row["file"]).name: float(row["smile"]) for row in rows}
    return _labelled(
        dataset("genki/images").iterdir(), FaceEngine(), lambda file: {"smile": smiles[file.name]}
    )


def _labelled(
    files: Iterable[Path], photos: FaceEngine, labels: Callable[[Path], dict[str, float]]
) -> list[Labelled]:
    portraits = {file: photos.subject(str(file)) for file in sorted(files)}
    embeddings = np.array([portrait.embedding for portrait in portraits.values()])
    _, people = connected_components(embeddings @ embeddings.T > ONE_PERSON)
    folds: dict[int, int] = {}
    return [
        Labelled(
            file,
            portrait,
            person,
            folds.setdefault(person, zlib.crc32(file.name.encode()) % FOLDS),
            **labels(file),
        )
        for (file, portrait), person in zip(portraits.items(), people.tolist(), strict=True)
    ]
