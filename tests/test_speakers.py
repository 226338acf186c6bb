from functools import cache
from itertools import product
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import COLLINS, HOPPER

from camop.archive.whom import load_pipeline
from camop.core.optics import Lens, View
from camop.follow.step import FrameResult
from camop.follow.target_selector import Mode
from camop.media import microphone
from camop.media.frame import Frame
from camop.ptz.mount import Calibration
from camop.service.live_signals import LiveSignals
from camop.signals.speech import segments
from camop.signals.speech.av_matcher import likeliest_path
from camop.signals.speech.segments import read_speakers
from camop.signals.speech.vad import RATE
from camop.sim.camera import Hardware
from camop.sim.conversation import STEP, Conversation
from camop.sim.runner import Plan, Runner
from camop.sim.scenarios import SCENARIOS, Script, Turn
from camop.sim.sprites import UNIT, Sprite
from camop.sim.talking_face import mouthing
from camop.sim.walking import Walker
from camop.vision.neural_detector import NeuralDetector
from tools.rigs.filming import write_video

SECONDS = 5
TURNS = (Turn(0, 0.4, 2.2), Turn(1, 2.8, 4.8))
HEAD = np.s_[16:176, 48:208]


@cache
def talk(*turns, seed=0):
    detector = NeuralDetector()
    figures = [Sprite.load(portrait, detector) for portrait in (COLLINS, HOPPER)]
    return Conversation(Script(SECONDS, None, turns=list(turns)), figures, detector, seed)


def frames(left, right):
    pairs = zip(left.figures[0].pictures, right.figures[1].pictures, strict=True)
    return [(step * STEP, np.hstack([it[HEAD] for it in pair])) for step, pair in enumerate(pairs)]


def spoken(path):
    return [(int(it.box.centre[0] // 160), it.start, it.end) for it in read_speakers(path)]


def are_the_turns(found, slack=0.3):
    return np.ravel(found) == pytest.approx(np.ravel([turn[:3] for turn in TURNS]), abs=slack)


def test_speakers_are_named_and_their_times_are_indexed(camop, enrolled, tmp_path):
    video = write_video(
        tmp_path / "討論.MP4", frames(talk(*TURNS), talk(*TURNS)), 20, sound=talk(*TURNS).sound
    )
    assert camop("index", video).status == 0
    first, second = camop("speakers", video, "--json").lines
    assert (first["name"], second["name"], first["sound"]) == ("Eileen", None, True)
    assert are_the_turns([(it["box"][0] // 160, it["start"], it["end"]) for it in (first, second)])
    (found,) = camop("find", "Eileen", "--speaking", "--json").lines
    assert found["end"] == pytest.approx(first["end"], abs=0.6)


def test_of_two_moving_mouths_the_one_that_fits_the_sound_speaks(tmp_path):
    heard, mimed = talk(Turn(1, 0.4, 4.6)), talk(Turn(0, 0.4, 4.6), seed=1)
    found = spoken(write_video(tmp_path / "both.mp4", frames(mimed, heard), 20, sound=heard.sound))
    assert np.ravel(found) == pytest.approx([1, 0.4, 4.6], abs=0.3)


@pytest.mark.parametrize("heard", [True, False])
def test_chewing_and_smiling_are_not_speech(tmp_path, heard):
    stills = [figure.pictures[0] for figure in talk(*TURNS).figures]
    mouths = [np.mean(NeuralDetector().detect(still)[0].landmarks[3:], axis=0) - (48, 16) for still in stills]
    pictures = []
    for time in np.arange(0, 3, STEP):
        shapes = (0.3 + 0.3 * np.sin(9 * time), 0), (0.1, 0.7 + 0.7 * np.sin(3 * time))
        heads = (
            mouthing(it[HEAD], at, UNIT, *shape) for it, at, shape in zip(stills, mouths, shapes, strict=True)
        )
        pictures.append((time, np.hstack(list(heads))))
    assert not spoken(
        write_video(tmp_path / "off.mp4", pictures, 20, sound=talk(*TURNS).sound if heard else None)
    )


@pytest.mark.parametrize("sound", [None, np.zeros(SECONDS * RATE)], ids=["no track", "a silent track"])
def test_with_no_sound_the_lips_decide_and_it_says_so(tmp_path, sound):
    notes = []
    video = write_video(tmp_path / "mute.mp4", frames(talk(*TURNS), talk(*TURNS)), 20, sound=sound)
    found = list(read_speakers(video, note=notes.append))
    assert are_the_turns([(it.box.x // 160, it.start, it.end) for it in found], 0.45)
    assert not any(it.sound or it.confidence > 0.5 for it in found) and "less sure" in notes[0]


def test_a_gap_of_months_in_the_pictures_is_stepped_over(camop, tmp_path):
    gap, pictures = 3e7, frames(talk(*TURNS), talk(*TURNS))
    video = write_video(
        tmp_path / "gap.mkv", [(time + gap * (time > 2.5), it) for time, it in pictures], 20, 25
    )
    found = [(seat, start % gap, end % gap) for seat, start, end in spoken(video)]
    assert are_the_turns(found, 0.45)
    assert camop("index", video, "--json").lines[0]["seconds"] == pytest.approx(gap + SECONDS, abs=0.2)


def test_late_sound_lost_frames_and_the_joins_of_a_long_video_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "BLOCK", 1.0)
    monkeypatch.setattr(segments, "CONTEXT", 1.5)
    pictures = [
        (time + 2, it) for step, (time, it) in enumerate(frames(talk(*TURNS), talk(*TURNS))) if step % 7 != 3
    ]
    sound = talk(*TURNS).between(0.35, SECONDS)
    assert are_the_turns(
        spoken(write_video(tmp_path / "late.mkv", pictures, 20, sound=sound, sound_from=2.35))
    )


@given(st.integers(0, 10**6))
def test_no_path_beats_the_likeliest(seed):
    random = np.random.default_rng(seed)
    gains, entries, changes = random.normal(size=(4, 3)), random.random(3), random.random(4)

    def worth(path):
        prices = [entries[path[i]] + changes[i] for i in range(1, 4) if path[i] != path[i - 1]]
        return gains[range(4), list(path)].sum() - entries[path[0]] - sum(prices)

    assert worth(likeliest_path(gains, entries, changes)) == pytest.approx(
        max(map(worth, product(range(3), repeat=4)))
    )


def test_the_appliance_gives_the_floor_by_its_microphone():
    pipeline, sides, said = load_pipeline(Mode.SPEAKER, (), None, 1, print), [], talk(*TURNS)
    live_signals, view = LiveSignals(pipeline.selector), View(Lens(320, 160))
    for time, image in frames(said, said):
        sound = said.between(time, time + STEP).repeat(microphone.RATE // RATE).astype(np.float32)
        live_signals.hear(microphone.Chunk(time, np.array([sound, sound])))
        scene = pipeline.see(frame := Frame(image, time), time, view)
        live_signals.watch(FrameResult(frame, view, scene, time))
        sides.append(round(scene.target.box.centre[0] / 80))
    assert [sides[round(time / STEP)] for time in (0.4, 1.4, 2.8, 3.8)] == [2, 1, 1, 3]
    assert live_signals.floor.by_sound and not live_signals.pulse_on


def test_the_camera_turns_to_a_new_speaker_and_not_to_an_aside(cast, monkeypatch):
    def panel(random):
        first, second = (Walker(Random(0), bearing, 1.3, 0.1, 0.01).until(7) for bearing in (-10, 10))
        turns = [Turn(0, 0.3, 3), Turn(1, 3.1, 3.45, True), Turn(0, 3.55, 5), Turn(1, 5.3, 7)]
        return Script(7, first, [second], sensor=(640, 360), turns=turns)

    monkeypatch.setitem(SCENARIOS, "panel", panel)
    log = Runner(Plan("panel", hardware=Hardware("stepper", 20), calibration=Calibration()), cast).run()
    scores = log.scores()
    assert scores["turn_s"] < 1 and scores["wrong_person_s"] == 0
    assert log.rows[-1].pose.pan == pytest.approx(10, abs=2.5)
