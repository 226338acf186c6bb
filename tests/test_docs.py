"""The manual's commands run as they are written, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from footage import video
from pico import Pico
from pictures import COLLINS, HOPPER, save, scene

from camop.people.enrolment import enrol
from camop.people.gallery import Gallery
from camop.vision.engine import FaceEngine
from tools.rigs.box import CAMOP, standing
from tools.rigs.indexes import dask_cluster

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("models/*.md")])
COMMAND = re.compile(r"^    ((?:[A-Z_]+=\S+ )*(?:\.venv/bin/)?(camop|make|curl|tools/deploy\.py) .*)$", re.M)


def lines_of(page, *programs):
    return [line for line, program in COMMAND.findall(page.read_text()) if program in programs]


def pages_with(*programs):
    pages = [page for page in PAGES if lines_of(page, *programs)]
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in pages])


def run(line, folder, **environment):
    path = os.pathsep.join([str(folder / "bin"), str(CAMOP.parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "HOME": str(folder)} | environment
    done = subprocess.run(
        line, shell=True, cwd=folder, env=environment, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, f"{line}\n{done.stdout}\n{done.stderr}"
    return done.stdout


@pytest.fixture(scope="session")
def belongings(tmp_path_factory):
    """The files that the manual speaks of."""
    folder = tmp_path_factory.mktemp("belongings")
    shutil.copy(COLLINS, folder / "portrait.jpg")
    shutil.copy(HOPPER, folder / "guest.jpg")
    frames = [
        scene((COLLINS, 90 + i, 70), *[(HOPPER, 250, 70)] * (i > 25), size=(320, 192), face=50)
        for i in range(35)
    ]
    video(folder / "lecture.mp4", frames, rate=5, sound=True)
    (folder / "recordings").mkdir()
    shutil.copy(folder / "lecture.mp4", folder / "recordings")
    for size in range(60, 65):
        for mood, portrait in (("glad", COLLINS), ("stern", HOPPER)):
            save(
                folder / "moods" / mood / f"{size}.jpg", scene((portrait, 64, 64), size=(128, 128), face=size)
            )
    times = np.arange(360) / 30
    colours = (170, 120, 100) * (1 + np.outer(np.sin(2 * np.pi * 1.2 * times), (0.001, 0.003, 0.002)))
    colours += np.random.default_rng(0).normal(0, 0.02, colours.shape)
    np.savetxt(folder / "trace.csv", np.c_[times, colours], delimiter=",", header="t,r,g,b", comments="")
    return folder


@pytest.fixture
def desk(belongings, tmp_path, home):
    """A user's folder. Their camera is a short recording, so that `run` ends."""
    shutil.copytree(belongings, tmp_path, dirs_exist_ok=True)
    for name in ("tools", "examples"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / ".venv").symlink_to(sys.prefix)
    for name, photo in (("Ada", COLLINS), ("Grace", HOPPER)):
        enrol(Gallery(), name, [photo], FaceEngine(), print)
    clip = video(tmp_path / "camera.mp4", [scene((COLLINS, 160, 70), size=(320, 192))] * 6)
    (home / "settings.toml").write_text(
        f'camera = "{clip}"\nport = "none"\nsound.microphone = "none"\nconsole.port = 0\n'
    )
    return tmp_path


@pages_with("camop")
def test_camop_commands(page, desk, home):
    for line in lines_of(page, "camop"):
        if "camop flash" in line:
            with closing(Pico(desk)) as pico:
                (home / "settings.toml").write_text(f'port = "{pico.port}"')
                run(line, desk)
        elif "--scheduler" in line:
            with dask_cluster(desk) as (address, _):
                run(line.replace("tcp://HOST:8786", address), desk)
        else:
            if models := re.match(r"CAMOP_MODELS=(\S+)", line):  # the trainer's own tests make such a folder
                shutil.copytree(ROOT / "models", desk / models[1])
            run(line, desk)


@pages_with("tools/deploy.py")
def test_deploy_commands(page, desk):
    """`ssh` here runs the command on this computer, with another home."""
    (desk / "bin").mkdir()
    (desk / "bin/ssh").write_text(f'#!/bin/sh\nshift 3\nCAMOP_HOME={desk}/box exec sh -c "$1"\n')
    (desk / "bin/ssh").chmod(0o755)
    shutil.copytree(ROOT / "models", desk / "hall/models")
    with closing(Pico(desk)) as pico:
        (desk / "box").mkdir()
        (desk / "box/settings.toml").write_text(f'port = "{pico.port}"')
        for line in lines_of(page, "tools/deploy.py"):
            run(line, desk)


@pages_with("curl")
def test_http_commands(page, bench, tmp_path):
    bench.settle("presets.lectern = {pan = 5, tilt = 0}\n")
    bench.studio.play(standing(0))
    box = bench.run()
    box.reaches("following")
    address, _, key = box.link.partition("/?key=")
    for line in lines_of(page, "curl"):
        assert "error" not in run(line.replace("http://camop.local:8420", address), tmp_path, KEY=key)


@pages_with("make")
def test_make_targets_exist(page):
    """They install, or run for an hour, so make only plans them."""
    for line in lines_of(page, "make"):
        run(line.replace("make ", "make --dry-run ", 1), ROOT)


def test_the_library_s_page_and_examples(desk):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S)
    (desk / "page.py").write_text(code)
    assert run("python page.py", desk).startswith("Ada Box(")
    assert run("python examples/who_is_this.py Grace guest.jpg portrait.jpg", desk).startswith("Ada at 22")
    assert len(run("python examples/follow.py Ada lecture.mp4", desk).splitlines()) > 30
    assert run("python examples/screen_time.py recordings", desk) == "Ada: 7 s\nGrace: 2 s\n"
    assert run("python examples/pulse.py trace.csv", desk) == "72 bpm\n"
    assert len(list(ROOT.glob("examples/*.py"))) == 4


@pytest.mark.parametrize("page", PAGES, ids=[page.name for page in PAGES])
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings], anchor
