"""How a mouth moves, from the flow of the picture. That needs no lip outline, so beards do no harm."""

import cv2
import numpy as np

from camop.core.geometry import Box, Image
from camop.signals.speech.history import GAP, SignalHistory
from camop.signals.stabilizer import Held

REGION = Box(32, 72, 48, 48)  # face units, from the tip of the nose to the chin
UPPER_LIP, LOWER_LIP, CHIN, NOSE = np.s_[8:18], np.s_[24:34], np.s_[34:46], np.s_[0:4]
MIDDLE, MOUTH, LEFT, RIGHT = np.s_[12:36], np.s_[13:33], np.s_[2:14], np.s_[34:46]
DARKEST = 55  # pixels of the mouth that are taken for that gap
SIDEWAYS = 4  # which column that is
EVERY = 0.03  # seconds; speech has nothing quicker


class Lips:
    """Each row of `moved` is how far the lips are apart, the jaw and upper lip down, and the corners apart.

    Next is how far the whole mouth is to the side, which is the head's doing or noise, and never speech.
    These are in face units, from wherever they began. The last is how light the gap between the lips is.
    """

    def __init__(self, kept: float) -> None:
        self.moved, self._shape = SignalHistory(kept), np.zeros(6)
        self._before: Image | None = None
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(0)

    def watch(self, held: Held) -> None:
        if not held.steady or held.time - self.moved.latest > GAP:
            self._before = None
        if held.time - self.moved.latest < EVERY:
            return
        zoom = 2 if held.scale > 1.5 else 1  # a large face is averaged down, or its noise would alias
        grey = cv2.cvtColor(held.cut(REGION, zoom), cv2.COLOR_RGB2GRAY)
        grey = cv2.resize(grey, None, fx=1 / zoom, fy=1 / zoom, interpolation=cv2.INTER_AREA)
        if self._before is not None:
            self._shape += self._change(self._before, grey)
        self._before = grey
        self.moved.add(held.time, self._shape.tolist())

    def _change(self, before: Image, after: Image) -> tuple[float, ...]:
        flow = self._flow.calc(before, after, None)  # type: ignore[call-overload]
        down, across = flow[:, MIDDLE, 1].mean(axis=1), flow[MOUTH, :, 0].mean(axis=0)
        upper, lower, chin, nose = (down[part].mean() for part in (UPPER_LIP, LOWER_LIP, CHIN, NOSE))
        spread, sideways = across[RIGHT].mean() - across[LEFT].mean(), across[MIDDLE].mean()
        return lower - upper, chin - nose, upper - nose, spread, sideways, _gap(after) - _gap(before)


def _gap(grey: Image) -> float:
    return float(np.partition(grey[MOUTH, MIDDLE].ravel(), DARKEST)[:DARKEST].mean() / (grey.mean() + 1))
