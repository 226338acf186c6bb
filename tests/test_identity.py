"""Tracking and naming as plain logic: made-up detections in, names out."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from camop.core.geometry import Box
from camop.core.optics import Lens, View
from camop.people.matcher import Matcher
from camop.tracking.association import NEWCOMER, cost, links
from camop.tracking.detection import Detection
from camop.tracking.identity import Identifier
from camop.tracking.tracker import Tracker
from camop.vision.body import Body, head_of
from camop.vision.recognizer import AlignedFace, NeuralRecognizer

VIEW = View(Lens(1280, 720))
RED, BLUE, GREEN = np.eye(128)[:3]


def look(degrees, quality=0.9):
    """A face so many degrees from the enrolled one, in the embedding's space."""
    return AlignedFace(
        None, np.pad([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))], (0, 510)), quality
    )


def body(x, clothes=None, score=0.8):
    place = Box.around((x, 200), 30, 38)
    return Detection(place, Body(Box(x - 45, 170, 90, 330), head_of(place), score), appearance=clothes)


class Room:
    def __init__(self):
        self.tracker, self.time = Tracker(), 0.0
        self.identifier = Identifier(Matcher(NeuralRecognizer(), {"Ada": [look(0).embedding]}))

    def step(self, *people, shown=1.0):
        """Each is x, clothes, and a face or None. Gives what is known of each."""
        self.time += 0.1
        tracker, identifier = self.tracker, self.identifier
        detections = [body(x, clothes) for x, clothes, _ in people]
        tracker.predict(self.time, VIEW)
        found = {
            track.detection: track
            for track in tracker.update(detections, self.time, VIEW, list(tracker.tracks))
        }
        for track in found.values():
            identifier.link(track)
        for detection, (*_, face) in zip(detections, people, strict=True):
            if face:
                identifier.see_face(found[detection], face, shown, whole=True)
        identifier.settle(tracker.tracks, self.time, None)
        return [identifier.identities[found[it]].name if it in found else None for it in detections]

    def stay(self, seconds, *people, **options):
        return [self.step(*people, **options) for _ in range(round(10 * seconds))][-1]

    def named_after(self, faces, **options):
        """By someone new, whose clothes are not seen."""
        self.stay(4)
        return [self.step((600, None, face), **options) for face in faces][-1][0]


def test_weak_evidence_adds_up_but_a_lookalike_junk_or_a_tiny_face_never_does():
    assert Room().named_after([look(65)]) is None
    assert Room().named_after([look(65)] * 4) == "Ada"
    assert Room().named_after([look(68)] * 500) is None
    assert Room().named_after([look(0, quality=0.6)] * 500) is None
    assert Room().named_after([look(55)] * 500, shown=0.1) is None


def test_todays_look_helps_but_cannot_drift_onto_a_guest():
    room = Room()
    assert room.named_after([look(72)]) is None
    names = [room.step((600, None, look(degrees)))[0] for degrees in range(0, 100, 2)]
    assert (names[0], names[-10:]) == ("Ada", [None] * 10)
    assert room.named_after([look(72)]) == "Ada"
    assert room.named_after([look(85)] * 50) is None


def test_a_lookalike_seen_beside_the_presenter_never_takes_their_place():
    room = Room()
    room.step((300, None, look(-20)))
    assert room.stay(2, (300, None, look(-20)), (900, None, look(65))) == ["Ada", None]
    assert room.named_after([look(65)] * 50) is None
    assert room.named_after([look(-20)]) == "Ada"


@pytest.fixture
def known():
    """Ada's face has vouched for her red clothes."""
    (room := Room()).stay(4, (300, RED, look(0)))
    return room


def test_clothes_carry_the_name_through_a_crossing_and_a_return_with_no_face(known):
    names = [known.step((300 + 10 * i, RED, None), (900 - 10 * i, BLUE, None)) for i in range(60) if i != 30]
    assert all(guest is None for _, guest in names)
    assert names[-1] == ["Ada", None]
    known.stay(10)
    assert known.stay(1, (200, GREEN, None), (700, RED, None)) == [None, "Ada"]


def test_clothes_veto_a_weak_face_but_not_a_clear_one(known):
    known.stay(5)
    assert known.stay(3, (700, BLUE, look(64))) == [None]
    known.stay(5)
    assert known.stay(0.3, (700, GREEN, look(10))) == ["Ada"]


def test_of_two_who_cannot_be_told_apart_neither_is_named(known):
    known.stay(5)
    assert known.stay(3, (200, RED, None), (900, RED, None)) == [None, None]


def test_whoever_was_seen_beside_her_is_not_her_even_in_her_clothes(known):
    known.stay(2, (300, RED, look(0)), (900, RED, None))
    assert known.stay(10, (900, RED, None)) == [None]


def test_a_weak_detection_continues_a_track_but_starts_none():
    tracker = Tracker()
    assert tracker.update([body(300, score=0.3)], 0, VIEW, []) == []
    first = tracker.update([body(300)], 0.1, VIEW, [])
    assert tracker.update([body(302, score=0.3)], 0.2, VIEW, first) == first


@given(st.lists(st.floats(100, 300), max_size=6), st.lists(st.floats(100, 300), max_size=6))
def test_links_are_one_to_one_allowed_and_no_worse_than_their_next_best(before, after):
    tracker, detections = Tracker(), list(map(body, after))
    tracker.update(list(map(body, before)), 0, VIEW, [])
    linked = links(tracker.tracks, detections, 0.1)
    assert len({link.track for link in linked}) == len({link.detection for link in linked}) == len(linked)
    assert all(cost(link.track, link.detection, 0.1) < NEWCOMER and link.margin > -1e-9 for link in linked)
