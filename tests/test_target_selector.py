"""Whom to follow, and whom to believe."""

import numpy as np

from camop.core.geometry import Box
from camop.core.optics import Angles
from camop.core.zones import Zone
from camop.follow.target_selector import Mode, TargetSelector
from camop.people.matcher import Matcher
from camop.tracking.identity import Identifier, Identity, Verdict
from camop.tracking.scene import Sighting
from camop.vision.recognizer import AlignedFace, NeuralRecognizer


def face(track, pan, name=None, size=3):
    return Sighting(track, Box(300 + 10 * pan, 100, 30, 40), Angles(pan, 0), size, name)


def targets(selector, frames):
    chosen = [selector.choose(index / 10, faces) for index, faces in enumerate(frames)]
    return [target and target.track for target in chosen]


def test_the_unknown_and_other_enrolled_people_are_never_the_presenter():
    assert (
        targets(TargetSelector(Mode.PRESENTER, ["Ada"]), [[face(1, 0), face(2, 9, "Bo")]] * 20) == [None] * 20
    )


def test_a_higher_priority_takes_over_but_not_for_a_glimpse():
    bo, ada = face(1, 0, "Bo"), face(2, 20, "Ada")
    frames = [[bo]] * 3 + [[bo, ada]] * 5 + [[bo]] * 3 + [[bo, ada]] * 20 + [[bo]]
    chosen = targets(TargetSelector(Mode.PRESENTER, ["Ada", "Bo"]), frames)
    assert set(chosen[:20]) == {1}
    assert chosen[-2:] == [2, 1]


def test_a_poster_is_remembered_after_the_presenter_has_left():
    selector = TargetSelector(Mode.PRESENTER, ["Ada"])
    frames = [[face(1, 0, "Ada")], [face(1, 2, "Ada"), face(2, 20, "Ada")], [], [face(3, 20.5, "Ada")]]
    assert targets(selector, [*frames, [face(3, 20.5, "Ada"), face(4, -20, "Ada")]]) == [1, 1, None, None, 4]
    assert [zone.holds(Angles(20, 0)) for zone in selector.ignored] == [True]


def test_of_two_matches_it_waits_for_the_one_that_moves():
    frames = [[face(1, 20, "Ada"), face(2, max(i - 5, 0) / 2, "Ada")] for i in range(10)]
    assert targets(TargetSelector(Mode.PRESENTER, ["Ada"]), frames) == [None] * 6 + [2] * 4


def test_a_poster_picked_first_gives_way_to_someone_who_walks():
    frames = [[face(1, 20, "Ada")]] + [[face(1, 20, "Ada"), face(2, -30 + 2 * i, "Ada")] for i in range(20)]
    selector = TargetSelector(Mode.PRESENTER, ["Ada"])
    assert targets(selector, frames)[-5:] == [2] * 5
    assert [zone.holds(Angles(20, 0)) for zone in selector.ignored] == [True]


def test_nobody_is_picked_in_an_ignore_zone_but_the_target_may_cross_it():
    selector = TargetSelector(Mode.ANYONE, ignore=[Zone(10, 20, -5, 5)])
    assert targets(selector, [[face(1, pan)] for pan in (15, 8, 15)]) == [None, 1, 1]


def test_the_group_is_framed_by_its_middle():
    target = TargetSelector(Mode.GROUP).choose(0, [face(1, -10), face(2, -8), face(3, 20)])
    assert (target.angles.pan, target.box.w) == (5, 330)


def look(degrees, quality=0.9):
    """A face so many degrees from the enrolled one, in the embedding's space."""
    return AlignedFace(
        None, np.pad([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], (0, 510)), quality
    )


def identifier():
    return Identifier(Matcher(NeuralRecognizer(), {"Ada": [look(0).embedding]}))


def named_after(judge, looks):
    identity = Identity()
    for portrait in looks:
        judge.learn(identity, portrait)
    return identity.name


def test_weak_evidence_adds_up_but_a_lookalike_or_junk_never_does():
    assert named_after(identifier(), [look(65)]) is None
    assert named_after(identifier(), [look(65)] * 4) == "Ada"
    assert named_after(identifier(), [look(68)] * 500) is None
    assert named_after(identifier(), [look(0, quality=0.6)] * 500) is None


def test_todays_look_helps_but_cannot_drift_onto_a_guest():
    judge = identifier()
    assert named_after(judge, [look(72)]) is None
    verdicts = [judge.judge(Identity("Ada"), look(degrees), contested=False) for degrees in range(0, 100, 2)]
    assert named_after(judge, [look(72)]) == "Ada"
    assert verdicts[-10:] == [Verdict.OTHER] * 10
    assert named_after(judge, [look(85)] * 50) is None


def test_a_lookalike_seen_beside_the_presenter_never_takes_their_place():
    judge, lookalike, twin = identifier(), Identity(), look(65)
    assert judge.judge(Identity("Ada"), twin, contested=True) is Verdict.SAME
    assert judge.judge(Identity("Ada", usual=0.8), twin, contested=True) is Verdict.UNSURE
    judge.learn(lookalike, twin)
    judge.seen_beside("Ada", lookalike)
    assert judge.judge(Identity("Ada"), twin, contested=False) is Verdict.OTHER
    assert named_after(judge, [twin] * 50) is None
    assert named_after(judge, [look(-20)]) == "Ada"
