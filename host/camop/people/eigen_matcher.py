"""`identify --method eigenfaces`: the gallery's people, named with no network."""

from camop.core.geometry import Image
from camop.people.gallery import PLAIN_SIDE, Gallery
from camop.people.matcher import Match, Matcher
from camop.people.serialization import from_png
from camop.vision.align import align
from camop.vision.classic.eigensvm import EigenSvm, inner
from camop.vision.eigenfaces import Eigenfaces
from camop.vision.face import Face

LEAST_PLAIN, LEAST_ALIGNED = 0.3, 0.45  # few of ORL's strangers score more against 20 of its people


class EigenMatcher:
    def __init__(self, gallery: Gallery, cropped: bool, strict: bool, rate: float) -> None:
        faces = [(name, face) for name in gallery.people() for face in gallery.faces_of(name)]
        # A face half in the dark aligns badly, so the user's own cropping is kept, if every face has it.
        self._plain = cropped and all(face.plain for _, face in faces)
        self._svm = EigenSvm(
            [
                (
                    name,
                    from_png(face.plain, PLAIN_SIDE)
                    if self._plain and face.plain
                    else inner(from_png(face.crop)),
                )
                for name, face in faces
            ]
        )
        # An SVM knows no strangers. To be strict is to ask for a high score, or the general eigenfaces' word.
        least = LEAST_PLAIN if self._plain else LEAST_ALIGNED
        self._sure = max(self._svm.beyond_strangers(), least) if strict else -1.0
        self._second_opinion = Matcher.load(gallery, Eigenfaces(), rate) if strict else None

    def match(self, image: Image, face: Face) -> Match:
        crop = align(image, face.landmarks)
        name, score = self._svm.identify(image if self._plain else inner(crop))
        if score < self._sure and (matcher := self._second_opinion):
            portrait = matcher.recognizer.embed(crop)
            if matcher.score(portrait, name) < matcher.known:
                return Match(None, score, matcher.recognizer.usable(portrait))
        return Match(name, score)
