"""Guesses from appearance: age, gender and smile, and the categories that a user has trained."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from camop.core.geometry import Array, clamp
from camop.vision.classifier import softmax
from camop.vision.features import OpenRecognizer
from camop.vision.litert import NetworkError, read_model
from camop.vision.recognizer import AlignedFace

MIDDLE_AGE, YEARS = 40.0, 8.0  # the network's age is counted from here, in steps of this
SMILE_MEMORY = 0.4  # seconds


class Description(NamedTuple):
    age: float
    female: float  # this and `smile` run from 0 to 1
    smile: float

    @property
    def gender(self) -> str:
        return "female" if self.female >= 0.5 else "male"

    @property
    def record(self) -> dict[str, object]:
        return {"age": round(self.age), "gender": self.gender, "smile": round(self.smile, 2)}

    def __str__(self) -> str:
        return f"looks {self.gender}, about {self.age:.0f}{', smiling' if self.smile >= 0.5 else ''}"


class AttributeModel:
    def __init__(self, recognizer: OpenRecognizer, folder: Path | None = None) -> None:
        entry, content = read_model("describer", folder)
        self.recognizer, self.hash = recognizer, str(entry["sha256"])
        self._head, _ = recognizer.head(content, entry["path"], "Run `make heads`.")

    def __call__(self, portrait: AlignedFace) -> Description:
        outputs = self._head(_looks(portrait))
        female, smile = (1 / (1 + np.exp(-outputs[1:]))).tolist()
        return Description(clamp(MIDDLE_AGE + YEARS * float(outputs[0]), 0, 110), female, smile)


class Steadier:
    """One track's description. Age and gender are the mean of every look; a smile comes and goes."""

    def __init__(self, first: Description, time: float) -> None:
        self.description, self.time, self._looks = first, time, 1

    def add(self, look: Description, time: float) -> None:
        self._looks += 1
        shares = 1 / self._looks, 1 / self._looks, 1 - np.exp((self.time - time) / SMILE_MEMORY)
        old = np.array(self.description)
        self.description, self.time = Description(*(old + shares * (look - old)).tolist()), time


class Category(NamedTuple):
    label: str
    score: float


class Categoriser:
    def __init__(self, recognizer: OpenRecognizer, content: bytes, source: object) -> None:
        self._head, label = recognizer.head(content, source)
        self._classes: list[str] = label.get("classes", [])
        if not self._classes:
            raise NetworkError(f"{source}: not a categoriser. Make one with `camop train-categories`.")

    def __call__(self, portrait: AlignedFace) -> Category:
        chances = softmax(self._head(_looks(portrait)))
        return Category(self._classes[chances.argmax()], float(chances.max()))


def _looks(portrait: AlignedFace) -> Array:
    assert portrait.looks is not None, "only an OpenRecognizer's portraits can be described"
    return portrait.looks
