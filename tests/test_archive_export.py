"""What comes out of the index: files for editors, clips, the report and the console's page."""

import csv
import shutil
from pathlib import Path

import av
import numpy as np
import opentimelineio as otio
import pytest
from footage import story, video
from pictures import COLLINS
from playwright.sync_api import expect
from test_archive import found, indexed, listed, near
from test_console import page  # noqa: F401

from camop.archive import groups
from camop.archive.database import open_index
from camop.archive.export.export import export
from camop.archive.query import finder
from camop.media.video import read_video
from camop.service.output import recordings
from camop.vision.engine import FaceEngine
from tools.rigs.box import standing, until

NAME = "=Zoë </script><img src=x onerror=alert(1)> --> &"


@pytest.fixture
def talk(tmp_path):
    path = video(tmp_path / "a #1?.mov", story(rate=25), 25, sound=True, tags={"timecode": "10:00:00:00"})
    indexed(path)
    with open_index() as db:
        groups.name(db, listed()[0].number, NAME)
    return path


def test_tables_subtitles_edit_lists_and_clips(talk, camop, tmp_path):
    exports = [word for suffix in ("csv", "vtt", "edl", "otio") for word in ("--export", f"out.{suffix}")]
    assert camop("find", NAME, *exports, "--clips", "clips").status == 0
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert {row["name"] for row in rows} == {f"'{NAME}"}
    assert sorted((float(row["start"]), float(row["end"])) for row in rows) == near([(1, 3), (5, 7)])
    with av.open(tmp_path / "out.vtt") as subtitles:
        cues = [(it.pts / 1000, (it.pts + it.duration) / 1000) for it in subtitles.demux() if it.size]
    assert (cues, "<img" in (tmp_path / "out.vtt").read_text()) == (near([(1, 3), (5, 7)]), False)
    for name, options in (("out.edl", {"rate": 25}), ("out.otio", {})):
        clips = otio.adapters.read_from_file(str(tmp_path / name), **options).video_tracks()[0]
        ranges = [(it.source_range.start_time, it.source_range.end_time_exclusive()) for it in clips]
        assert [tuple(time.to_seconds() - 36000 for time in it) for it in ranges] == near([(1, 3), (5, 7)])
    first = min((tmp_path / "clips").iterdir())
    frames = list(read_video(first))
    assert frames[-1].time == pytest.approx(2, abs=0.15)
    assert FaceEngine().faces_in(frames[2].image) and FaceEngine().faces_in(frames[-3].image)
    with av.open(first) as clip:
        loud = [frame.time for frame in clip.decode(audio=0) if np.abs(frame.to_ndarray()).max() > 0.1]
    assert (loud[0], loud[-1]) == pytest.approx((0.5, 1), abs=0.1)
    assert camop("find", NAME, "--export", talk).status == 2


def test_each_video_gets_its_own_subtitles(talk, tmp_path):
    indexed(shutil.copy(talk, tmp_path / "b.mov"))
    with finder() as search:
        written = export(search.db, NAME, search.find([NAME]), tmp_path / "out.vtt")
    assert [path.read_text().count(" --> 00") for path in written] == [2, 2]


def plays_from(page, seconds):  # noqa: F811
    start = "() => (v = document.querySelector('video')) && v.played.length && v.played.start(0) + 1"
    return until(lambda: page.evaluate(start), 60) - 1 == pytest.approx(seconds, abs=0.3)


def test_the_report_plays_from_the_moment_clicked(talk, page, tmp_path):  # noqa: F811
    (tmp_path / "reports").mkdir()
    with finder() as search:
        (report,) = export(search.db, NAME, search.find([NAME]), tmp_path / "reports" / "out.html")
    offline, errors = page.context.browser.new_page(), []
    offline.on("pageerror", errors.append)
    offline.goto(report.as_uri())
    expect(offline.get_by_role("heading", level=1)).to_have_text(NAME)
    expect(offline.locator(".faces img")).to_have_count(2)
    width = offline.locator(".timeline").bounding_box()["width"]
    offline.locator(".timeline").click(position={"x": width * 2 / 7, "y": 10})
    assert (plays_from(offline, 2), errors) == (True, [])


def test_the_console_finds_names_and_plays_and_indexes_its_own_recordings(talk, page, bench, home):  # noqa: F811
    bench.studio.play(standing(0, 14))
    box = bench.run()
    box.reaches("following", 60)
    box.call("record", {"on": True})
    page.goto(box.link)
    page.goto(box.link.partition("?")[0] + "archive")
    people = page.locator("#groups").get_by_role("button")
    expect(people.first).to_contain_text(NAME)
    people.last.click()
    expect(page.get_by_role("status")).to_contain_text("2 appearances in 1 file")
    page.locator("#results").get_by_role("button").first.click()
    assert plays_from(page, 3)
    page.get_by_label("Who is this?").fill("Grace")
    page.get_by_role("button", name="Name", exact=True).click()
    expect(people.last).to_contain_text("Grace")
    page.get_by_label("Name", exact=True).fill(str(COLLINS))
    page.get_by_role("button", name="Find").click()
    expect(page.get_by_role("alert")).to_contain_text("neither")  # the box's files are not to be read

    until(lambda: found("Eileen"), 60)
    box.close()
    for parts in filter(Path.is_dir, recordings.recordings_in(home / "recordings")):
        recordings.join(parts)  # a busy box leaves that for its next start
    ((name, state),) = indexed(home / "recordings").items()
    assert state in ("witnessed", "moved")
    seconds = max(frame.time for frame in read_video(home / "recordings" / name, every=0.2))
    times = found("Eileen")
    assert times[0][0] < 1 and times[-1][1] == pytest.approx(seconds, abs=1.5)
    assert [group.tracks for group in listed()] == [2, 2]  # nothing of the guest, and no face of hers
