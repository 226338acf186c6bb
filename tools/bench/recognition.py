"""Verifying, identifying, describing and searching."""

import time
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from matplotlib.figure import Figure
from PIL import Image as Pillow

from camop.core.geometry import Array, Box, Image
from camop.media.stills import read_image
from camop.people.gallery import Gallery
from camop.people.search import Search
from camop.people.training.augment import streaked
from camop.vision.engine import FaceEngine
from camop.vision.face import main_face
from camop.vision.recognizer import AlignedFace
from tools.bench.accuracy import faces_of
from tools.bench.casts import ENROLLED, celebrities
from tools.bench.inputs import crowd
from tools.bench.shell import PICTURES, camop, heading, peer, row
from tools.dataset import dataset
from tools.train import faces

LFW_SIDE, SMALL_SIDE = 250, 84  # its faces are about 95 px wide, and so become 32
BLUR = 15  # px
RATES = np.geomspace(1e-6, 1e-1, 51)


def shrunk(image: Image, _: np.random.Generator) -> Image:
    return cv2.resize(image, (SMALL_SIDE, SMALL_SIDE), interpolation=cv2.INTER_AREA)


def blurred(image: Image, chance: np.random.Generator) -> Image:
    return streaked(image, BLUR, chance)


def subjects(lines: Sequence[Any], side: int = LFW_SIDE) -> list[Any]:
    """The record of the face that each photo is of, or None."""
    found = []
    for line in lines:
        face = main_face(every := faces_of(line), Box(0, 0, side, side))
        found.append(line["faces"][every.index(face)] if face else None)
    return found


def lfw(scratch: Path) -> None:
    """Labeled Faces in the Wild, beside face_recognition. A photo with no face found matches nothing."""
    originals = sorted(dataset("lfw").glob("*/*.jpg"))
    names, pairs = np.array([path.parent.name for path in originals]), np.triu_indices(len(originals), 1)
    same, figure = (names[:, None] == names)[pairs], Figure((7, 3.6), layout="constrained")
    axes = figure.subplots()
    heading("Photos", "Listed pairs, %", "True accepts at 1e-3", "At 1e-4", "CPU ms", "Wall ms")
    changes = {"as they are": None, "32 px": shrunk, "motion blur": blurred}
    for colour, (condition, change) in enumerate(changes.items()):
        files = _changed(originals, change, scratch) if change else originals
        ours = camop("detect", "--embed", *files)
        records = subjects(ours.lines, len(read_image(files[0])))
        embeddings = np.array([face["embedding"] if face else [np.nan] * 512 for face in records])
        encodings, theirs = peer("encodings", files, scratch)
        for contender, vectors, done in (
            ("camop", embeddings, ours),
            ("face_recognition", encodings, theirs),
        ):
            lengths = (vectors**2).sum(1)
            scores = np.nan_to_num(
                2 * vectors @ vectors.T - lengths - lengths[:, None], nan=-9
            )  # by distance
            bars = np.quantile(scores[pairs][~same], 1 - RATES)
            accepted = 100 * (scores[pairs][same] > bars[:, None]).mean(1)
            label, each = f"{condition}: {contender}", 1000 / len(files)
            at_rates = np.interp((1e-3, 1e-4), RATES, accepted)
            row(label, [_listed(scores, originals), *at_rates, done.cpu * each, done.wall * each], 1)
            axes.semilogx(RATES, accepted, "-" if done is ours else ":", color=f"C{colour}", label=label)
    axes.set(xlabel="false accepts", ylabel="true accepts, %", ylim=(0, 101))
    figure.legend(loc="outside right center", frameon=False, fontsize="small")
    figure.savefig(PICTURES / "lfw.png", dpi=90)


def _changed(
    files: list[Path], change: Callable[[Image, np.random.Generator], Image], scratch: Path
) -> list[Path]:
    chance = np.random.default_rng(0)
    for file in files:
        Pillow.fromarray(change(read_image(file), chance)).save(scratch / file.name, quality=95)
    return [scratch / file.name for file in files]


def _listed(scores: Array, files: list[Path]) -> float:
    """Accuracy on the pairs of pairs.txt. Each fold is judged at the best threshold for the others."""
    rows = {(file.parent.name, int(file.stem[-4:])): i for i, file in enumerate(files)}
    head, *lines = (line.split() for line in dataset("lfw/pairs.txt").read_text().splitlines())
    pairs = [(a[0], a[1], a[0], a[2]) if len(a) == 3 else a for a in lines]
    found = np.array([scores[rows[a, int(i)], rows[b, int(j)]] for a, i, b, j in pairs])
    right = (found > found[:, None]) == [len(line) == 3 for line in lines]
    by_fold = right.reshape(len(found), int(head[0]), -1).mean(2)
    return 100 * float(np.mean([fold[(by_fold.sum(1) - fold).argmax()] for fold in by_fold.T]))


def blur(scratch: Path) -> None:
    """Pairs of 700 LFW photos, both blurred by motion, at the threshold of `verify`."""
    files = sorted(dataset("lfw").glob("*/*.jpg"))[:700]
    recognizer, records = (
        FaceEngine().recognizer,
        subjects(camop("detect", "--embed", *_changed(files, blurred, scratch)).lines),
    )
    usable = [i for i, face in enumerate(records) if face and face["quality"] >= recognizer.min_quality]
    embeddings, names = (
        np.array([records[i]["embedding"] for i in usable]),
        np.array([files[i].parent.name for i in usable]),
    )
    pairs = np.triu_indices(len(usable), 1)
    same = (names[:, None] == names)[pairs]
    heading(f"{len(usable)} usable", "Strangers accepted, %", "True pairs accepted, %")
    for label, scores in (
        ("cosine", embeddings @ embeddings.T),
        ("discounted", recognizer.similarity_to(embeddings)(embeddings)),
    ):
        accepted = scores[pairs] >= recognizer.same
        row(label, (100 * accepted[~same].mean(), 100 * accepted[same].mean()), 2)


def strangers(_: Path) -> None:
    """25 LFW people enrolled from five photos each, against every other LFW person."""
    people = celebrities()[:25]
    for photos in people:
        camop("enroll", photos[0].parent.name, *photos[:ENROLLED])
    folders = {photos[0].parent for photos in people}
    known = [photo for photos in people for photo in photos[ENROLLED:]]
    others = [photo for photo in sorted(dataset("lfw").glob("*/*.jpg")) if photo.parent not in folders]
    heading("Photos", "Count", "Named rightly", "Named wrongly", "Can't tell")
    for label, files in (("of the enrolled", known), ("of strangers", others)):
        found = [face or {"name": None, "clear": False} for face in subjects(camop("identify", *files).lines)]
        right = sum(face["name"] == file.parent.name for face, file in zip(found, files, strict=True))
        named, unclear = sum(bool(face["name"]) for face in found), sum(not face["clear"] for face in found)
        row(label, (len(files), right, named - right, unclear), 0)


def fairness(_: Path) -> None:
    """False accepts in 10,000 pairs within groups of UTKFace, at the thresholds for a pair and for a name."""
    recognizer = FaceEngine().recognizer
    # Infants of the other folds helped to find the nuisance.
    everyone = [f for f in faces.utkface() if recognizer.usable(f.portrait) and (f.age > 3 or not f.fold)]
    adults = [face for face in everyone if face.age >= 13]
    ages = ((0, 3), (4, 12), (13, 29), (30, 59), (60, 120))
    groups = {f"aged {low} to {high}": [f for f in everyone if low <= f.age <= high] for low, high in ages}
    groups |= {"13 and over": adults}
    groups |= {name: [f for f in adults if f.female == i] for i, name in enumerate(("male", "female"))}
    for i, name in enumerate(("White", "Black", "Asian", "Indian", "other")):
        groups[name] = [face for face in adults if face.group == i]
    heading(
        "Group",
        "Faces",
        "At `same`, undiscounted",
        "At `same`",
        "At `known`",
        "At `known`, less likely duplicates",
    )
    for name, group in groups.items():
        embeddings = np.array([face.portrait.embedding for face in group])
        pairs = np.triu_indices(len(group), 1)
        raw, scores = (
            (embeddings @ embeddings.T)[pairs],
            recognizer.similarity_to(embeddings)(embeddings)[pairs],
        )
        above = (scores >= recognizer.same, scores >= recognizer.known)
        distinct = above[1] & (raw < faces.ONE_PERSON)
        row(
            f"{name} | {len(group)}",
            (10_000 * part.mean() for part in (raw >= recognizer.same, *above, distinct)),
            1,
        )


def describe(_: Path) -> None:
    """`detect --describe` on the held-out people of UTKFace and GENKI-4K."""
    aged, smiling = (
        [face for face in labelled if face.fold == 0] for labelled in (faces.utkface(), faces.genki())
    )
    lines = camop("detect", "--describe", "--cropped", *(face.file for face in aged)).lines
    guesses = [(face, line["faces"][0]) for face, line in zip(aged, lines, strict=True)]
    off = np.mean([abs(guess["age"] - face.age) for face, guess in guesses])
    print(f"age: {off:.2f} years off, in {len(aged)} faces")
    right = [(guess["gender"] == "female") == face.female for face, guess in guesses if face.age >= 13]
    print(f"gender: {np.mean(right):.1%} of {len(right)}")
    lines = camop("detect", "--describe", *(face.file for face in smiling)).lines
    largest = [max(line["faces"], key=lambda face: face["box"][2]) for line in lines]
    right = [(guess["smile"] >= 0.5) == face.smile for face, guess in zip(smiling, largest, strict=True)]
    print(f"smile: {np.mean(right):.1%} of {len(right)}")

    plain, describer, spent = FaceEngine().recognizer, FaceEngine().describer, []
    for face in aged:
        start = time.process_time()
        plain.embed(face.portrait.crop)
        middle = time.process_time()
        describer(describer.recognizer.embed(face.portrait.crop))
        spent.append(time.process_time() - middle - (middle - start))
    print(f"{1000 * np.median(spent):.2f} ms a face on top of the embedding")


def search(_: Path) -> None:
    """The ten likest of 100,000 enrolled faces."""
    embeddings = crowd(1000, 100)
    searching, times = Search(Gallery(), FaceEngine().recognizer), []
    for number in range(0, len(embeddings), 2000):
        start = time.perf_counter()
        hits = list(islice(searching.like(AlignedFace(np.empty(0), embeddings[number], 1)), 10))
        times.append(time.perf_counter() - start)
        assert hits[0].file == f"{number // 100}-{number % 100}.jpg"
    print(
        f"a search: {1000 * np.median(times):.1f} ms; the slowest after the first {1000 * max(times[1:]):.1f}"
    )
    print(f"`camop search`, which reads them all first: {camop('search', celebrities()[0][0]).wall:.2f} s")
