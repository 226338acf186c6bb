"""Whom to follow."""

from camop.core.geometry import Box
from camop.core.optics import Angles
from camop.core.zones import Zone
from camop.follow.target_selector import Mode, TargetSelector
from camop.tracking.scene import Sighting


def face(track, pan, name=None, size=3, **more):
    return Sighting(track, Box(300 + 10 * pan, 100, 30, 40), Angles(pan, 0), size, name, **more)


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


def test_a_track_that_breaks_beside_a_poster_goes_on_in_the_nearest_match():
    poster = face(2, 4, "Ada", lifelike=False)
    frames = [[face(1, 0, "Ada")], [face(1, 0, "Ada"), poster], [poster, face(3, 0.2, "Ada")]]
    assert targets(TargetSelector(Mode.PRESENTER, ["Ada"]), frames) == [1, 1, 3]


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


def test_a_slide_alone_never_turns_the_head_and_whoever_walks_in_does():
    slide, selector = face(1, 20, "Ada", lifelike=False), TargetSelector(Mode.PRESENTER, ["Ada"])
    selector.steering = True
    frames = [[slide]] * 30 + [[slide, face(2, -30 + i, "Ada")] for i in range(5)]
    assert targets(selector, frames) == [None] * 30 + [2] * 5


def test_in_a_recording_a_slide_yields_to_someone_whose_face_is_yet_to_be_read():
    slide = face(1, 20, "Ada", lifelike=False)
    back = [face(2, -30 + i, seen=False, legible=False) for i in range(5)]
    frames = [[slide]] * 2 + [[slide, person] for person in back] + [[slide, face(2, -25, "Ada")]]
    assert targets(TargetSelector(Mode.PRESENTER, ["Ada"]), frames) == [1, 1] + [None] * 5 + [2]


def test_someone_behind_a_desk_is_followed_once_they_stir():
    selector = TargetSelector(Mode.PRESENTER, ["Ada"])
    selector.steering = True
    assert targets(selector, [[face(1, i / 5, "Ada", lifelike=False)] for i in range(12)])[-3:] == [1] * 3


def test_a_learnt_zone_does_not_grow_along_a_walk_and_expires():
    selector = TargetSelector(Mode.PRESENTER, ["Ada"])
    walk = [[face(1, -50 + i / 5, "Ada"), face(2, -30 + i, "Ada")] for i in range(70)]
    targets(selector, [[face(1, -50, "Ada")], *walk])
    assert 0 < max(zone.span for zone in selector.ignored) <= 20
    assert selector.choose(8, [face(3, 30, "Ada")]).track == 3
    selector.choose(400, [])
    assert selector.ignored == ()


def test_with_no_name_it_waits_a_moment_for_its_person_and_then_takes_another():
    first, other = face(1, 0, picked=True), face(2, 20)
    frames = [[face(1, 0), other]] + [[first, other]] * 50 + [[other]] * 5 + [[first, other]] + [[other]] * 22
    chosen = targets(TargetSelector(Mode.ANYONE), frames)
    assert chosen[:57] == [1] * 51 + [None] * 5 + [1]
    assert (chosen[60], chosen[-1]) == (None, 2)
