"""enroll, people and forget."""

import sqlite3
from contextlib import closing

import pytest
from pictures import CAMERAMAN, COLLINS, HOPPER, film, save, scene, variant

from camop.people.gallery import Gallery
from camop.people.matcher import Matcher
from camop.vision.recognizer import NeuralRecognizer

PAIR = ((HOPPER, 150, 200), (COLLINS, 450, 200))


def names_in(camop, photo):
    return [face["name"] for face in camop("identify", photo, "--json").lines[0]["faces"]]


@pytest.mark.parametrize("name", ["Žofie 李", "'); DROP TABLE people; --", "[bold]../x"])
def test_a_person_is_enrolled_listed_and_wholly_forgotten(camop, home, name):
    assert camop("enroll", name, COLLINS).status == 0
    assert camop("people", "--json").lines == [{"name": name, "faces": 1}]
    assert (home / "gallery.sqlite").stat().st_mode & 0o077 == 0
    assert camop("forget", name).status == 0
    assert camop("people", "--json").lines == []
    left = b"".join(file.read_bytes() for file in home.iterdir())
    assert name.encode() not in left
    assert b"\x89PNG" not in left
    assert camop("forget", name).refused("Nobody called")


def test_bad_material_is_refused_and_the_gallery_is_unchanged(camop, tmp_path, home):
    camop("enroll", "Tom", CAMERAMAN)
    before = (home / "gallery.sqlite").read_bytes()
    (tmp_path / "notes.txt").write_text("hello")
    (tmp_path / "empty").mkdir()
    assert camop("enroll", "Eileen", "notes.txt").refused("not a picture")
    assert camop("enroll", "Eileen", "empty").refused("no photos")
    assert camop("enroll", "Eileen", save(tmp_path / "wall.png", scene())).refused("no clear face")
    assert camop("enroll", "Eileen", save(tmp_path / "pair.png", scene(*PAIR))).refused(
        "more than one person"
    )
    assert camop("enroll", "Eileen", COLLINS, HOPPER).refused("more than one person")
    assert camop("enroll", "Eileen", film(tmp_path / "duo.mp4", [scene(*PAIR)] * 30)).refused("more than one")
    turns = [scene((COLLINS, 320, 200))] * 60 + [scene((HOPPER, 320, 200))] * 42
    assert camop("enroll", "Eileen", film(tmp_path / "turns.mp4", turns)).refused("more than one")
    assert camop("enroll", " ", COLLINS).refused("name")
    assert (home / "gallery.sqlite").read_bytes() == before


def test_the_person_common_to_a_folder_is_taken(camop, tmp_path):
    save(tmp_path / "album" / "pair.png", scene(*PAIR))
    save(tmp_path / "album" / "trip" / "other pair.JPG", scene((COLLINS, 150, 200), (CAMERAMAN, 450, 200)))
    (tmp_path / "album" / "Thumbs.db").write_text("stray")
    (tmp_path / "album" / "._pair.png").write_text("stray")
    result = camop("enroll", "Eileen", "album")
    assert (result.status, result.err.count("skipped")) == (0, 2)
    assert [names_in(camop, photo) for photo in (COLLINS, HOPPER, CAMERAMAN)] == [["Eileen"], [None], [None]]


def test_a_video_gives_a_few_varied_faces_of_its_main_person(camop, tmp_path):
    frames = [
        scene((COLLINS, 200 + i, 200), *[(HOPPER, 500, 200)] * (i < 40), face=40 + i // 3) for i in range(120)
    ]
    (line,) = camop("enroll", "Eileen", film(tmp_path / "clip.mp4", frames), "--json").lines
    assert 1 <= line["faces"] < 10
    assert [names_in(camop, photo) for photo in (COLLINS, HOPPER)] == [["Eileen"], [None]]


def test_enrolling_again_adds_only_what_is_new(camop, tmp_path):
    camop("enroll", "Eileen", COLLINS)
    assert camop("enroll", "EILEEN", COLLINS, "--json").lines == [{"name": "Eileen", "added": 0, "faces": 1}]
    pair = save(tmp_path / "pair.png", scene(*PAIR, face=40))
    assert camop("enroll", "Eileen", pair, "--json").lines[0]["added"] == 1
    assert names_in(camop, HOPPER) == [None]
    assert "looks like Eileen" in camop("enroll", "Twin", save(tmp_path / "b.png", variant(COLLINS))).err


def test_one_bad_file_does_not_spoil_the_rest(camop):
    assert camop("enroll", "Eileen", "gone.jpg", COLLINS).refused("gone.jpg")
    assert Gallery().people() == {"Eileen": 1}


def test_a_new_recognizer_needs_no_new_enrolment(camop):
    camop("enroll", "Eileen", COLLINS)
    gallery = Gallery()
    original = gallery.embeddings(NeuralRecognizer().hash)
    gallery.replace_embeddings("an older model", {1: bytes(2048)})
    Matcher.load(gallery, NeuralRecognizer())
    assert gallery.embeddings(NeuralRecognizer().hash) == original


def test_a_damaged_or_newer_gallery_is_left_alone(camop, home):
    path = home / "gallery.sqlite"
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 99")
    assert camop("people").refused("newer camop")
    path.write_bytes(b"junk" * 500)
    assert camop("enroll", "Eileen", COLLINS).refused("damaged")
    assert path.read_bytes() == b"junk" * 500
