"""Pulse against contact sensors, known pulses and photographs."""

import csv
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.signal import butter, filtfilt

from camop.core.geometry import Array, Box
from camop.core.optics import View
from camop.follow.pipeline import Pipeline
from camop.follow.target_selector import Mode, TargetSelector
from camop.media.video import read_video
from camop.people.matcher import Matcher
from camop.signals.pulse.readings import RateTrackers
from camop.signals.pulse.trace import is_trace
from camop.signals.stabilizer import Stabilizer
from camop.vision.close_looks import around
from camop.vision.engine import FaceEngine
from camop.vision.face import main_face
from camop.vision.neural_detector import NeuralDetector
from tools.bench.shell import camop, heading, row
from tools.bench.signals_panels import panel
from tools.bench.signals_speech import speakers, turning
from tools.bench.signals_takes import peak_rate, pulsing, stills
from tools.bench.videos import to_and_fro
from tools.dataset import dataset
from tools.rigs.filming import Subject, Take, sine, write_video

RATE = 30
SCORED_CLIPS = (
    "grid/s26/bgbsza.mpg",
    "grid/s26/lwwx5p.mpg",
    "video/signers/c_book.mkv",
    "video/signers/d_night.mkv",
)
PILZ_LATE = 1.25  # seconds by which its finger's wave best matches its face's
Rate = Callable[[float, float], float]  # from a window's start and end


def _rate_of(times: Array, wave: Array, slowest: float = 40, fastest: float = 200) -> Rate:
    return lambda start, end: peak_rate(
        np.interp(np.arange(start, end, 1 / RATE), times, wave), RATE, slowest, fastest
    )


def plain_pos(trace: Array) -> Rate:
    """As published: 1.6 s pieces, overlapped, added and band-passed. `trace` has rows of t, r, g, b."""
    times = np.arange(0, trace[-1, 0], 1 / RATE)
    colours = np.array([np.interp(times, trace[:, 0], colour) for colour in trace[:, 1:4].T])
    wave, span = np.zeros(len(times)), round(1.6 * RATE)
    for start in range(len(times) - span + 1):
        piece = colours[:, start : start + span]
        first, second = np.array([(0, 1, -1), (-2, 1, 1)]) @ (piece / piece.mean(axis=1, keepdims=True))
        mixed = first + first.std() / (second.std() + 1e-12) * second
        wave[start : start + span] += mixed - mixed.mean()
    return _rate_of(times, filtfilt(*butter(3, (0.7, 3.5), "bandpass", fs=RATE), wave))


def box_trace(video: Path) -> Array:
    """The mean colour of the middle of the detector's box, smoothed, in every frame."""
    detector, box, rows = NeuralDetector(), None, []
    for frame in read_video(video):
        image = frame.image
        faces = detector.look(image, around(box, 2.3, 64), 0.35) if box else detector.detect(image)
        if face := main_face(faces, Box.of(image)):
            box = Box(*(0.8 * np.array(box or face.box) + 0.2 * np.array(face.box)))
        if box:
            x, y, w, h = (max(round(value), 0) for value in Box.around(box.centre, 0.7 * box.w, 0.8 * box.h))
            rows.append((frame.time, *image[y : y + h, x : x + w].mean(axis=(0, 1))))
    return np.array(rows)


def _errors(readings: list[Any], truth: Rate, baseline: Rate) -> list[tuple[float, float]]:
    """Ours, which is NaN when refused, and the baseline's."""
    windows = [(it["bpm"] or np.nan, it["start"], it["end"]) for it in readings]
    return [(abs(bpm - truth(*span)), abs(baseline(*span) - truth(*span))) for bpm, *span in windows]


def _row(label: str, errors: list[tuple[float, float]]) -> None:
    ours, plain = np.array(errors).T
    answered = np.isfinite(ours)
    shared = (ours[answered].mean(), plain[answered].mean()) if answered.any() else (np.nan, np.nan)
    row(f"{label} | {len(ours)}", (100 * answered.mean(), *shared, plain.mean()), 2)


def _heading(first: str) -> None:
    heading(first, "windows", "answered, %", "error, bpm", "plain POS, same windows", "plain POS, all")


def _table(path: Path) -> Array:
    return np.loadtxt(path, delimiter=",", skiprows=1)


def pulse_contact(scratch: Path) -> None:
    """Against a finger's sensor, in 10 s windows; and traces too noisy to read."""
    pilz, ubfc = dataset("pulse/pilz"), dataset("pulse/ubfc_trace.csv")
    finger, trace = _table(pilz / "ppg.csv"), _table(ubfc)
    _heading("recording")
    for path in (pilz / "face_88x96.mkv", pilz / "rgb.csv"):
        readings, baseline = camop("pulse", path).lines, plain_pos(_table(pilz / "rgb.csv"))
        for late, label in ((0, path.name), (PILZ_LATE, "the same, with the clocks aligned")):
            _row(label, _errors(readings, _rate_of(finger[:, 0] - late, finger[:, 1]), baseline))
    _row(ubfc.name, _errors(camop("pulse", ubfc).lines, _rate_of(trace[:, 0], trace[:, 4]), plain_pos(trace)))
    print(
        "\nmit_face.mp4:",
        *(it["bpm"] or it["reason"] for it in camop("pulse", dataset("pulse/mit_face.mp4")).lines),
    )
    noisy, misses = dataset("pulse/too_noisy"), []
    for truth in csv.DictReader((noisy / "truth.csv").read_text().splitlines()):
        readings = camop("pulse", noisy / truth["file"]).lines
        misses += [abs((it["bpm"] or np.nan) - float(truth["mean_hr"])) for it in readings]
    refused, wrong = np.isnan(misses).sum(), np.greater(misses, 5).sum()
    print(f"too_noisy: of {len(misses)} windows, {refused} are refused and {wrong} are over 5 bpm off.")


def pulse_added(scratch: Path) -> None:
    """Real clips with a known pulse of 45 to 180 bpm added."""
    errors: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for video in (video for seed in (4000, 6000, 8000) for video in pulsing(scratch, SCORED_CLIPS, seed)):
        times = np.arange(0, 30, 1 / RATE)
        truth = _rate_of(times, np.array([*map(video.truth, times)]), 0.75 * video.bpm, 1.3 * video.bpm)
        readings = [it for it in camop("pulse", video.path).lines if it["end"] - it["start"] > 6]
        found = _errors(readings, truth, plain_pos(box_trace(video.path)))
        for group in (video.condition, video.clip, "all"):
            errors[group] += found
        video.path.unlink()
    _heading("videos")
    for group in sorted(errors, key=lambda group: (group == "all", "/" in group)):
        _row(group, errors[group])
    answered = np.array([ours for ours, _ in errors["all"] if np.isfinite(ours)])
    print(
        f"\nMedian {np.median(answered):.2f}; over 25 bpm off in {(answered > 25).sum()} of {len(answered)}."
    )


def pulse_stills(scratch: Path) -> None:
    """50 videos of photographs, with noise, movement, flicker and compression."""
    reasons: dict[str, int] = defaultdict(int)
    for path in stills(scratch, 50, 3000):
        for reading in camop("pulse", path).lines:
            reasons[reading["reason"] or "GIVEN A RATE"] += 1
        path.unlink()
    heading("outcome", "windows")
    for reason, count in sorted(reasons.items(), key=lambda item: -item[1]):
        row(reason, [count], 0)


def signals_speed(scratch: Path) -> None:
    """The commands, start-up included, at their best of three; and what pulse adds to a frame."""
    videos = [dataset("pulse/mit_face.mp4"), dataset("pulse/pilz/face_88x96.mkv")]
    subject = Subject.of(to_and_fro(dataset(SCORED_CLIPS[0]), 75), NeuralDetector())
    for size in ((640, 480), (1280, 720)):
        frames = (
            (at, cv2.resize(image, size[1:] * 2))
            for at, image in Take(60, pulse=sine(72, 0.01)).frames(subject)
        )
        wide = ((at, cv2.copyMakeBorder(image, 0, 0, 0, size[0] - size[1], 0)) for at, image in frames)
        videos.append(write_video(scratch / f"{size[0]}x{size[1]}.mp4", wide, 18))
    panel(talk := scratch / "three faces.mp4", "s26", "mouth", "face", 10, np.random.default_rng(0))
    runs = [("pulse", path) for path in (*videos, dataset("pulse/ubfc_trace.csv"))]
    heading("command", "input, s", "wall, s", "CPU, s", "times real time")
    for command, path in (*runs, ("speakers", dataset(SCORED_CLIPS[0])), ("speakers", talk)):
        best = min((camop(command, path) for _ in range(3)), key=lambda run: run.wall)
        seconds = _table(path)[-1, 0] if is_trace(path) else max(frame.time for frame in read_video(path))
        row(f"{command} {path.name}", (seconds, best.wall, best.cpu, seconds / best.wall), 1)
    print(f"\nPulse adds {1000 * _added_cost(videos[2]):.2f} ms of CPU a frame to tracking one face.")


def _added_cost(video: Path) -> float:
    cv2.setNumThreads(1)
    engine = FaceEngine()
    pipeline, steadier, rate_trackers, costs = (
        Pipeline(engine.detector, None, Matcher(engine.recognizer, {}), TargetSelector(Mode.ANYONE)),
        Stabilizer(),
        RateTrackers(),
        [],
    )
    for frame in read_video(video, threads=1):
        faces, start = pipeline.see(frame, frame.time, View.fixed(frame.image)).faces, time.thread_time()
        rate_trackers.add(frame.time, steadier.hold(frame.image, frame.time, faces), frame.key)
        costs.append(time.thread_time() - start)
    return float(np.mean(costs[10 * RATE :]))


BENCHMARKS = (pulse_contact, pulse_added, pulse_stills, speakers, turning, signals_speed)
