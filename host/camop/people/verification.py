"""Whether two faces, or a face and a name, are one person."""

from typing import NamedTuple

from camop.people.gallery import Gallery
from camop.people.matcher import Matcher
from camop.people.thresholds import threshold
from camop.vision.recognizer import AlignedFace, Recognizer


class Verification(NamedTuple):
    same: bool
    score: float
    clear: bool  # if not, there is no telling, and `same` is false
    threshold: float


def verify_pair(recognizer: Recognizer, a: AlignedFace, b: AlignedFace, rate: float) -> Verification:
    score = float(recognizer.similarity_to(a.embedding[None])(b.embedding)[0])
    bar = threshold(recognizer, 1, rate)
    same = recognizer.verdict(score, bar, a, b)
    return Verification(bool(same), score, same is not None, bar)


def verify_claim(
    recognizer: Recognizer, face: AlignedFace, gallery: Gallery, name: str, rate: float
) -> Verification:
    name = gallery.enrolled(name)
    matcher = Matcher.load(gallery, recognizer, rate).only(name)
    match = matcher.identify(face)
    return Verification(match.name is not None, match.score, match.clear, matcher.known)
