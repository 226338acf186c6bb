"""camop flash, with real mpremote and mpy-cross against real MicroPython."""

import json
import struct
from contextlib import closing
from types import SimpleNamespace

import pytest
from pico import Pico
from serial.tools.list_ports_linux import SysFS

from camop.errors import CamopError
from camop.ptz.pico import bootsel, flash, port
from camop.ptz.pico.firmware import board_settings


@pytest.fixture
def pico(tmp_path):
    with closing(Pico(tmp_path)) as board:
        yield board


def test_a_board_gets_compiled_firmware_and_keeps_another_projects_files(camop, pico, home):
    (pico.flash / "config.py").write_text("mine = 1")
    (home / "settings.toml").write_text('[board]\nmotors = "stepper"\npan.high = 60\n')
    result = camop("flash", "--port", pico.port, "--json")
    assert [line["motors"] for line in result.lines] == ["stepper"], result.err
    assert [path.name for path in pico.flash.glob("*.py")] == ["main.py"]
    assert json.loads((pico.flash / "settings.json").read_text())["pan"]["high"] == 60
    assert (pico.flash / "config.py.old").read_text() == "mine = 1"
    doctor = {
        line["check"]: line["ok"]
        for line in camop("doctor", "--port", pico.port, "--camera", "x", "--json").lines
    }
    assert (doctor["firmware"], doctor["camera"]) == (True, False)


def test_the_service_lets_go_for_a_flash_and_the_watchdog_does_not_spoil_it(camop, pico, bench):
    assert camop("flash", "--port", pico.port).status == 0
    box = bench.run("--port", pico.port)
    before = box.reaches("nobody_in_view")["health"]["board"]["build"]
    bench.settle("board.speed = 45\n")
    result = camop("flash", "--port", pico.port, "--json")
    assert result.status == 0, result.err
    assert box.reaches("nobody_in_view", 3)["health"]["board"]["build"] == result.lines[0]["build"] != before


def test_impossible_settings_never_reach_the_board(camop, pico, home):
    (home / "settings.toml").write_text("[board]\nspeed = 900\n")
    assert camop("flash", "--port", pico.port).refused("`speed`")
    assert not list(pico.flash.iterdir())


def test_a_board_whose_micropython_is_too_old_is_left_as_it_was(pico, monkeypatch):
    monkeypatch.setattr(flash, "OLDEST", (9, 0))
    with pytest.raises(CamopError, match=r"too old.*BOOTSEL"):
        flash.flash(pico.port, board_settings({}), None, print)
    assert not list(pico.flash.iterdir())


def test_a_board_that_resets_while_the_ports_are_listed_is_not_there(monkeypatch):
    with monkeypatch.context() as vanished:  # its folder is still linked, but holds no files
        vanished.setattr(port, "comports", lambda: [SysFS("/dev/ttyACM9")])
        vanished.setattr("os.path.exists", lambda _: True)
        vanished.setattr("os.path.realpath", lambda _: "/nowhere/usb")
        found = port.find_port()
    assert found is None


def test_the_board_is_found_by_its_usb_identity(monkeypatch):
    ports = [SimpleNamespace(device="/dev/ttyACM0", vid=0x2341, pid=0x43)]
    monkeypatch.setattr(port, "comports", lambda: ports)
    assert port.find_port() is None
    ports.append(SimpleNamespace(device="/dev/ttyACM7", vid=0x2E8A, pid=5))
    assert port.find_port() == "/dev/ttyACM7"


def uf2(family, blocks=3):
    return b"".join(
        (bootsel.MAGIC + struct.pack("<6I", 0x2000, 0, 256, n, blocks, family)).ljust(512)
        for n in range(blocks)
    )


def test_a_board_in_bootsel_mode_gets_the_micropython_of_its_chip(tmp_path):
    files = {
        "sys/bus/usb/devices/1-1/idVendor": b"2e8a\n",
        "sys/bus/usb/devices/1-1/idProduct": b"000f\n",
        "site/RPI_PICO2/RPI_PICO2-latest.uf2": uf2(0xE48BFF59),
        "for a Pico 1.uf2": uf2(0xE48BFF56),
        "cut short.uf2": uf2(0xE48BFF59)[:1024],
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    chip, drive = bootsel.waiting_chip(tmp_path), tmp_path / "media/pi/RP2350"

    def install(file):
        bootsel.install_micropython(
            chip, file and tmp_path / file, print, tmp_path, (tmp_path / "site").as_uri()
        )

    with pytest.raises(CamopError, match="udisksctl"):
        install(None)
    drive.mkdir(parents=True)
    (drive / "INFO_UF2.TXT").write_text("UF2 Bootloader v1.0\nBoard-ID: RP2350\n")
    for wrong in ("for a Pico 1.uf2", "cut short.uf2"):
        with pytest.raises(CamopError, match="not a whole UF2 file for this board"):
            install(wrong)
    install(None)
    assert (drive / "micropython.uf2").read_bytes() == uf2(0xE48BFF59)
