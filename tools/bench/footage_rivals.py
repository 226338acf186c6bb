"""ByteTrack, OC-SORT and BoT-SORT on camop's own boxes, each at its best setting for each clip."""

from concurrent.futures import ProcessPoolExecutor
from math import dist
from pathlib import Path

import cv2
import numpy as np

from camop.core.geometry import Array, Box, Point
from camop.core.optics import View
from camop.follow.picking import GRACE
from camop.media.video import read_video
from camop.sim.labels import Label
from camop.tracking.person_finder import PersonFinder
from camop.tracking.roi_planner import RoiPlanner
from camop.tracking.tracker import Tracker
from camop.vision.engine import FaceEngine
from tools.bench.footage import CROWDS, picked
from tools.bench.footage_scores import Score, picks, score, total
from tools.bench.footage_variants import Clip, plain
from tools.bench.shell import ROOT, heading, run

PYTHON = ROOT / ".venv-trackers" / "bin" / "python"
PEERS = ("ByteTrack", "OC-SORT", "BoT-SORT")


def _boxes(clip: Clip) -> Array:
    """Everyone gets a close look in every frame, which in camop itself only the target does."""
    engine, tracker, planner, rows = FaceEngine(), Tracker(), None, list[tuple[float, ...]]()
    for number, frame in enumerate(read_video(clip.video)):
        view, time = View.fixed(frame.image), frame.time
        planner = planner or RoiPlanner(view.lens.picture)
        tracker.predict(time, view)
        sought = [track for track in tracker.tracks if time - track.found_at < 1]
        plan = planner.plan([], None, time, 0.2, urgent=True, bodies=True)._replace(sought=sought)
        found = PersonFinder(engine.detector, engine.bodies, frame.image, time).find(plan, tracker.tracks)
        rows += [(number, *it.body.box, it.body.score) for it in found if it.body]
        tracker.update(found, time, view, sought)
    return np.array(rows)


def _followed(clip: Clip, tracks: Array, pick: Label) -> Score:
    soon = tracks[(tracks[:, 0] >= pick.frame) & (tracks[:, 0] <= pick.frame + GRACE * clip.rate)]
    holding = [row for row in soon.tolist() if Box(*row[1:5]).holds(pick.body.centre)]
    targets: list[Point | None] = [None] * (int(tracks[:, 0].max(initial=max(clip.labels.frames))) + 1)
    if holding:
        track = min(holding, key=lambda row: (row[0], dist(Box(*row[1:5]).centre, pick.body.centre)))[5]
        for frame, x, y, w, h, _ in tracks[tracks[:, 5] == track].tolist():
            targets[int(frame)] = x + w / 2, y + h / 8
    return score(clip, pick.person, targets, pick.frame)


def _contest(name: str, scratch: Path) -> list[Score]:
    cv2.setNumThreads(1)
    clip, folder = plain(name), scratch / name
    folder.mkdir()
    np.save(boxes := folder / "boxes.npy", _boxes(clip))
    run(PYTHON, Path(__file__).with_name("peer_trackers.py"), clip.video, boxes, folder)
    results = [total(picked(clip, label) for label in picks(clip))]
    for peer in PEERS:
        tried = (
            total(_followed(clip, it, label) for label in picks(clip))
            for it in map(np.load, folder.glob(f"{peer} *"))
        )
        results.append(max(tried, key=lambda result: result.held))
    return results


def rivals(scratch: Path) -> None:
    """Clear frames held / targets wrong; and camop's misses over those of the best peer."""
    heading("Clip", "camop", *PEERS, "Misses")
    with ProcessPoolExecutor() as pool:
        for name, results in zip(CROWDS, pool.map(_contest, CROWDS, [scratch] * len(CROWDS)), strict=True):
            ours, *theirs = (result.clear - result.held for result in results)
            print(
                f"| `{name}` |",
                *(f"{result} |" for result in results),
                f"{ours} / {min(theirs)} |",
                flush=True,
            )
