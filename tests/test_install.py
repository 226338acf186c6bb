import re
import subprocess
import tomllib
from pathlib import Path

import pytest

from tools.rigs.box import CAMOP

ROOT = Path(__file__).parents[1]


def analyse(*words):
    return subprocess.run(["systemd-analyze", *words], capture_output=True, text=True)


def test_systemd_accepts_the_units_and_finds_the_service_hardened(tmp_path):
    for unit in (ROOT / "install").glob("camop*.*"):
        (tmp_path / unit.name).write_text(unit.read_text().replace("/usr/local/bin/camop", str(CAMOP)))
    verdict = analyse("verify", "--recursive-errors=no", *tmp_path.glob("camop*"))
    assert verdict.returncode == 0, verdict.stderr
    assert analyse("security", "--offline=true", "--threshold=30", tmp_path / "camop.service").returncode == 0


@pytest.mark.parametrize("release", ["bookworm", "trixie"])
def test_the_pis_lock_has_every_dependency_but_the_systems_numpy(release):
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    locked = re.findall(r"^[\w-]+", (ROOT / f"requirements/{release}.lock").read_text(), re.MULTILINE)
    assert {re.match(r"[\w-]+", line)[0] for line in wanted} - set(locked) == {"numpy"}
