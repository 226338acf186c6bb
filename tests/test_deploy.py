"""tools/deploy.py, through a real sshd on loopback."""

import hashlib
import io
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from conftest import Result
from cutting import finishes
from pico import Pico
from pictures import HOPPER
from servers import SSHD

from camop.core.paths import in_use
from camop.core.worker import Worker
from camop.people.gallery import Gallery, StoredHead
from camop.people.training.tflite_export import to_tflite
from camop.service.deploy import receive
from camop.service.deploy.parts import files_of
from camop.service.deploy.send import Offer
from camop.vision.recognizer import NeuralRecognizer
from tools.rigs.box import CAMOP, standing, until

ROOT, OPENSSH = Path(__file__).parents[1], Path(sys.prefix, "openssh", "bin")


@pytest.fixture
def checkout(tmp_path):
    for part in ("models", "host", "device"):
        shutil.copytree(
            ROOT / part, tmp_path / "checkout" / part, ignore=shutil.ignore_patterns("__pycache__")
        )
    (tmp_path / "checkout/tools").mkdir()
    shutil.copy(ROOT / "tools/deploy.py", tmp_path / "checkout/tools")
    return tmp_path / "checkout"


@pytest.fixture
def deploy(daemon, tmp_path, home, checkout):
    for key in ("host-key", "user-key"):
        subprocess.run([OPENSSH / "ssh-keygen", "-qN", "", "-t", "ed25519", "-f", tmp_path / key], check=True)
    port, _ = daemon(
        ["sshd", "-Def"], SSHD + f"HostKey {tmp_path}/host-key\nAuthorizedKeysFile {tmp_path}/user-key.pub\n"
    )
    (tmp_path / "known").write_text(f"[127.0.0.1]:{port} {(tmp_path / 'host-key.pub').read_text()}")
    ssh = f"{OPENSSH}/ssh -F none -p {port} -i {tmp_path}/user-key -oBatchMode=yes"
    ssh += f" -oUserKnownHostsFile={tmp_path}/known"

    def run(*options, camop=f"CAMOP_HOME={home} {CAMOP}"):
        command = [
            sys.executable,
            checkout / "tools/deploy.py",
            "127.0.0.1",
            "--ssh",
            ssh,
            "--camop",
            camop,
            *options,
        ]
        laptop = os.environ | {"CAMOP_HOME": str(tmp_path / "laptop")}
        return Result(subprocess.run(command, capture_output=True, text=True, env=laptop, timeout=200))

    return run


def renew(models, name, tail=b"new", **thresholds):
    """Another model that works alike: LiteRT ignores what follows a model's end."""
    manifest, path = json.loads((models / "manifest.json").read_text()), models / f"{name}.tflite"
    path.write_bytes(path.read_bytes() + tail)
    manifest["models"][name]["sha256"] = sha = hashlib.sha256(path.read_bytes()).hexdigest()
    manifest["models"][name]["thresholds"] |= thresholds
    (models / "manifest.json").write_text(json.dumps(manifest))
    return sha


def contents(folder):
    return {name: path.read_bytes() for name, path in files_of(folder).items()}


def embedded_by(home):
    with closing(sqlite3.connect(home / "gallery.sqlite")) as db:
        return {model for (model,) in db.execute("SELECT model FROM faces")}


def test_a_new_recognizer_is_taken_without_losing_the_shot_and_can_be_rolled_back(
    deploy, bench, checkout, home
):
    bench.studio.play(standing(0, 14))
    box, old = bench.run(), embedded_by(home)
    target, targets = box.reaches("following")["target"], []
    sha = renew(checkout / "models", "recognizer")
    rehearsal = deploy("--dry-run")
    assert [line.split()[2] for line in rehearsal.out.splitlines()] == [
        "models/manifest.json",
        "models/recognizer.tflite",
    ]
    assert not (home / "releases").exists()
    with closing(Worker("watcher", lambda: targets.append(box.state()["target"]), 0.02)) as watcher:
        watcher.start()
        result = deploy()
        assert "The service is healthy." in result.out, result.err
        assert embedded_by(home) == {sha}
        assert deploy().out == "The box has every file already.\nThat release is in use already.\n"
        assert deploy("--rollback").out == "Rolled back to what was installed.\n"
        until(lambda: embedded_by(home) == old and "releases" not in str(box.state()["health"]["models"]))
    assert len(targets) > 50
    assert all(seen == target for seen in targets)
    assert "nothing to roll back" in deploy("--rollback").err


def test_bad_models_fail_the_self_test_and_change_nothing(deploy, checkout):
    renew(checkout / "models", "recognizer", known=-1)
    assert "takes two people for one" in deploy().err
    (checkout / "models/detector.tflite").write_bytes(b"cut short")
    result = deploy()
    assert (result.status, "is corrupt" in result.err, in_use("models")) == (1, True, ROOT / "models")
    assert "could not be reached" in deploy(camop="no-such-camop").err


def test_a_program_restarts_the_service_and_a_bad_one_is_rolled_back_by_itself(
    deploy, bench, checkout, camop
):
    bench.studio.play(standing(0))
    box = bench.run()
    box.reaches("following")
    status = checkout / "host/camop/follow/status.py"
    status.write_text(status.read_text().replace('"Following."', '"On it."'))
    result = deploy("--program")
    assert (result.status, result.out.count("Sending")) == (0, 1), result.err
    assert box.reaches("following")["message"] == "On it."
    finder = checkout / "host/camop/tracking/person_finder.py"
    finder.write_text(finder.read_text().replace("return detections", "return []"))
    result = deploy("--program")
    assert (result.status, "lost the presenter" in result.err) == (1, True), result.err
    until(lambda: "On it.\n" in box.said[-1])


def test_the_gallery_is_added_to_and_the_firmware_flashed(
    deploy, camop, enrolled, tmp_path, monkeypatch, home, checkout
):
    with monkeypatch.context() as laptop:
        laptop.setenv("CAMOP_HOME", str(tmp_path / "laptop"))
        camop("enroll", "Žofie 李", HOPPER)
        network = to_tflite([(np.eye(512, 2), np.zeros(2))], np.eye(512))
        Gallery().set_head(head := StoredHead("Žofie 李", NeuralRecognizer().hash, network))
    with closing(Pico(tmp_path)) as pico:
        (home / "settings.toml").write_text(f'port = "{pico.port}"')
        (checkout / "device/main.py").write_text((ROOT / "device/main.py").read_text() + "# new\n")
        result = deploy("--gallery", "--firmware")
        assert result.status == 0, result.err
        assert (pico.flash / "main.py").read_text().endswith("# new\n")
    assert "Sending" not in deploy("--gallery").out
    assert Gallery().heads() == [head]
    assert Gallery().people() == {"Eileen": 1, "Žofie 李": 1}
    assert camop("identify", HOPPER, "--json").lines[0]["faces"][0]["name"] == "Žofie 李"


def test_a_connection_cut_in_mid_file_changes_nothing(deploy, checkout, home):
    renew(checkout / "models", "recognizer")
    result = deploy(camop=f"dd bs=1 count=9000 status=none | CAMOP_HOME={home} {CAMOP}")
    assert (result.status, "cut off" in result.err, in_use("models")) == (1, True, ROOT / "models")


def test_a_deploy_cut_off_at_each_step_leaves_the_old_models_or_the_new(checkout, home, monkeypatch):
    monkeypatch.setattr(receive, "_camop", lambda *_, **__: None)  # the self-test writes nothing

    def take(tail):
        for name in ("detector", "recognizer"):
            renew(checkout / "models", name, tail)
        (offer := Offer()).add_part("models", checkout / "models")
        (wire := io.BytesIO(offer.line())).seek(0)

        def answer(message):
            wire.write(b"".join(offer.contents[sha][1] for sha in message.get("wanted", ())))
            wire.seek(len(offer.line()) if "wanted" in message else wire.tell())

        return receive.Receiver(home, wire, answer).serve

    take(b"0")()
    outcomes = []
    for changes in count():
        old, serve = contents(in_use("models")), take(b"%d" % changes)
        finished = finishes(serve, changes)
        outcomes.append([old, contents(checkout / "models")].index(contents(in_use("models"))))
        take(b"mended")()  # and the next deploy is none the worse
        if finished:
            break
    assert outcomes.count(0) > 10
    assert outcomes.count(1) > 5
    assert len(list((home / "releases/parts").iterdir())) == 4
