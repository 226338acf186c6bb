"""Which detection is which track's. Costs are negative log likelihoods, so their differences are log odds."""

from collections.abc import Sequence
from dataclasses import replace
from math import dist, exp, log, log1p, sqrt
from typing import NamedTuple

import numpy as np

from camop.core.geometry import Array, clamp
from camop.tracking.detection import Detection
from camop.tracking.track import Track

NEWCOMER = 7.0  # the cost of the other explanation: that this is somebody else
NEAR, WIDEST, UPRIGHT = 0.3, 3.0, 0.5  # face sizes of error, least and most; the share of it that is vertical
NEAR_FACE, BESIDE_FACES = 0.2, 0.4  # the least error between two faces; the weight of bodies then
FARTHEST = 10.0  # of those errors
GROWTH, GROWING = 0.22, 0.15  # the error of a log size, and its rise a second
MOST_GROWN = 3.5  # of those errors, between two faces, however well the bodies fit
OVERLAP_WEIGHT, OVERLAP_FADES = 3.0, 0.5  # for bodies that do not overlap at all; seconds
ALIKE, ALIKE_WEIGHT, MOST_LIKE, MOST_UNLIKE = 0.62, 12.0, 3.0, 6.0  # the cosine that says nothing, and costs
STAYING, STAYING_FADES = 3.0, 0.5  # whoever was there a moment ago is likely to be found; seconds
HEAD_ASTRAY = 3.0  # squared errors: a body that is where it should be outweighs a misplaced head
BETTER_FIT = 0.1  # of IoU and cosine together, by which a body must be another's than its face's
LATELY, BESIDE = (
    2.0,
    0.55,
)  # seconds for which a hidden face may come out again; face sizes from another's head
ESTABLISHED = 3  # detections
TWINS = 0.8  # the cosine from which two overlapping tracks are taken for one person
SHARPNESS = 1.5  # log odds for each unit of cost
STRONG, WEAK_WEIGHT = 0.5, 6.0  # a detection that scores less may be no person


class Link(NamedTuple):
    track: Track
    detection: Detection
    margin: float  # log odds against the next best explanation


def cost(track: Track, detection: Detection, time: float) -> float:
    (x0, y0), (x1, y1), size = track.box.centre, detection.place.centre, detection.place.size
    unit, spread, gap = sqrt(track.box.size * size), min(track.spread(time), WIDEST), time - track.found_at
    # Two plain faces say much more than the bodies under them, which may be of two people at once.
    faces = bool(detection.face and track.detection.face)
    near, bodily = (NEAR_FACE, BESIDE_FACES) if faces else (NEAR, 1.0)
    across, down = near**2 + spread**2, near**2 + (UPRIGHT * spread) ** 2
    squared = ((x1 - x0) ** 2 / across + (y1 - y0) ** 2 / down) / unit**2
    if squared > FARTHEST**2:
        return NEWCOMER
    growth = GROWTH + GROWING * gap
    grown = abs(log(size / track.box.size)) / growth
    if faces and grown > MOST_GROWN:
        return NEWCOMER
    squared += grown**2
    total = _weakness(detection) - STAYING * exp(-gap / STAYING_FADES) * min(detection.score / STRONG, 1) ** 4
    if detection.body and (was := track.body):
        now = detection.body.box
        shift = (now.centre[0] - was.centre[0]) ** 2 / (across + NEAR**2)
        shift += (now.centre[1] - was.centre[1]) ** 2 / (down + NEAR**2)
        squared = min(squared, HEAD_ASTRAY / bodily**2 + shift / unit**2 + (log(now.h / was.h) / growth) ** 2)
        total += bodily * OVERLAP_WEIGHT * exp(-gap / OVERLAP_FADES) * (0.8 - was.iou(now))
    # Student's t, since cameras shake and people start suddenly.
    total += 3.5 * log1p(squared / 4) + log(sqrt(across * down) / NEAR**2)
    if detection.appearance is not None and track.appearance is not None:
        unlike = ALIKE - float(detection.appearance @ track.appearance)
        total += clamp(ALIKE_WEIGHT * unlike, -MOST_LIKE, MOST_UNLIKE) * track.well_seen * bodily
    return min(total, NEWCOMER)


def links(tracks: Sequence[Track], detections: Sequence[Detection], time: float) -> list[Link]:
    if not (tracks and detections):
        return []
    costs = [[cost(track, detection, time) for detection in detections] for track in tracks]
    pairs = _cheapest(np.array(costs))
    free_rows = set(range(len(tracks))).difference(row for row, _ in pairs)
    free_columns = set(range(len(detections))).difference(column for _, column in pairs)

    def margin(row: int, column: int) -> float:
        swapped = (costs[row][c] + costs[r][column] - costs[r][c] for r, c in pairs if r != row)
        # A track that began while this one was lost, or hardly began at all, may be a part of it.
        rivals = (
            r for r in free_rows if tracks[r].born < tracks[row].found_at and tracks[r].finds >= ESTABLISHED
        )
        others = *(costs[r][column] for r in rivals), *(costs[row][c] for c in free_columns)
        return SHARPNESS * (
            min([NEWCOMER + _weakness(detections[column]), *swapped, *others]) - costs[row][column]
        )

    return [Link(tracks[row], detections[column], margin(row, column)) for row, column in pairs]


def parted(tracks: Sequence[Track], detection: Detection, time: float) -> list[Detection]:
    """Where two people overlap, the network may put one's face on the other's body. Take those apart."""
    if not (detection.body and detection.face):
        return [detection]
    box, appearance = detection.body.box, detection.appearance
    near = [track for track in tracks if (track.body or track.box).common_area(box)]
    if len(near) < 2:
        return [detection]

    def fit(track: Track) -> float:
        alike = ALIKE if appearance is None or track.appearance is None else appearance @ track.appearance
        fresh = exp((track.found_at - time) / STAYING_FADES)
        return fresh * (track.body or track.box).iou(box) + float(alike)

    face, body = Detection(detection.place, face=detection.face), replace(detection, face=None)
    owner = max(near, key=fit)
    others = [it for it in near if it is not owner and time - min(it.faced_at, it.outlined_at) < LATELY]
    others = [
        it
        for it in others
        if it.appearance is None or owner.appearance is None or it.appearance @ owner.appearance < TWINS
    ]
    if not others or fit(owner) < max(map(fit, others)) + BETTER_FIT:
        return [detection]
    nearest = min(cost(track, face, time) for track in others)
    # Or a face comes out beside a turned head, behind which another had vanished.
    beside = dist(owner.box.centre, face.place.centre) > BESIDE * owner.box.size
    sudden = (
        beside
        and time - owner.faced_at > STAYING_FADES
        and not all(it.detection.face and not it.missed for it in others)
    )
    return [face, body] if sudden or nearest < min(cost(owner, face, time), NEWCOMER / 2) else [detection]


def _weakness(detection: Detection) -> float:
    return WEAK_WEIGHT * max(STRONG - detection.score, 0)


def _cheapest(costs: Array) -> list[tuple[int, int]]:
    def allowed(rows: Array, columns: Array) -> list[tuple[int, int]]:
        return [pair for pair in zip(rows.tolist(), columns.tolist(), strict=True) if costs[pair] < NEWCOMER]

    pairs = allowed(costs.argmin(0), np.arange(costs.shape[1]))
    if len(dict(pairs)) == len(pairs):  # no two detections want one track
        return pairs
    # It takes a third of a second to load, and many videos never need it. scipy.optimize's takes twice that.
    from scipy.sparse import csgraph, csr_matrix

    return allowed(*csgraph.min_weight_full_bipartite_matching(csr_matrix(costs - costs.min() + 1)))
