"""camop.api, beyond what its examples show."""

import os

import cv2
import numpy as np
import pytest
from footage import TIMES, story, video
from pictures import CAMERAMAN, COLLINS, HOPPER, scene, variant

from camop.api import Camop, CamopError
from camop.media.stills import read_image


def test_arrays_and_files_give_the_same(tmp_path):
    camop, flipped_twice = Camop(), read_image(HOPPER)[..., ::-1].copy()[..., ::-1]
    (face,) = camop.detect(flipped_twice)
    assert camop.detect(HOPPER) == [face]
    assert np.array_equal(camop.embed(HOPPER), camop.embed(flipped_twice, face))
    assert camop.describe(HOPPER) == camop.describe(flipped_twice, face)
    assert [camop.verify(HOPPER, other).same for other in (variant(HOPPER), COLLINS)] == [True, False]


def test_it_keeps_up_with_the_gallery(camop):
    library, pair = Camop(), scene((HOPPER, 150, 200), (COLLINS, 450, 200))

    def names():
        return {found.name for found in library.identify(pair)}

    assert (library.enroll("Grace", HOPPER), names()) == (1, {"Grace", None})
    camop("enroll", "Eileen", COLLINS)
    assert (library.people(), names()) == (["Grace", "Eileen"], {"Grace", "Eileen"})
    assert not library.verify(CAMERAMAN, name="eileen").same
    assert (library.forget("Grace"), names()) == ([], {"Eileen", None})


def test_indexing_leaves_the_callers_process_as_it_was(tmp_path):
    library, forks, threads = Camop(threads=2), [], cv2.getNumThreads()
    os.register_at_fork(before=lambda: forks.append(1))
    outcomes = library.index(video(tmp_path / "talk.mp4", story()), HOPPER)
    assert ([it.state for it in outcomes], forks, cv2.getNumThreads()) == (["indexed"] * 2, [], threads)
    assert len(library.find(COLLINS)) == len(TIMES[COLLINS])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda camop: camop.detect(np.zeros((9, 9))), "uint8 RGB"),
        (lambda camop: camop.embed(scene()), "no face"),
        (lambda camop: camop.enroll("Ada", "gone.jpg"), "gone.jpg"),
        (lambda camop: camop.track(HOPPER, "Nobody"), "Nobody called"),
        (lambda camop: camop.find("Ada"), "Nothing is indexed"),
        (lambda camop: list(camop.speakers("gone.mp4")), "gone.mp4"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(CamopError, match=words):
        call(Camop())
