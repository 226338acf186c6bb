"""Train the cascade with its landmarks, the eigenfaces and the classic detectors: `make fallback`."""

import time

import numpy as np

from camop.core.geometry import Array
from camop.vision.cascade.detector import Cascade
from camop.vision.cascade.scan import Stages
from tools.train import classic, corpus, eigenfaces, landmarks, waldboost
from tools.train.publish import publish_arrays

PROMISING = 5e-3  # the share of coarse windows whose neighbours are looked at
MARGIN = 12.0  # above the last thresholds of rejection, a sum counts as much as an acceptance
FALSE_ALARMS = 0.1  # in a face-free picture, at a score of 0.5


def assembled(stages: Stages, history: Array, steps: Array) -> dict[str, Array]:
    """The scores are set on pictures that were not trained on."""
    floor, margin = np.median(stages.thresholds[-20:, 0]), MARGIN
    model = {**stages._asdict(), "history": history, "landmarks": steps.astype(np.float16)}
    model |= {"promising": (history[:, 2] < PROMISING).argmax(), "scoring": np.array([floor, margin, 1])}
    cascade, scenes = Cascade(model), [it.grey for it in corpus.backdrops("validation") if not it.faces]
    scores = sorted(score for scene in scenes for score, _ in cascade.candidates(scene, 0))
    least = scores[-min(round(FALSE_ALARMS * len(scenes)), len(scores))]
    model["scoring"][2] = least / (1 - least)
    return model


def main() -> None:
    start = time.monotonic()
    publish_arrays("classic", classic.train())
    steps = landmarks.train()
    print(f"landmarks: off by {landmarks.error_of(steps):.1%} of the distance between the eyes")
    publish_arrays("eigenfaces", {key: it.astype(np.float16) for key, it in eigenfaces.train(steps).items()})
    history = []
    for stages, *progress in waldboost.train():
        history.append(progress)
        if len(history) % 20 == 0:
            figures = "{:.1%} of faces missed, {:.1%} accepted; {:.1e} of non-faces left".format(*progress)
            print(f"{time.monotonic() - start:5.0f} s, {len(stages.votes)} stages: {figures}", flush=True)
    publish_arrays("cascade", assembled(stages, np.array(history, np.float32), steps))
    print(f"It took {(time.monotonic() - start) / 60:.0f} minutes.")


if __name__ == "__main__":
    main()
