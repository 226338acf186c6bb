"""Indexing and finding."""

import os
import shutil
import signal
import subprocess
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from footage import LEFT, RIGHT, TIMES, picture, story, video
from hypothesis import given
from hypothesis import strategies as st
from pictures import COLLINS, HOPPER, save, scene, variant

from camop.archive import groups
from camop.archive.database import index_path, open_index
from camop.archive.erasure import erase, knows
from camop.archive.indexing import index
from camop.archive.query import finder
from camop.archive.simhash import shortlist, sketch
from camop.archive.spans import Span, merged, shared
from camop.archive.speech import store_speech
from camop.core.geometry import Box
from camop.errors import CamopError
from camop.people.gallery import Gallery
from camop.people.matcher import Matcher
from camop.vision.recognizer import NeuralRecognizer
from tools.rigs.box import CAMOP, until
from tools.rigs.indexes import dask_cluster, dump, pieces_done


def indexed(*paths, **options):
    return {Path(it.file).name: it.state for it in index(list(map(str, paths)), threads=1, **options)}


def found(*people, **options):
    with finder() as search:
        return sorted((it.start, it.end) for it in search.find(list(map(str, people)), **options))


def near(times, slack=0.15):
    return [pytest.approx(span, abs=slack) for span in times]


def listed(dismissed=False):
    with finder() as search:
        return groups.groups(search.db, search.matcher, 100, dismissed)


@pytest.fixture(scope="module")
def master(tmp_path_factory):
    return video(tmp_path_factory.mktemp("master") / "story.mp4", story())


@pytest.fixture
def talk(master, tmp_path):
    (tmp_path / "films").mkdir()
    return Path(shutil.copy(master, tmp_path / "films" / "talk.mp4"))


def test_someone_enrolled_after_indexing_is_found_in_a_folder_as_people_keep_them(camop, tmp_path, master):
    folder = tmp_path / "мои видео"
    photo = save(folder / "deep" / "集合 1.JPG", variant(COLLINS))
    shutil.copy(master, folder / "Talk: one.MP4")
    shutil.copy(photo, os.fsdecode(bytes(folder) + b"/caf\xe9.jpg"))
    for stray in ("notes.txt", "._Talk.mp4", "broken.mov"):
        (folder / stray).write_text("no video")
    made = camop("index", "./мои видео/", "--json")
    assert (made.status, len(made.lines)) == (1, 3)
    assert made.err.startswith("./мои видео/broken")
    assert camop("find", "Eileen").refused("Eileen", "camop people")
    camop("enroll", "Eileen", COLLINS)
    lines = camop("find", "eileen", "--json").lines
    assert [line["score"] for line in lines] == sorted((line["score"] for line in lines), reverse=True)
    times = sorted(
        (line["start"], line["end"]) for line in lines if line["file"] == "./мои видео/Talk: one.MP4"
    )
    assert times == near(TIMES[COLLINS])
    assert {line["file"] for line in lines if not line["end"]} == {
        "./мои видео/deep/集合 1.JPG",
        "./мои видео/caf\udce9.jpg",
    }
    assert camop("find", "Eileen", "--min-score", 1, "--json").lines == []
    assert camop("screen-time", "--json").lines == [
        {"name": "Eileen", "seconds": pytest.approx(4, abs=0.2), "appearances": 3, "files": 2}
    ]
    assert index_path().stat().st_mode & 0o777 == 0o600


def test_a_face_that_changes_hands_and_two_people_together(talk):
    indexed(talk)
    assert found(HOPPER) == near(TIMES[HOPPER])
    assert found(HOPPER, COLLINS) == near([(5, 7)])
    assert found(HOPPER, gap=1.5) == near([(3, 7)])
    with open_index() as db:
        assert [time for (time,) in db.execute("SELECT time FROM cuts")] == near([5])


def test_a_small_face_is_followed_back_to_where_it_came_in(tmp_path):
    def moving(number):
        return scene(
            (HOPPER, 100 + 4 * number, 200),
            *[(COLLINS, 1100, 600)] * (number >= 13),
            size=(1280, 720),
            face=30,
        )

    indexed(video(tmp_path / "hall.mp4", [moving(number) for number in range(48)]))
    assert found(COLLINS) == near([(13 / 12, 4)])


def test_every_shot_of_a_second_is_searched_for_small_faces(tmp_path):
    places = [(100, 100), (1150, 600), (640, 360), (1150, 100), (100, 600)]
    shots = [picture(((COLLINS, *it),), 0.6 + 0.4 * (n % 2), (1280, 720), 30) for n, it in enumerate(places)]
    indexed(video(tmp_path / "montage.mp4", [shot for shot in shots for _ in range(8)], 8))
    assert found(COLLINS) == near([(0, 5)])


KINDS = {
    "rotated.mov": lambda images: {"images": [np.rot90(it, -1) for it in images], "rotation": 90},
    "variable.mkv": lambda _: {"kept": lambda number: number < 30 or number % 3 == 0 or number == 83},
    "10-bit.mp4": lambda _: {"pixels": "yuv420p10le"},
    "interlaced.mts": lambda _: {"options": {"flags": "+ildct+ilme"}, "format": "mpegts", "start": 3600},
    "anamorphic.mp4": lambda images: {
        "images": [it[:, ::2] for it in images],
        "sample_aspect_ratio": Fraction(2),
    },
    "prores.mov": lambda _: {"codec": "prores", "pixels": "yuv422p10le"},
    "29.97.avi": lambda _: {
        "images": story(rate=30),
        "rate": Fraction(30000, 1001),
        "codec": "mpeg4",
        "bit_rate": 2_000_000,
    },
    "late.mkv": lambda _: {"start": 50},
    "raw.264": lambda _: {"format": "h264"},
}


@pytest.mark.parametrize("name", KINDS)
def test_video_as_it_is_really_saved(tmp_path, name):
    indexed(video(tmp_path / name, **{"images": story()} | KINDS[name](story())))
    assert found(COLLINS) == near(TIMES[COLLINS], 0.2)


def test_a_file_that_is_still_being_written_and_one_that_was_joined(tmp_path):
    whole = video(tmp_path / "whole.ts", story()).read_bytes()
    (growing := tmp_path / "growing.ts").write_bytes(whole[:-100])
    indexed(growing)
    assert found(COLLINS) == near(TIMES[COLLINS], 0.3)
    growing.write_bytes(whole * 2)
    indexed(growing)
    assert found(COLLINS) == near([(1, 3), (5, 7), (8, 10), (12, 14)])


def test_a_download_that_was_cut_short_is_indexed_and_reported(tmp_path):
    whole = video(tmp_path / "whole.mkv", story(2)).read_bytes()
    (tmp_path / "short.mkv").write_bytes(whole[: len(whole) // 3])
    (outcome,) = index([str(tmp_path / "short.mkv")], threads=1)
    assert (outcome.state, "of 14" in outcome.fault, found(COLLINS)[:1]) == ("indexed", True, near([(1, 3)]))


def test_files_are_skipped_moved_offline_and_pruned(talk, tmp_path):
    folder = talk.parent
    assert [indexed(folder), indexed(folder)] == [{"talk.mp4": "indexed"}, {"talk.mp4": "unchanged"}]
    moved = talk.rename(folder / "moved.mp4")
    assert indexed(folder) == {"moved.mp4": "moved"}
    shutil.copy(moved, copy := tmp_path / "copy.mp4")
    assert (indexed(copy), len(found(HOPPER))) == ({"copy.mp4": "known"}, 4)
    shutil.rmtree(folder)
    copy.unlink()
    assert (indexed(folder), len(found(HOPPER))) == ({"moved.mp4": "offline"}, 4)
    assert (indexed(folder, prune=True), len(found(HOPPER))) == ({"moved.mp4": "pruned"}, 2)
    assert (indexed(prune=True), found(HOPPER), listed()) == ({"copy.mp4": "pruned"}, [], [])


def test_the_users_corrections_survive_indexing_again(talk, camop):
    indexed(talk)
    eileen, grace = (group.number for group in listed())
    assert camop("groups", "name", grace, "Grace").status == camop("groups", "dismiss", eileen).status == 0
    video(talk, story(2))
    indexed(talk)
    assert [(it.number, it.name, it.tracks) for it in listed()] == [(grace, "Grace", 4)]
    assert found("grace") == near([(3, 4), (5, 7), (10, 11), (12, 14)])
    with open_index() as db:
        groups.merge(db, [eileen, grace])
        indexed(talk, afresh=True)
        assert [(it.number, it.name, it.tracks) for it in listed()] == [(eileen, "Grace", 8)]
        dim = [it.track for it in groups.members(db, eileen) if it.start % 7 == pytest.approx(3, abs=0.2)]
        apart = groups.split(db, eileen, dim)
        with pytest.raises(CamopError, match="not all"):
            groups.split(db, apart, dim)
    indexed(talk, afresh=True)
    assert found(f"group:{apart}") == near([(3, 4), (10, 11)])


def test_a_group_named_as_someone_else_is_not_the_enrolled_person(talk, enrolled):
    indexed(talk)
    assert [group.name for group in listed()] == ["Eileen", None]
    with open_index() as db:
        groups.name(db, listed()[0].number, "Her twin")
    assert (found("Eileen"), found("Her twin")) == ([], near(TIMES[COLLINS]))


def test_the_classic_methods_index_too_and_another_recognizer_needs_no_video(talk, enrolled):
    indexed(talk, detector="cascade", method="eigenfaces")
    assert found("Eileen") == near(TIMES[COLLINS], 0.3)
    talk.unlink()
    with finder("neural") as search:
        assert sorted((it.start, it.end) for it in search.find(["Eileen"])) == near(TIMES[COLLINS], 0.3)


def test_speech_is_tied_to_the_face_in_its_place(talk):
    def stretch(place, start, end):
        return SimpleNamespace(box=Box.around(place, 56, 70), start=start, end=end, name=None)

    assert not store_speech(talk, [])
    indexed(talk)
    assert store_speech(talk, [stretch(LEFT, 5.2, 6), stretch(RIGHT, 6, 6.8)])
    assert (found(HOPPER, speaking=True), found(COLLINS, speaking=True)) == ([(5.2, 6)], [(6, 6.8)])


def test_an_erased_person_leaves_no_byte_behind(talk, enrolled, home):
    matcher = Matcher.load(Gallery(), NeuralRecognizer())
    assert (erase("Eileen", matcher), index_path().exists()) == ([], False)
    indexed(talk)
    eileen, grace = (group.number for group in listed())
    with open_index() as db:
        groups.name(db, grace, "Grace Hopper")
        query = "SELECT jpeg, embedding, total FROM crops JOIN tracks ON track = tracks.id"
        query += " JOIN looks ON look = looks.id"
        hers = [blob[-200:] for row in db.execute(f"{query} WHERE number = ?", (eileen,)) for blob in row]
    assert hers and all(part in index_path().read_bytes() for part in hers[::3])
    assert erase("Eileen", matcher) == [talk]
    everything = b"".join(path.read_bytes() for path in home.glob("index*"))
    assert not any(part in everything for part in hers)
    assert (found("Eileen"), len(found("Grace Hopper")), knows("grace hopper")) == ([], 2, True)
    assert erase("grace hopper", matcher) == [talk]
    assert b"hopper" not in index_path().read_bytes().lower()


@pytest.fixture(scope="module")
def long_film(tmp_path_factory):
    """Two pieces, whose border falls inside an appearance."""
    return video(tmp_path_factory.mktemp("long") / "long.mp4", story(5, rate=6), 6, options={"g": "20"})


def test_a_killed_run_and_a_killed_dask_worker_give_the_same_index(long_film, tmp_path):
    for number in range(4):
        (tmp_path / "films").mkdir(exist_ok=True)
        (tmp_path / "films" / f"{number}.mp4").write_bytes(long_film.read_bytes() + bytes(number))
    command = [CAMOP, "index", tmp_path / "films", "--threads", "1"]
    indexed(tmp_path / "films")
    clean = dump()
    assert found(HOPPER)[::4] == near(
        [(start + 7 * n, end + 7 * n) for n in range(5) for start, end in TIMES[HOPPER]], 0.2
    )
    index_path().unlink()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        until(pieces_done, 120)
        process.send_signal(signal.SIGKILL)
        process.communicate(timeout=60)  # the pipe closes only once its workers have gone too
    indexed(tmp_path / "films")
    assert dump() == clean
    index_path().unlink()
    with (
        dask_cluster(tmp_path) as (address, workers),
        subprocess.Popen([*command, "--scheduler", address]) as process,
    ):
        until(pieces_done, 120)
        workers[0].kill()
    assert (process.returncode, dump()) == (0, clean)


def test_an_index_that_is_missing_damaged_or_newer_is_refused(camop):
    assert camop("find", "Anyone").refused("camop index")
    with open_index(create=True) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(CamopError, match="newer"):
        found("Anyone")
    index_path().write_text("no database" * 100)
    with pytest.raises(CamopError, match="damaged"):
        found("Anyone")


def test_sketches_keep_the_like_and_drop_most_of_the_rest():
    random = np.random.default_rng(0)
    vectors = random.standard_normal((2001, 512)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    alike = 0.4 * vectors[0] + 0.917 * vectors[1:1001]
    kept = np.array(shortlist(b"".join(map(sketch, [*alike, *vectors[1001:]])), vectors[0], 0.4))
    assert ((kept < 1000).sum() >= 980, (kept >= 1000).sum() <= 20) == (True, True)


SPANS = st.lists(st.builds(lambda a, n: Span(a, a + n, 1, 0), st.integers(0, 50), st.integers(1, 9)))


@given(SPANS, SPANS)
def test_spans_join_and_meet_as_sets_do(first, second):
    def seconds(spans):
        return [second for span in spans for second in range(span.start, span.end)]

    assert seconds(merged(first, 0)) == sorted(set(seconds(first)))
    assert seconds(shared(merged(first, 0), merged(second, 0))) == sorted(
        set(seconds(first)) & set(seconds(second))
    )
