"""The plots of the detectors, for the docs."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from camop.core.geometry import Array
from camop.vision.cascade.detector import IN_WINDOW
from camop.vision.cascade.scan import ACCEPTED, WINDOW
from tools.bench.curves import Curve
from tools.bench.shell import PICTURES
from tools.train import corpus

FEATURES = 10


def curves(sets: dict[str, dict[str, Curve]]) -> None:
    figure, colours = Figure((10, 4), layout="constrained"), dict[str, str]()
    for axes, (title, named) in zip(figure.subplots(1, len(sets), sharey=True), sets.items(), strict=True):
        for name, curve in named.items():
            colour, line = colours.setdefault(name, f"C{len(colours)}"), ":" if "OpenCV" in name else "-"
            axes.plot(curve.alarms, curve.recall, line, color=colour, label=name)
        axes.set(
            title=title, xlim=(0, 2), ylim=(0, 1.01), xlabel="false alarms a picture", ylabel="faces found"
        )
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(PICTURES / "detectors.png", dpi=90)


def cascade(model: dict[str, Array]) -> None:
    figure = Figure((10, 4.6), layout="constrained")
    above, below = figure.subfigures(2, height_ratios=(3, 1), squeeze=False).ravel()
    sums, errors = above.subplots(1, 2)
    for threshold, label in zip(model["thresholds"].T, ("reject below", "accept above"), strict=True):
        sums.plot(np.where(threshold < ACCEPTED, threshold, np.nan), ".", markersize=4, label=label)
    missed, _, undecided, error = model["history"].T
    for values, label in (
        (error, "training error, of the undecided"),
        (missed, "unseen faces rejected"),
        (undecided, "non-faces left"),
    ):
        errors.semilogy(values, label=label)
    for axes, label in ((sums, "running sum"), (errors, "share")):
        axes.set(xlabel="weak classifiers", ylabel=label)
        axes.legend(frameon=False)
    chance = np.random.default_rng(0)
    mean = np.mean(
        [corpus.patch(it, IN_WINDOW, (WINDOW, WINDOW), 0, chance) for it in corpus.samples("train", "lfw")], 0
    )
    for number, (axes, pair) in enumerate(
        zip(below.subplots(1, FEATURES), model["rectangles"], strict=False), 1
    ):
        axes.imshow(mean, "gray", extent=(0, WINDOW, WINDOW, 0))
        for (left, top, right, bottom), colour in zip(pair.tolist(), ("C1", "C9"), strict=True):
            axes.add_patch(Rectangle((left, top), right - left, bottom - top, color=colour, alpha=0.6))
        axes.set(xticks=[], yticks=[], xlabel=number)
    figure.savefig(PICTURES / "cascade.png", dpi=90)
