"""Power cuts in mid-write, and who may read what is written."""

import subprocess
import sys
import time
from itertools import count

import pytest
from cutting import finishes

from camop.core.storage import write_whole
from camop.people.gallery import Gallery, StoredFace
from camop.ptz.calibration_store import load_calibration, save_calibration
from camop.ptz.mount import Calibration
from camop.service.doctor import Doctor
from camop.service.output.recordings import new_recording
from camop.settings import edit_settings, load_settings

FACE = StoredFace("", "", b"", b"Ada's face" * 3000)
ENROL_FOR_EVER = """
from camop.people.gallery import *
while True:
    Gallery().add(f"p{len(Gallery().people())}", [StoredFace("", "", b"", bytes(900_000))] * 5)
    print(flush=True)
"""


def test_a_cut_in_a_write_leaves_the_old_file_or_the_new(home):
    def write(style, roll):
        edit_settings(home / "settings.toml", {("style",): style})
        save_calibration(home, Calibration(roll=roll))

    seen = set()
    for changes in count():
        write("calm", 1)
        finished = finishes(lambda: write("lively", 2), changes)
        seen.add((load_settings(home / "settings.toml").style, load_calibration(home).roll))
        if finished:
            break
    assert seen == {("calm", 1), ("lively", 1), ("lively", 2)}


def test_a_cut_in_an_enrolment_loses_nobody_who_was_enrolled():
    for wait in (0.001, 0.004, 0.008, 0.012):
        before = len(Gallery().people())
        with subprocess.Popen([sys.executable, "-c", ENROL_FOR_EVER], stdout=subprocess.PIPE) as writer:
            writer.stdout.readline()
            time.sleep(wait)
            writer.kill()
        assert len(Gallery().people()) > before
        assert set(Gallery().people().values()) == {5}


def test_forgetting_reaches_the_spare_and_deleting_the_gallery_deletes_it(home):
    (gallery := Gallery()).add("Ada", [FACE])
    gallery.keep_spare()
    gallery.forget("Ada")
    assert [b"Ada" in path.read_bytes() for path in home.iterdir()] == [False, False]
    gallery.path.unlink()
    gallery.keep_spare()
    assert not list(home.iterdir())


@pytest.mark.parametrize(("folder", "file"), [(0o700, 0o600), (0o775, 0o600), (0o2770, 0o660)])
def test_files_are_shared_only_in_the_home_that_the_installer_shares(home, folder, file):
    home.chmod(folder)
    Gallery().add("Ada", [FACE])
    write_whole(home / "secret", b"")
    assert {path.stat().st_mode & 0o777 for path in home.iterdir()} == {file}
    assert (new_recording(home / "recordings").stat().st_mode & 0o2020 == 0o2020) == (file == 0o660)


def test_the_doctor_reads_the_temperature_and_the_supply(home, tmp_path):
    readings = {
        "thermal/thermal_zone0/temp": 84000,
        "hwmon/hwmon1/name": "rpi_volt",
        "hwmon/hwmon1/in0_lcrit_alarm": 1,
    }
    for name, reading in readings.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{reading}\n")
    (home / "settings.toml").write_text("stile = 1")
    found = {
        it.check: it for it in Doctor(home, {"camera": "none.mp4", "port": "none"}, None, tmp_path).findings()
    }
    cures = {"temperature": "fan", "power": "official supply", "settings": "`stile`", "gallery": "enroll"}
    assert all(found[check].ok is False and cure in found[check].detail for check, cure in cures.items())
    assert (found["port"].ok, found["models"].ok) == (None, True)
