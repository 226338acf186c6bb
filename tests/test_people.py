"""Thresholds, verdicts, search, export and import, and eigenfaces."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import CAMERAMAN, COLLINS, HOPPER, save, variant

from camop.media.stills import read_image
from camop.people.enrolment import enrol
from camop.people.gallery import Gallery
from camop.people.matcher import Matcher
from camop.people.thresholds import fit_tail, naming_threshold, threshold
from camop.people.verification import verify_pair
from camop.vision.classic.eigensvm import EigenSvm, inner
from camop.vision.engine import FaceEngine
from camop.vision.recognizer import AlignedFace, NeuralRecognizer

PEOPLE = {"Eileen": COLLINS, "Grace": HOPPER, "Tom": CAMERAMAN}
RECOGNIZER = NeuralRecognizer()


@pytest.fixture
def gallery():
    for name, photo in PEOPLE.items():
        enrol(Gallery(), name, [photo], FaceEngine(), print)
    return Gallery()


def leaning(similarity, quality=0.9):
    """A face with that similarity to the first axis."""
    embedding = np.zeros(512, np.float32)
    embedding[[0, -1]] = similarity, (1 - similarity**2) ** 0.5
    return AlignedFace(None, embedding, quality)


@given(st.integers(1, 10**6), st.floats(1e-8, 1e-2))
def test_ten_times_the_faces_cost_as_much_as_a_tenth_of_the_rate(faces, rate):
    assert threshold(RECOGNIZER, 10 * faces, rate) == pytest.approx(threshold(RECOGNIZER, faces, rate / 10))
    assert naming_threshold(RECOGNIZER, faces, rate / 10) > naming_threshold(RECOGNIZER, faces, rate)
    assert naming_threshold(RECOGNIZER, faces) >= RECOGNIZER.known - 1e-9


def test_a_fitted_tail_gives_its_rate():
    scores = np.random.default_rng(0).exponential(0.03, 1_000_000)
    same, decade = fit_tail(scores)
    assert (same, decade) == pytest.approx((0.03 * np.log(1e4), 0.03 * np.log(10)), rel=0.05)


def test_a_large_gallery_asks_for_more_but_not_of_a_claimed_name():
    crowd = Matcher(RECOGNIZER, {str(i): [axis] * 5 for i, axis in enumerate(np.eye(512)[:500])})
    assert crowd.identify(leaning(0.44)) == (None, pytest.approx(0.44, abs=1e-3), True)
    assert crowd.only("0").identify(leaning(0.44)).name == crowd.identify(leaning(0.6)).name == "0"


def test_poor_faces_and_twins_get_no_guess():
    axis = np.eye(512)[0]
    one, twins = Matcher(RECOGNIZER, {"Ada": [axis]}), Matcher(RECOGNIZER, {"Ada": [axis], "Eve": [axis]})
    asked = (
        (one, leaning(0.9, 0.7)),
        (one, leaning(0.3, 0.78)),
        (twins, leaning(0.9)),
        (one, leaning(0, 0.78)),
    )
    assert [matcher.identify(face)[::2] for matcher, face in asked] == [(None, False)] * 3 + [(None, True)]


def test_two_blurred_strangers_are_not_taken_for_one():
    def blurred(photo):
        crop = FaceEngine().subject(photo).crop
        return RECOGNIZER.embed(
            cv2.resize(cv2.resize(crop, (11, 11), interpolation=cv2.INTER_AREA), (112, 112))
        )

    one, other = (replace(blurred(photo), quality=0.9) for photo in (COLLINS, HOPPER))
    assert one.similarity(other) > RECOGNIZER.same
    assert verify_pair(RECOGNIZER, one, other, 1e-4)[::2] == (False, False)
    assert Matcher(RECOGNIZER, {"Eileen": [one.embedding]}).identify(other).name is None


def test_the_chosen_rate_sets_the_threshold(camop):
    usual, strict = (
        camop("verify", COLLINS, HOPPER, *options, "--json").lines[0]
        for options in ((), ("--false-accepts", "1e-6"))
    )
    assert strict["threshold"] - usual["threshold"] == pytest.approx(2 * RECOGNIZER.decade, abs=1e-3)
    assert camop("verify", COLLINS, HOPPER, "--false-accepts", "0").status == 2


def test_a_folder_stands_for_its_photos(camop, gallery, tmp_path):
    save(tmp_path / "альбом" / "trip" / "one.JPG", variant(HOPPER))
    (tmp_path / "альбом" / "Thumbs.db").touch()
    (line,) = camop("identify", "альбом", "--json").lines
    assert (line["file"], line["faces"][0]["name"]) == ("альбом/trip/one.JPG", "Grace")


def test_search_ranks_by_likeness_and_filters_by_description(camop, gallery, tmp_path):
    photo = save(tmp_path / "again.png", variant(HOPPER))
    first, second = camop("search", photo, "--top", 2, "--json").lines
    assert (first["name"], first["file"]) == ("Grace", str(HOPPER))
    assert first["score"] > 0.6 > second["score"]
    assert [hit["name"] for hit in camop("search", photo, "--smile", "--json").lines] == ["Eileen"]
    assert camop("search", "--age", "0-5", "--json").lines == []
    assert [camop("search", *wrong).status for wrong in ((), ("--age", "50-20"))] == [2, 2]


def test_descriptions_are_stored_only_on_request(camop, gallery):
    model = FaceEngine().describer.hash
    before = camop("search", "--age", "20-110", "--json").lines
    assert (len(before), gallery.descriptions(model)) == (3, [])
    assert camop("search", "--age", "20-110", "--remember", "--json").lines == before
    assert len(gallery.descriptions(model)) == 3
    gallery.forget("Tom")
    assert len(gallery.descriptions(model)) == 2


def test_an_export_is_imported_whole_and_once(camop, gallery, tmp_path, monkeypatch):
    assert camop("export", "two.camop", "grace", "Tom").status == 0
    assert (tmp_path / "two.camop").stat().st_mode & 0o077 == 0
    assert camop("export", "two.camop").refused("exists")
    monkeypatch.setenv("CAMOP_HOME", str(tmp_path / "other"))
    assert [[line["added"] for line in camop("import", "two.camop", "--json").lines] for _ in "12"] == [
        [1, 1],
        [0, 0],
    ]
    assert [Gallery().faces_of(name) for name in PEOPLE] == [
        [],
        gallery.faces_of("Grace"),
        gallery.faces_of("Tom"),
    ]


@pytest.mark.parametrize(
    ("column", "damage"), [("crop", b"\0"), ("embedding", b"\0"), ("embedding", b"\xff" * 2048)], ids=range(3)
)
def test_a_bad_import_changes_nothing(camop, gallery, tmp_path, column, damage):
    camop("export", "all.camop")
    with closing(sqlite3.connect(tmp_path / "all.camop")) as db, db:
        db.execute("UPDATE people SET name = 'New ' || name, key = 'new ' || key")
        db.execute(f"UPDATE faces SET {column} = ? WHERE id = 3", (damage,))
    for file in ("all.camop", HOPPER):
        assert camop("import", file).refused("Export it again")
    assert list(gallery.people()) == list(PEOPLE)


def test_a_gallery_of_format_1_opens_whole(gallery):
    before = [gallery.faces_of(name) for name in PEOPLE]
    with closing(sqlite3.connect(gallery.path)) as db:
        db.executescript(
            "DROP TABLE plain; DROP TABLE heads; DROP TABLE descriptions; DROP INDEX faces_of_model;"
            "PRAGMA user_version = 1"
        )
    assert ([gallery.faces_of(name) for name in PEOPLE], gallery.heads()) == (before, [])


def test_forgetting_reaches_a_damaged_spare_and_drafts_and_lists_recordings(camop, gallery, home):
    gallery.keep_spare()
    spare = home / "gallery.spare.sqlite"
    (home / ".gallery.spare.sqlite.1234.draft").write_bytes(spare.read_bytes())
    spare.write_bytes(b"junk" * 30 + spare.read_bytes())
    (home / "recordings").mkdir()
    (recording := home / "recordings" / "0001_2030-01-01_1200_abcdef.mp4").touch()
    assert camop("forget", "Grace", "--json").lines[0]["recordings"] == [str(recording)]
    assert recording.exists()
    assert not any(b"Grace" in file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_eigenfaces_name_the_best_match_unless_strict(camop, tmp_path):
    for name in ("Eileen", "Grace"):
        enrol(Gallery(), name, [PEOPLE[name]], FaceEngine(), print)
    photos = save(tmp_path / "dim.png", read_image(HOPPER) // 2), CAMERAMAN

    def names(*options):
        lines = camop("identify", "--method", "eigenfaces", *photos, *options, "--json").lines
        return [line["faces"][0]["name"] for line in lines]

    assert names() in (["Grace", "Grace"], ["Grace", "Eileen"])
    assert names("--strict") == ["Grace", None]


def test_compensation_undoes_a_light_from_one_side():
    faces = [(name, inner(FaceEngine().subject(photo).crop)) for name, photo in PEOPLE.items()]
    light = np.geomspace(1, 0.1, 76)[None, :, None]
    plain, compensated = (EigenSvm(faces, compensate=choice) for choice in (False, True))
    for name, face in faces:
        lit = cv2.convertScaleAbs(face * light)
        assert compensated.identify(lit)[0] == name
        assert compensated.identify(lit)[1] > max(0.85, plain.identify(lit)[1])
